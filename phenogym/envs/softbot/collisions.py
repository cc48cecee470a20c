"""Collisions between surface voxels that are more than three links apart, in one piece or in two.

Pairs that are near enough are listed, and listed again before any other pair could touch. So none is missed.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from phenogym.compiled import inline, kernel
from phenogym.envs.softbot.cells import FORCE, HOME, LISTED, OFFSET, ROOT, SIZE, VELOCITY, Constants

SLACK = 0.25  # how far a voxel may go before pairs are listed again
MOST_BINS = 32  # along an axis
DAMPING = 0.4  # of a contact with friction, over the root of its stiffness


class Surface(NamedTuple):
    """Surface voxel ``i`` is the cell ``cells[i]``, and ignores the surface voxels ``kin[starts[i]:starts[i + 1]]``."""

    cells: np.ndarray
    starts: np.ndarray
    kin: np.ndarray

    @classmethod
    def of(cls, links: np.ndarray, occupied: np.ndarray) -> Self:
        """`links` has rows of two cells. With nothing `occupied`, nothing collides."""
        count = len(occupied)
        cells = np.flatnonzero(occupied & (np.bincount(links.ravel(), minlength=count) < 6))
        one = sparse.csr_array((np.ones(len(links), np.bool_), tuple(links.T)), (count, count))
        one = one + one.T + sparse.eye_array(count, dtype=np.bool_, format="csr")
        three = one[cells] @ one @ one[:, cells]
        return cls(*(array.astype(np.uint32) for array in (cells, three.indptr, three.indices)))


class Bins(NamedTuple):
    sides: np.ndarray  # bins along each axis
    keys: np.ndarray  # each surface voxel's bin
    starts: np.ndarray  # where each bin begins in `order`
    order: np.ndarray  # the surface voxels, bin by bin
    ordered: np.ndarray  # (3, voxels): their positions, in that order


@inline
def repel(cells: np.ndarray, pairs: np.ndarray, slips: np.ndarray, constants: Constants) -> None:
    """With friction, `slips` has a row for each pair: how far the second has slid over the first since they stuck."""
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        x, y, z = gap(cells, 0, a, b), gap(cells, 1, a, b), gap(cells, 2, a, b)
        square, touch = x * x + y * y + z * z, constants.touch * (cells[SIZE, a] + cells[SIZE, b])
        if 0 < square < touch * touch:
            first, second = cells[ROOT, a] * cells[ROOT, a], cells[ROOT, b] * cells[ROOT, b]
            stiffness, distance = (first + first) * second / (first + second), np.sqrt(square)
            push = stiffness * (touch / distance - np.float32(1))
            for axis, part in ((0, x), (1, y), (2, z)):
                cells[FORCE + axis, a] -= push * part
                cells[FORCE + axis, b] += push * part
            if len(slips):
                out = x / distance, y / distance, z / distance
                _rub(cells, a, b, out, stiffness, constants.voxel_friction * push * distance, slips[pair])
        elif len(slips):
            slips[pair, 0] = slips[pair, 1] = slips[pair, 2] = 0


@inline
def _rub(cells: np.ndarray, a: int, b: int, out: Any, stiffness: Any, grip: Any, slip: np.ndarray) -> None:
    """Cundall and Strack's friction: a damped spring across the contact, which slides if it pulls above `grip`."""
    parting, risen, pull = np.float32(0), np.float32(0), np.float32(0)
    for axis in range(3):
        speed = cells[VELOCITY + axis, b] - cells[VELOCITY + axis, a]
        slip[axis] += speed
        parting, risen = parting + speed * out[axis], risen + slip[axis] * out[axis]
    damping = np.float32(DAMPING) * np.sqrt(stiffness)
    for axis in range(3):
        slip[axis] -= risen * out[axis]
        across = cells[VELOCITY + axis, b] - cells[VELOCITY + axis, a] - parting * out[axis]
        part = stiffness * slip[axis] + damping * across
        pull += part * part
    kept = grip / np.sqrt(pull) if pull > grip * grip else np.float32(1)
    for axis in range(3):
        across = cells[VELOCITY + axis, b] - cells[VELOCITY + axis, a] - parting * out[axis]
        force = kept * (stiffness * slip[axis] + damping * across) + damping * parting * out[axis]
        slip[axis] *= kept
        cells[FORCE + axis, a] += force
        cells[FORCE + axis, b] -= force


