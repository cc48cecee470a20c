"""One small network, which runs in every muscle on that voxel's senses and its neighbours' signals."""

from typing import NamedTuple

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.compiled.maths import tanh
from phenogym.compiled.simd import WIDTH, if_greater, load, muladd, ramp, total_of

PRESENT, IS_MUSCLE, SINE, COSINE = 0, 1, -2, -1
"""Among a voxel's senses. The network is given all but the first two."""
COURSE_SENSES, SIDEWAYS = 14, [5, 10]
"""How many senses the courses have, and those that change sign in a mirror: the velocity and the goal along y."""
TRUE = 0.5  # from which the first two count, so that noise on them changes no body
NEIGHBOURS, EXTRAS = 6, 4  # the extras are its three coordinates and a bias
REFLEX = 1.5  # the weight of the sine that every action starts from, so that a fresh brain already moves
LINEAR = 3  # sums that skip the hidden layer: one is added to the action, and two scale the beat's sine and cosine
MOST_HIDDEN = WIDTH - LINEAR


class Brains(NamedTuple):
    """Each row of weights fills a vector. Its last `LINEAR` values are no hidden unit's."""

    first: np.ndarray  # (brains, inputs, WIDTH)
    second: np.ndarray  # (brains, 2, WIDTH): to the action, and to the signal

    @classmethod
    def of(cls, genes: np.ndarray, inputs: int, hidden: int) -> "Brains":
        first, second = (np.zeros((len(genes), rows, WIDTH), np.float32) for rows in (inputs, 2))
        into, direct, out = np.split(genes, [inputs * hidden, inputs * (hidden + LINEAR)], axis=1)
        first[..., :hidden] = into.reshape(len(genes), inputs, hidden)
        first[..., -LINEAR:] = direct.reshape(len(genes), inputs, LINEAR)
        second[..., :hidden] = out.reshape(len(genes), 2, hidden)
        return cls(first, second)


class Wiring(NamedTuple):
    """What the network is given in each place of the grid."""

    signs: np.ndarray  # (places, senses), by which its senses are multiplied
    neighbours: np.ndarray  # (places, 6): those before and after it along x, y and z. Outside is one past the last
    extras: np.ndarray  # (places, 4)

    @classmethod
    def of(cls, grid: tuple[int, ...], senses: int, bilateral: bool) -> "Wiring":
        """If `bilateral`, the half at negative y is wired as the mirror image of the other."""
        coordinates = (2 * np.argwhere(np.ones(grid)) + 1 - grid) / np.subtract(grid, 1).clip(min=1)
        numbers = np.pad(np.arange(count := len(coordinates)).reshape(grid), 1, constant_values=count)
        shifted = (np.roll(numbers, way, axis)[1:-1, 1:-1, 1:-1].ravel() for axis in range(3) for way in (1, -1))
        signs, neighbours = np.ones((count, senses), np.float32), np.stack(list(shifted), axis=1)
        if bilateral:
            side = np.sign(coordinates[:, [1]])
            signs[:, SIDEWAYS], coordinates[:, 1] = side, np.abs(coordinates[:, 1])
            neighbours[:, [2, 3]] = np.where(side < 0, neighbours[:, [3, 2]], neighbours[:, [2, 3]])
        return cls(signs, neighbours, np.column_stack([coordinates, np.ones(count)]).astype(np.float32))


def input_count(senses: int) -> int:
    return senses - 2 + NEIGHBOURS + EXTRAS


def gene_count(senses: int, hidden: int) -> int:
    return input_count(senses) * (hidden + LINEAR) + 2 * hidden


@lean_kernel
def think(
    lanes: np.ndarray, members: np.ndarray, brains: Brains, wiring: Wiring, senses: np.ndarray, signals: np.ndarray,
    outputs: np.ndarray,
) -> None:  # fmt: skip
    """`senses` is (lanes, places, senses). `signals` is (lanes, 2, places + 1): the last, and room for new ones."""
    places, count = senses.shape[1:]
    for lane in lanes:
        first, second, heard = brains.first[members[lane]], brains.second[members[lane]], signals[lane, 0]
        for place in range(places):
            outputs[lane, place], signals[lane, 1, place] = 0.5, 0
            if not senses[lane, place, IS_MUSCLE] >= TRUE:
                continue
            sums, row = load(first, 0) * 0.0, 0
            for sense in range(2, count):
                felt = senses[lane, place, sense] * wiring.signs[place, sense]
                sums, row = muladd(load(first, row), felt, sums), row + WIDTH
            for side in range(NEIGHBOURS):
                sums, row = muladd(load(first, row), heard[wiring.neighbours[place, side]], sums), row + WIDTH
            for extra in range(EXTRAS):
                sums, row = muladd(load(first, row), wiring.extras[place, extra], sums), row + WIDTH
            hidden, sine, cosine = tanh(sums), senses[lane, place, count + SINE], senses[lane, place, count + COSINE]
            scales = if_greater(ramp(), WIDTH - 2, cosine, if_greater(ramp(), WIDTH - 3, sine, 1.0))
            terms = if_greater(ramp(), MOST_HIDDEN - 1, sums * scales, hidden * load(second, 0))
            outputs[lane, place] = (tanh(np.float32(REFLEX * sine + total_of(terms))) + 1) / 2
            signals[lane, 1, place] = tanh(total_of(hidden * load(second, WIDTH)))
        for place in range(places):
            heard[place] = signals[lane, 1, place]
