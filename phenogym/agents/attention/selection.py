"""Self-attention as a vote. Each patch shares out one vote by a softmax, and the patches with most are kept.

Parameters are the query's bias and weights, then the key's. Patches with equal queries and keys are merged and counted,
which is exact, and spares most of the work on flat images. Ties go to the patch that comes first.
"""

from dataclasses import dataclass

import numpy as np

from phenogym.agents.attention.voting import COUNT, ROWS, VOTES, vote
from phenogym.agents.layers.patches import FILTERS, Patches, filter_table, project
from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.simd import WIDTH, aligned_zeros, padded

DIMENSIONS = FILTERS // 2  # of a query, and of a key
EMPTY = -1
FAINT = 1e-12  # a vote so small that only the careful count can rank it


@dataclass(frozen=True)
class Selection:
    patches: Patches
    top: int
    scale: float
    """What pixels are multiplied by."""
    recurrent = False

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
        *projecting, responses = patches.work_space()
        self._work: tuple[np.ndarray, ...] = (
            *projecting,
            responses,
            responses.view(np.uint64),
            aligned_zeros(ROWS, padded(patches.count)),
            np.zeros(patches.count, np.uint64),
            np.zeros(4 << patches.count.bit_length(), np.int32),
        )

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self.kept = np.zeros((len(members), self._layer.top), np.int64)
        self._outputs = np.zeros((len(members), self._layer.outputs), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        images = inputs.reshape(len(inputs), -1)
        results: tuple[np.ndarray, ...] = (self._centres, self.kept, self._outputs)
        _activate(lanes, self._members, self._tables, images, *self._work, *results)
        return self._outputs


@lean_kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, tables: np.ndarray, images: np.ndarray,
    corners: np.ndarray, offsets: np.ndarray, pixels: np.ndarray, responses: np.ndarray, bits: np.ndarray,
    work: np.ndarray, groups: np.ndarray, slots: np.ndarray, centres: np.ndarray, kept: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    scale = len(offsets) ** -0.5  # the authors' code divides by the root of a patch's size, not of the keys' dimension
    for lane in lanes:
        project(images[lane], tables[members[lane]], corners, offsets, pixels, responses)
        distinct = _merge(responses, bits, work, groups, slots)
        if not (vote(work, distinct, scale, False) and _keep_best(work[VOTES], groups, kept[lane]) > FAINT):
            vote(work, distinct, scale, True)
            _keep_best(work[VOTES], groups, kept[lane])
        for rank in range(kept.shape[1]):
            outputs[lane, 2 * rank], outputs[lane, 2 * rank + 1] = (
                centres[kept[lane, rank], 0],
                centres[kept[lane, rank], 1],
            )


@inline
def _merge(responses: np.ndarray, bits: np.ndarray, work: np.ndarray, groups: np.ndarray, slots: np.ndarray) -> int:
    """Copy each distinct patch to a column of `work`, and note each patch's column in `groups`. Returns their number.

    `bits` is the responses as four words a patch, and `slots` a hash table of the first patch of each group.
    """
    slots.fill(EMPTY)
    distinct, mask = 0, np.uint64(len(slots) - 1)
    for patch in range(len(groups)):
        a, b, c, d = bits[patch, 0], bits[patch, 1], bits[patch, 2], bits[patch, 3]
        # All four count, since a coarse agent's patches differ in one response alone.
        digest = a + np.uint64(3) * b + np.uint64(5) * c + np.uint64(9) * d
        slot = (digest * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(44)) & mask
        while slots[slot] != EMPTY:
            other = np.uint64(slots[slot])
            if (bits[other, 0] ^ a) | (bits[other, 1] ^ b) | (bits[other, 2] ^ c) | (bits[other, 3] ^ d) == 0:
                groups[patch] = groups[other]
                work[COUNT, groups[other]] += 1
                break
            slot = (slot + np.uint64(1)) & mask
        else:
            for row in range(FILTERS):
                work[row, np.uint64(distinct)] = responses[patch, row]
            slots[slot], groups[patch], work[COUNT, np.uint64(distinct)] = patch, distinct, 1
            distinct += 1
    # The last vector is filled up with copies that count for nothing, so that they cannot raise a row's maximum.
    for column in range(distinct, -(-distinct // WIDTH) * WIDTH):
        for row in range(FILTERS):
            work[row, column] = work[row, 0]
        work[COUNT, column] = 0
    return distinct


@inline
def _keep_best(votes: np.ndarray, groups: np.ndarray, kept: np.ndarray) -> np.float32:
    """An insertion sort that holds only the leaders. Returns the votes of the last of them."""
    last, to_beat = len(kept) - 1, np.float32(-np.inf)
    for patch in range(len(groups)):
        own = votes[groups[patch]]
        if patch <= last or own > to_beat:
            rank = min(patch, last)
            while rank > 0 and own > votes[groups[kept[rank - 1]]]:
                kept[rank] = kept[rank - 1]
                rank -= 1
            kept[rank] = patch
            to_beat = votes[groups[kept[min(patch, last)]]]
    return to_beat