@inline
def carried_over(slips: np.ndarray, before: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The slips of a new list of pairs, in which a pair may be the other way round."""
    new = np.zeros((len(pairs), 3), np.float32)
    for old in range(len(slips)):
        if slips[old, 0] or slips[old, 1] or slips[old, 2]:
            for pair in range(len(pairs)):
                for first, sign in ((0, 1), (1, -1)):
                    if pairs[pair, first] == before[old, 0] and pairs[pair, 1 - first] == before[old, 1]:
                        for axis in range(3):
                            new[pair, axis] = sign * slips[old, axis]
    return new


@inline
def gap(cells: np.ndarray, axis: int, a: int, b: int) -> np.float32:
    return (cells[HOME + axis, b] - cells[HOME + axis, a]) + (cells[OFFSET + axis, b] - cells[OFFSET + axis, a])


@kernel
def list_pairs(cells: np.ndarray, surface: Surface, reach: float) -> np.ndarray:
    """Rows of two cells. Voxels are sorted into bins, so that each looks only at those in the bins around it."""
    for axis in range(3):
        for cell in range(cells.shape[1]):
            cells[LISTED + axis, cell] = cells[OFFSET + axis, cell]
    horizon = np.float32(reach + 2 * SLACK)
    return _pairs_within(horizon, _binned(cells, surface, horizon), surface)


@inline
def _binned(cells: np.ndarray, surface: Surface, horizon: np.float32) -> Bins:
    """A counting sort, into bins as wide as the horizon."""
    count = len(surface.cells)
    places, keys = np.empty((3, count), np.float32), np.zeros(count, np.int64)
    sides = np.ones(3, np.int64)
    for axis in range(3):
        low, high = np.float32(np.inf), np.float32(-np.inf)
        for voxel in range(count):
            places[axis, voxel] = cells[HOME + axis, surface.cells[voxel]] + cells[OFFSET + axis, surface.cells[voxel]]
            low, high = min(low, places[axis, voxel]), max(high, places[axis, voxel])
        sides[axis] = _bin((high - low) / horizon) + 2  # with an empty bin at each end
        for voxel in range(count):
            keys[voxel] = keys[voxel] * sides[axis] + _bin((places[axis, voxel] - low) / horizon)
    starts = np.zeros(sides[0] * sides[1] * sides[2] + 2, np.uint32)
    for key in keys:
        starts[key + 2] += 1
    for index in range(1, len(starts)):
        starts[index] += starts[index - 1]
    order, ordered = np.empty(count, np.uint32), np.empty((3, count), np.float32)
    for voxel in range(count):
        place = starts[keys[voxel] + 1]
        order[place], starts[keys[voxel] + 1] = voxel, place + 1
        for axis in range(3):
            ordered[axis, place] = places[axis, voxel]
    return Bins(sides, keys, starts, order, ordered)


@inline
def _pairs_within(horizon: np.float32, bins: Bins, surface: Surface) -> np.ndarray:
    """Each pair once: a voxel looks on along its own column of bins, and at the four columns that come after it."""
    (sides, keys, starts, order, ordered), count = bins, len(surface.cells)
    pairs, found = np.empty((2 * count, 2), np.uint32), 0
    ignored_by, close = np.full(count, -1, np.int32), np.empty(count, np.uint32)
    for place in range(count):
        voxel, near = order[place], np.uint64(0)
        x, y, z = ordered[0, place], ordered[1, place], ordered[2, place]
        for column in (0, 1, sides[1] - 1, sides[1], sides[1] + 1):
            key = keys[voxel] + column * sides[2]
            for other in range(np.uint64(max(starts[key - 1], place + 1)), np.uint64(starts[key + 2])):
                dx, dy, dz = ordered[0, other] - x, ordered[1, other] - y, ordered[2, other] - z
                close[near] = order[other]
                near += np.uint64(dx * dx + dy * dy + dz * dz < horizon * horizon)
        for index in range(surface.starts[voxel], surface.starts[voxel + 1]):
            ignored_by[surface.kin[index]] = place
        if found + count > len(pairs):
            pairs = np.concatenate((pairs, pairs))
        for index in range(near):
            pairs[found, 0], pairs[found, 1] = surface.cells[voxel], surface.cells[close[index]]
            found += ignored_by[close[index]] != place
    return pairs[:found]


@inline
def _bin(place: np.floating) -> int:
    """From 1. NaN goes in the last, with whatever has flown far off."""
    return int(place) + 1 if 0 <= place < MOST_BINS else MOST_BINS
