"""The AttentionNeuron layer of Tang and Ha (2021), and the dense layer after it.

Parameters are in the authors' order, row-major: the shared LSTM's input weights, its recurrent weights and its two
biases, with the gates i, f, g, o; the queries' weights, and the keys'; the last layer's weights, and its bias.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phenogym.agents.transformers.tables import affine, laid_out, positions
from phenogym.compiled import Bound, bound, inline, lean_kernel
from phenogym.compiled.maths import logistic, tanh
from phenogym.compiled.simd import WIDTH, aligned_zeros, load, muladd, padded, splat, store
from phenogym.networks.base import BindableNetworks


@dataclass(frozen=True)
class SensoryLayer:
    inputs: int
    outputs: int
    units: int
    queries: int
    key_size: int
    gain: float
    """Of the sum over the inputs."""
    recurrent = True

    @property
    def shapes(self) -> list[tuple[int, int]]:
        gates, keys = 4 * self.units, (self.key_size, self.units)
        lstm = [(gates, 1 + self.outputs), (gates, self.units), (gates, 1), (gates, 1)]
        return [*lstm, keys, keys, (self.outputs, self.queries), (self.outputs, 1)]

    def blocks(self) -> list[tuple[int, int]]:
        return [(rows * columns, self.units) for rows, columns in self.shapes]

    def bind(self, blocks: list[np.ndarray]) -> "SensoryNeurons":
        return SensoryNeurons(self, blocks)


class SensoryNeurons(BindableNetworks):
    def __init__(self, layer: SensoryLayer, blocks: list[np.ndarray]) -> None:
        shaped = (block.reshape(-1, *shape) for block, shape in zip(blocks, layer.shapes, strict=True))
        fed, recurrent, bias, other_bias, queries, keys, last, last_bias = shaped
        # With the candidate's sum doubled, one logistic serves all four gates: tanh(x) is 2 logistic(2x) - 1.
        doubling = np.repeat([1, 1, 2, 1], layer.units)[:, None]
        self._shared = laid_out(doubling * fed[..., 1:], (doubling * (bias + other_bias))[..., 0])
        self._own = laid_out(doubling * recurrent, (doubling * fed)[..., 0])
        asked = np.einsum("qu,gku->gqk", positions(layer.queries, layer.units), queries)
        self._attention = laid_out(np.einsum("gqk,gku->gqu", asked, keys), np.zeros(1))
        self._layer, self._last = layer, laid_out(last, last_bias[..., 0])
        self._gates = aligned_zeros(layer.inputs + 1, self._own.shape[2])
        self._message = aligned_zeros(layer.inputs + 1, padded(layer.queries))

    def reset(self, members: np.ndarray) -> None:
        layer, self._members = self._layer, members
        self._states, self._memories = aligned_zeros(2, len(members), layer.inputs, padded(layer.units))
        self._actions = np.zeros((len(members), padded(layer.outputs)), np.float32)
        self._outputs = np.zeros((len(members), layer.outputs), np.float32)

    def _arguments(self, inputs: np.ndarray) -> tuple[object, ...]:
        weights = (self._shared, self._own, self._attention, self._last, self._layer.gain)
        state = (self._states, self._memories, self._actions)
        return (self._members, *weights, inputs, *state, self._gates, self._message, self._outputs)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        _activate(lanes, *self._arguments(inputs))  # type: ignore[arg-type]
        return self._outputs

    def bound_calls(self, inputs: np.ndarray) -> Bound:
        return Bound([bound(_activate, *self._arguments(inputs))], self._outputs)


@lean_kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, shared: np.ndarray, own: np.ndarray, attention: np.ndarray,
    last: np.ndarray, gain: float, inputs: np.ndarray, states: np.ndarray, memories: np.ndarray, actions: np.ndarray,
    gates: np.ndarray, message: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    """Each stage runs over all the sensors before the next begins, so that their work overlaps in the CPU."""
    sensors, units, width, queries = states.shape[1], own.shape[1] - 1, own.shape[2], message.shape[1]
    common, pooled = gates[sensors], message[sensors]  # the last row of each is no sensor's
    for lane in lanes:
        member, state, memory = members[lane], states[lane], memories[lane]
        weights, keys, seen = own[member], attention[member], inputs[lane]
        affine(actions[lane], shared[member], common)
        for column in range(0, width, WIDTH):
            fed, base = load(weights, units * width + column), load(common, column)
            for sensor in range(sensors):
                total = _added(muladd(seen[sensor], fed, base), state[sensor], units, weights, column)
                store(gates, sensor * width + column, total)
        for place in range(0, sensors * width, WIDTH):
            store(gates, place, logistic(load(gates, place)))
        for unit in range(0, units, WIDTH):  # a vector may run on into the next gate, whose results nothing reads
            for sensor in range(sensors):
                place, kept = sensor * width + unit, sensor * state.shape[1] + unit
                written = load(gates, place) * muladd(load(gates, place + 2 * units), 2.0, -1.0)
                store(memory, kept, muladd(load(gates, place + units), load(memory, kept), written))
                store(state, kept, load(gates, place + 3 * units))
        for place in range(0, state.size, WIDTH):
            store(state, place, load(state, place) * tanh(load(memory, place)))
        for query in range(0, queries, WIDTH):
            for sensor in range(sensors):
                store(message, sensor * queries + query, _added(splat(0.0), state[sensor], units, keys, query))
            total = splat(0.0)
            for sensor in range(sensors):
                total = muladd(seen[sensor], tanh(load(message, sensor * queries + query)), total)
            store(pooled, query, tanh(total * np.float32(gain)))
        affine(pooled, last[member], actions[lane])
        for action in range(0, actions.shape[1], WIDTH):
            store(actions[lane], action, tanh(load(actions[lane], action)))
        for action in range(outputs.shape[1]):
            outputs[lane, action] = muladd(actions[lane, action], 0.5, 0.5)


@inline
def _added(total: Any, state: np.ndarray, units: int, table: np.ndarray, column: int) -> Any:
    """With a vector of the state's product with a table. So few rows gain nothing from `product`'s four sums."""
    for unit in range(units):
        total = muladd(state[unit], load(table, unit * table.shape[1] + column), total)
    return total
