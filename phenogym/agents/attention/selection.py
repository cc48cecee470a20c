"""Self-attention as a vote. Each patch shares out one vote by a softmax, and the patches with most are kept.

Parameters are the query's bias and weights, then the key's. Patches with equal queries and keys are merged and counted,
which is exact, and spares most of the work on flat images. Ties go to the patch that comes first.
"""

from dataclasses import dataclass

import numpy as np

from phenogym.agents.layers.patches import FILTERS, Patches, filter_table, project
from phenogym.compiled import inline, kernel
from phenogym.compiled.maths import exp
from phenogym.compiled.simd import WIDTH, if_greater, largest_of, load, muladd, padded, splat, store, total_of

DIMENSIONS = FILTERS // 2  # of a query, and of a key
# Rows of the work array after the queries and keys, which has a column for each distinct patch.
COUNT, SHARE, VOTES = range(FILTERS, FILTERS + 3)
EMPTY = -1


@dataclass(frozen=True)
class Selection:
    patches: Patches
    top: int
    scale: float
    recurrent = False
    """What pixels are multiplied by."""

    @property
    def outputs(self) -> int:
        return 2 * self.top

    def blocks(self) -> list[tuple[int, int]]:
        values = self.patches.values
        return [(DIMENSIONS, values), (DIMENSIONS * values, values)] * 2

    def bind(self, blocks: list[np.ndarray]) -> "Selectors":
        return Selectors(self, filter_table(np.hstack(blocks[0::2]), np.hstack(blocks[1::2]), self.scale))

    def corners(self) -> np.ndarray:
        """Each patch's top and left."""
        return self.patches.stride * np.indices(self.patches.grid).reshape(2, -1).T


class Selectors:
    """Outputs the row and column of each kept patch's centre, as shares of the image's height and width."""

    def __init__(self, layer: Selection, tables: np.ndarray) -> None:
        patches = layer.patches
        self._layer, self._tables = layer, tables
        self._centres = ((layer.corners() + patches.side // 2) / patches.image[:2]).astype(np.float32)
        self._work = (
            *patches.work_space(),
            np.zeros((VOTES + 1, padded(patches.count)), np.float32),
            np.zeros(patches.count, np.int64),
            np.zeros(4 << patches.count.bit_length(), np.int32),
        )

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self.kept = np.zeros((len(members), self._layer.top), np.int64)
        self._outputs = np.zeros((len(members), self._layer.outputs), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        images = inputs.reshape(len(inputs), self._layer.patches.image[0], -1)
        _activate(lanes, self._members, self._tables, images, *self._work, self._centres, self.kept, self._outputs)
        return self._outputs


@kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, tables: np.ndarray, images: np.ndarray,
    planes: np.ndarray, offsets: np.ndarray, responses: np.ndarray, places: np.ndarray,
    work: np.ndarray, groups: np.ndarray, slots: np.ndarray, centres: np.ndarray, kept: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        project(images[lane], tables[members[lane]], planes, offsets, responses)
        # The authors' code divides by the root of a patch's size, not of the keys' dimension.
        _vote(work, _merge(responses, places, work, groups, slots), np.float32(len(offsets) ** -0.5))
        _keep_best(work[VOTES], groups, kept[lane])
        for rank in range(kept.shape[1]):
            outputs[lane, 2 * rank], outputs[lane, 2 * rank + 1] = (
                centres[kept[lane, rank], 0],
                centres[kept[lane, rank], 1],
            )


@inline
def _merge(responses: np.ndarray, places: np.ndarray, work: np.ndarray, groups: np.ndarray, slots: np.ndarray) -> int:
    """Copy each distinct patch to a column of `work`, by way of a hash table. Returns how many there are."""
    bits = responses.view(np.uint32)
    slots[:] = EMPTY
    distinct = 0
    for patch in range(len(places)):
        place = np.uint64(places[patch])
        digest = np.int64(0)
        for row in range(FILTERS):  # all of them, since a coarse agent's patches differ in one row alone
            digest = digest * 3 + np.int64(bits[row, place])
        slot = (digest * 0x9E3779B1 >> 24) & (len(slots) - 1)
        while slots[slot] != EMPTY:
            same = True
            for row in range(FILTERS):
                same &= work[row, np.uint64(slots[slot])] == responses[row, place]
            if same:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == EMPTY:
            for row in range(FILTERS):
                work[row, np.uint64(distinct)] = responses[row, place]
            slots[slot], work[COUNT, distinct] = distinct, 0
            distinct += 1
        groups[patch] = slots[slot]
        work[COUNT, np.uint64(slots[slot])] += 1
    # The last vector is filled up with copies that count for nothing, so that they cannot raise a row's maximum.
    for column in range(distinct, -(-distinct // WIDTH) * WIDTH):
        for row in range(FILTERS):
            work[row, column] = work[row, 0]
        work[COUNT, column] = 0
    return distinct


@inline
def _vote(work: np.ndarray, distinct: int, scale: np.float32) -> None:
    pitch = work.shape[1]
    keys, counts, shares, votes = DIMENSIONS * pitch, COUNT * pitch, SHARE * pitch, VOTES * pitch
    for column in range(0, distinct, WIDTH):
        store(work, votes + column, splat(0.0))
    for voter in range(distinct):
        q0, q1, q2, q3 = work[0, voter] * scale, work[1, voter] * scale, work[2, voter] * scale, work[3, voter] * scale
        highest = splat(-np.inf)
        for column in range(0, distinct, WIDTH):
            score = muladd(load(work, keys + pitch + column), q1, load(work, keys + column) * q0)
            score = muladd(
                load(work, keys + 3 * pitch + column), q3, muladd(load(work, keys + 2 * pitch + column), q2, score)
            )
            store(work, shares + column, score)
            highest = if_greater(score, highest, score, highest)
        peak, total = largest_of(highest), splat(0.0)
        for column in range(0, distinct, WIDTH):
            share = exp(load(work, shares + column) - peak)
            store(work, shares + column, share)
            total = muladd(share, load(work, counts + column), total)
        weight = work[COUNT, voter] / total_of(total)
        for column in range(0, distinct, WIDTH):
            store(work, votes + column, muladd(load(work, shares + column), weight, load(work, votes + column)))


@inline
def _keep_best(votes: np.ndarray, groups: np.ndarray, kept: np.ndarray) -> None:
    """An insertion sort that holds only the leaders."""
    last, to_beat = len(kept) - 1, np.float32(-np.inf)
    for patch in range(len(groups)):
        own = votes[np.uint64(groups[patch])]
        if patch <= last or own > to_beat:
            rank = min(patch, last)
            while rank > 0 and own > votes[groups[kept[rank - 1]]]:
                kept[rank] = kept[rank - 1]
                rank -= 1
            kept[rank] = patch
            to_beat = votes[groups[kept[min(patch, last)]]]
