"""Historical markings: the same structural change gets the same numbers throughout a generation."""

from typing import NamedTuple, Self

import numpy as np

from phenogym.compiled import Int, inline

NEXT_NODE, NEXT_INNOVATION, SEEN = range(3)


class Innovations(NamedTuple):
    counters: np.ndarray  # the next node id, the next innovation number, and the rows of `changes` in use
    changes: np.ndarray  # a row for each new link or split link: source, target, is a split, its first number, node

    @classmethod
    def for_generation(cls, next_node: int, next_innovation: int, offspring: int) -> Self:
        return cls(np.array([next_node, next_innovation, 0]), np.zeros((2 * offspring, 5), np.int64))


@inline
def mark(innovations: Innovations, source: Int, target: Int, split: Int) -> tuple[int, int]:
    """The innovation number of a new link. For a split: that of the first of its two links, and the new node's id."""
    counters, changes = innovations
    row = 0
    while row < counters[SEEN] and (changes[row, 0], changes[row, 1], changes[row, 2]) != (
        source,
        target,
        split,
    ):
        row += 1
    if row == counters[SEEN]:
        changes[row, 0], changes[row, 1], changes[row, 2] = source, target, split
        changes[row, 3], changes[row, 4] = counters[NEXT_INNOVATION], counters[NEXT_NODE]
        counters[NEXT_INNOVATION] += 1 + split
        counters[NEXT_NODE] += split
        counters[SEEN] += 1
    return changes[row, 3], changes[row, 4]
