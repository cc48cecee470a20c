"""Self-attention as a vote. Each patch shares out one vote by a softmax, and the patches with most are kept.

Parameters are the query's bias and weights, then the key's. Equal patches are merged and counted, which is exact, and
spares most of the work on flat images. Ties go to the patch that comes first.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phenogym.agents.attention.merging import Groups, merge
from phenogym.agents.attention.voting import COUNT, DIMENSIONS, ROWS, VOTES, vote
from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.simd import WIDTH, aligned_zeros, padded
from phenogym.networks.layers.patches import FILTERS, TOGETHER, Patches, filter_table, project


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
        self._work = (*patches.work_space(), patches.corners(), aligned_zeros(ROWS, padded(patches.count)))
        self._groups: Groups | None = None

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self.kept = np.zeros((len(members), self._layer.top), np.int64)
        self._outputs = np.zeros((len(members), self._layer.outputs), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        images = inputs.reshape(len(inputs), -1)
        if self._groups is None:
            self._groups = Groups.room_for(self._layer.patches, images.itemsize)
        results: tuple[Any, ...] = (self._groups, self._centres, self.kept, self._outputs)
        _activate(lanes, self._members, self._tables, images, images.view(np.uint8), *self._work, *results)
        return self._outputs


@lean_kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, tables: np.ndarray, images: np.ndarray, image_bytes: np.ndarray,
    corners: np.ndarray, offsets: np.ndarray, pixels: np.ndarray, responses: np.ndarray, distinct_corners: np.ndarray,
    work: np.ndarray, groups: Groups, centres: np.ndarray, kept: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    scale = len(offsets) ** -0.5  # the authors' code divides by the root of a patch's size, not of the keys' dimension
    for lane in lanes:
        distinct = merge(image_bytes[lane], groups)
        for group in range(distinct):
            distinct_corners[group] = corners[groups.firsts[group]]
        needed = distinct_corners[: -(-distinct // TOGETHER) * TOGETHER]
        project(images[lane], tables[members[lane]], needed, offsets, pixels, responses)
        _to_columns(responses, groups.sizes, distinct, work)
        vote(work, distinct, scale)
        _keep_best(work[VOTES], groups.group_of, kept[lane])
        for rank, patch in enumerate(kept[lane]):
            outputs[lane, 2 * rank], outputs[lane, 2 * rank + 1] = centres[patch, 0], centres[patch, 1]


@inline
def _to_columns(responses: np.ndarray, sizes: np.ndarray, distinct: int, work: np.ndarray) -> None:
    """The last vector is filled up with copies that count for nothing, so that they cannot raise a row's maximum."""
    for column in range(-(-distinct // WIDTH) * WIDTH):
        for row in range(FILTERS):
            work[row, column] = responses[np.uint64(min(column, distinct - 1)), row]
        work[COUNT, column] = np.int32(sizes[column]) if column < distinct else 0


@inline
def _keep_best(votes: np.ndarray, groups: np.ndarray, kept: np.ndarray) -> None:
    """An insertion sort that holds only the leaders."""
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
