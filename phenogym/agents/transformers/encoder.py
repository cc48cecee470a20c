"""A transformer's encoder (Vaswani et al. 2017) over a window of its latest inputs. Its output is the newest token's.

A block computes what PyTorch's ``TransformerEncoderLayer`` does by default, with no dropout. Its parameters are four
dense layers, each with its bias first: the queries, keys and values; the heads' projection; and the two of the
feed-forward network. Then come each layer norm's bias, and its gain less 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from phenogym.agents.transformers.tables import affine, laid_out, positions
from phenogym.compiled import Bound, bound, inline, lean_kernel
from phenogym.compiled.maths import clamp, exp
from phenogym.compiled.simd import padded
from phenogym.networks.base import BindableNetworks

EPSILON = np.float32(1e-5)
LARGEST = np.float32(1e6)  # of an input, so that no square of one overflows
NORM_INPUTS = 100  # which keeps a fresh layer norm's gain within 0.1 of 1


@dataclass(frozen=True)
class Encoder:
    outputs: int
    """The width of a token."""
    window: int
    heads: int
    feedforward: int
    depth: int
    recurrent = True

    @property
    def shapes(self) -> list[tuple[int, int]]:
        width = self.outputs
        return [(3 * width, width), (width, width), (self.feedforward, width), (width, self.feedforward)]

    def blocks(self) -> list[tuple[int, int]]:
        dense = [(length, inputs) for rows, inputs in self.shapes for length in (rows, rows * inputs)]
        return [*dense, (4 * self.outputs, NORM_INPUTS)] * self.depth

    def bind(self, blocks: list[np.ndarray]) -> "Encoders":
        return Encoders(self, blocks)


class Encoders(BindableNetworks):
    def __init__(self, layer: Encoder, blocks: list[np.ndarray]) -> None:
        each, width = len(blocks) // layer.depth, layer.outputs
        *dense, norms = (np.stack(blocks[place::each], axis=1) for place in range(each))  # (genomes, depth, length)
        self._layer, self._norms = layer, norms.reshape(-1, layer.depth, 2, 2, width)
        self._tables = [
            laid_out(matrix.reshape(-1, layer.depth, *shape), bias)
            for bias, matrix, shape in zip(dense[::2], dense[1::2], layer.shapes, strict=True)
        ]
        self._positions = positions(layer.window, width).astype(np.float32)
        room = padded(max(3 * width, layer.feedforward, layer.window))
        self._work = [np.zeros((rows, room), np.float32) for rows in (layer.window, layer.window, 2)]

    def reset(self, members: np.ndarray) -> None:
        self._members, self._steps = members, np.zeros(len(members), np.int64)
        self._seen = np.zeros((len(members), *self._positions.shape), np.float32)
        self._outputs = np.zeros((len(members), self._layer.outputs), np.float32)

    def _arguments(self, inputs: np.ndarray) -> tuple[object, ...]:
        weights = (*self._tables, self._norms, self._positions, self._layer.heads)
        return (self._members, *weights, inputs, self._steps, self._seen, *self._work, self._outputs)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        _encode(lanes, *self._arguments(inputs))  # type: ignore[arg-type]
        return self._outputs

    def bound_calls(self, inputs: np.ndarray) -> Bound:
        return Bound([bound(_encode, *self._arguments(inputs))], self._outputs)


@lean_kernel
def _encode(
    lanes: np.ndarray, members: np.ndarray, attention: np.ndarray, projection: np.ndarray, widening: np.ndarray,
    narrowing: np.ndarray, norms: np.ndarray, places: np.ndarray, heads: int, inputs: np.ndarray, steps: np.ndarray,
    seen: np.ndarray, tokens: np.ndarray, projected: np.ndarray, work: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    """A token's position is its age. Early in an episode there are fewer tokens than the window holds."""
    (window, width), depth, inner, change = places.shape, norms.shape[1], work[0], work[1]
    for lane in lanes:
        member, newest, count = members[lane], steps[lane] % window, min(steps[lane] + 1, window)
        steps[lane] += 1
        for unit in range(width):
            seen[lane, newest, unit] = clamp(inputs[lane, unit], -LARGEST, LARGEST)
        for age in range(count):
            for unit in range(width):
                tokens[age, unit] = seen[lane, newest - age, unit] + places[age, unit]
        for block in range(depth):
            for age in range(count):
                affine(tokens[age], attention[member, block], projected[age])
            for age in range(count if block < depth - 1 else 1):  # nothing reads the last block's older tokens
                _attend(projected, age, count, width, heads, change, inner)
                affine(inner, projection[member, block], change)
                _add_and_normalise(tokens[age], change, norms[member, block, 0])
                affine(tokens[age], widening[member, block], inner)
                for unit in range(widening.shape[3]):
                    inner[unit] = max(inner[unit], np.float32(0))
                affine(inner, narrowing[member, block], change)
                _add_and_normalise(tokens[age], change, norms[member, block, 1])
        for unit in range(width):
            outputs[lane, unit] = tokens[0, unit]


@inline
def _attend(
    projected: np.ndarray, query: int, count: int, width: int, heads: int, scores: np.ndarray, into: np.ndarray
) -> None:
    """A row of `projected` is a token's query, key and value."""
    size = width // heads
    scale = np.float32(1 / math.sqrt(size))
    for first in range(0, width, size):
        highest, total = np.float32(-np.inf), np.float32(0)
        for key in range(count):
            score = np.float32(0)
            for unit in range(first, first + size):
                score += projected[query, np.uint64(unit)] * projected[key, np.uint64(width + unit)]
            scores[key], highest = score, max(highest, score)
        for key in range(count):
            scores[key] = exp((scores[key] - highest) * scale)
            total += scores[key]
        for unit in range(first, first + size):
            value = np.float32(0)
            for key in range(count):
                value += scores[key] * projected[key, np.uint64(2 * width + unit)]
            into[unit] = value / total


@inline
def _add_and_normalise(token: np.ndarray, change: np.ndarray, norm: np.ndarray) -> None:
    width, mean, variance = norm.shape[1], np.float32(0), np.float32(0)
    share = np.float32(1 / width)
    for unit in range(width):
        token[unit] += change[unit]
        mean += share * token[unit]
    for unit in range(width):
        variance += share * (token[unit] - mean) ** 2
    scale = np.float32(1) / np.sqrt(variance + EPSILON)
    for unit in range(width):
        token[unit] = (token[unit] - mean) * scale * (np.float32(1) + norm[1, unit]) + norm[0, unit]
