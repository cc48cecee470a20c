"""One small network, which runs in every muscle on that voxel's senses and its neighbours' signals."""

from typing import NamedTuple

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.compiled.maths import tanh
from phenogym.compiled.simd import WIDTH, if_greater, load, muladd, ramp, total_of

PRESENT, IS_MUSCLE, SINE = 0, 1, -2
"""Among a voxel's senses. The network is given all but the first two."""
TRUE = 0.5  # from which those two count, so that noise on them changes no body
NEIGHBOURS, EXTRAS = 6, 4  # the extras are its three coordinates and a bias
REFLEX = 1.5  # the weight of the sine that every action starts from, so that a fresh brain already moves


class Brains(NamedTuple):
    """Each row of weights fills a vector. Its last value is no hidden unit's, but goes straight to the action."""

    first: np.ndarray  # (brains, inputs, WIDTH)
    second: np.ndarray  # (brains, 2, WIDTH): to the action, and to the signal

    @classmethod
    def of(cls, genes: np.ndarray, inputs: int, hidden: int) -> "Brains":
        first, second = (np.zeros((len(genes), rows, WIDTH), np.float32) for rows in (inputs, 2))
        into, direct, out = np.split(genes, [inputs * hidden, inputs * (hidden + 1)], axis=1)
        first[..., :hidden], first[..., -1] = into.reshape(len(genes), inputs, hidden), direct
        second[..., :hidden] = out.reshape(len(genes), 2, hidden)
        return cls(first, second)


def input_count(senses: int) -> int:
    return senses - 2 + NEIGHBOURS + EXTRAS


def gene_count(senses: int, hidden: int) -> int:
    return input_count(senses) * (hidden + 1) + 2 * hidden


def neighbours_in(grid: tuple[int, ...]) -> np.ndarray:
    """(places, 6): the places before and after each along x, y and z. Beyond the grid is one place past the last."""
    numbers = np.pad(np.arange(count := int(np.prod(grid))).reshape(grid), 1, constant_values=count)
    shifted = (np.roll(numbers, shift, axis)[1:-1, 1:-1, 1:-1].ravel() for axis in range(3) for shift in (1, -1))
    return np.stack(list(shifted), axis=1)


@lean_kernel
def think(
    lanes: np.ndarray, members: np.ndarray, brains: Brains, extras: np.ndarray, neighbours: np.ndarray,
    senses: np.ndarray, signals: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    """`senses` is (lanes, places, senses). `signals` is (lanes, 2, places + 1): the last, and room for new ones."""
    places, count = senses.shape[1:]
    for lane in lanes:
        first, second, heard = brains.first[members[lane]], brains.second[members[lane]], signals[lane, 0]
        for place in range(places):
            outputs[lane, place], signals[lane, 1, place] = 0.5, 0
            if not senses[lane, place, IS_MUSCLE] >= TRUE:
                continue
            sums, direct, row = load(first, 0) * 0.0, REFLEX * senses[lane, place, count + SINE], 0
            for sense in range(2, count):
                sums, row = muladd(load(first, row), senses[lane, place, sense], sums), row + WIDTH
            for side in range(NEIGHBOURS):
                sums, row = muladd(load(first, row), heard[neighbours[place, side]], sums), row + WIDTH
            for extra in range(EXTRAS):
                sums, row = muladd(load(first, row), extras[place, extra], sums), row + WIDTH
            hidden = tanh(sums)
            direct += total_of(if_greater(ramp(), WIDTH - 2, sums, 0.0))
            outputs[lane, place] = (tanh(np.float32(direct + total_of(hidden * load(second, 0)))) + 1) / 2
            signals[lane, 1, place] = tanh(total_of(hidden * load(second, WIDTH)))
        for place in range(places):
            heard[place] = signals[lane, 1, place]
