"""Finding the patches of an image that are equal, by a hash table of their bytes."""

from typing import NamedTuple, Self

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.simd import WORD, load_word, padded
from phenogym.networks.layers.patches import Patches

EMPTY = -1


class Groups(NamedTuple):
    """Groups of equal patches, numbered in the order of their first members, and the room to find them in."""

    group_of: np.ndarray
    """For each patch."""
    firsts: np.ndarray
    sizes: np.ndarray
    starts: np.ndarray
    """Each patch's first byte in the image."""
    words: np.ndarray
    """From there, the offsets of words that cover the patch. They may reach past it, which only makes more groups."""
    image: np.ndarray
    """Its bytes, with room for the last word."""
    digests: np.ndarray
    slots: np.ndarray

    @classmethod
    def room_for(cls, patches: Patches, bytes_a_value: int) -> Self:
        height, width, channels = patches.image
        line, length = width * channels * bytes_a_value, patches.side * channels * bytes_a_value
        along = [*range(0, length - WORD, WORD), max(length - WORD, 0)]
        return cls(
            group_of=np.zeros(patches.count, np.uint64),
            firsts=np.zeros(patches.count, np.uint64),
            sizes=np.zeros(patches.count, np.uint64),
            starts=patches.corners() * np.uint64(bytes_a_value),
            words=np.add.outer(line * np.arange(patches.side), along).ravel().astype(np.uint64),
            image=np.zeros(height * line + WORD, np.uint8),
            digests=np.zeros(padded(patches.count), np.uint64),
            slots=np.zeros(4 << patches.count.bit_length(), np.int32),
        )


@inline
def merge(image: np.ndarray, groups: Groups) -> int:
    """Group the patches of an image, given as flat bytes. Returns the number of groups."""
    group_of, firsts, sizes, starts, words, copy, digests, slots = groups
    for place in range(len(image)):
        copy[place] = image[place]
    _digest(copy, starts, words, digests)
    slots.fill(EMPTY)
    count, mask = 0, np.uint64(len(slots) - 1)
    for patch, digest in enumerate(digests[: len(group_of)]):
        slot = digest >> np.uint64(44) & mask
        while slots[slot] != EMPTY:
            first = firsts[np.uint64(slots[slot])]
            if digests[first] == digest and _are_equal(copy, starts[first], starts[patch], words):
                break
            slot = (slot + np.uint64(1)) & mask
        else:
            slots[slot], firsts[np.uint64(count)], sizes[np.uint64(count)] = count, patch, 0
            count += 1
        group_of[patch] = group = np.uint64(slots[slot])
        sizes[group] += np.uint64(1)
    return count


@inline
def _digest(image: np.ndarray, starts: np.ndarray, words: np.ndarray, digests: np.ndarray) -> None:
    """Four patches at a time, since each step of a digest waits for the one before."""
    for first in range(0, len(starts), 4):
        one, two = image[starts[first] :], image[starts[first + 1] :]
        three, four = image[starts[first + 2] :], image[starts[first + 3] :]
        a = b = c = d = np.uint64(0)
        for word in words:
            a, b = _mixed(a, load_word(one, word)), _mixed(b, load_word(two, word))
            c, d = _mixed(c, load_word(three, word)), _mixed(d, load_word(four, word))
        for place, digest in enumerate((a, b, c, d)):
            digests[first + place] = digest * np.uint64(0x9E3779B97F4A7C15)


@inline
def _mixed(digest: np.uint64, word: np.uint64) -> np.uint64:
    return (digest << np.uint64(7) | digest >> np.uint64(57)) + word


@inline
def _are_equal(image: np.ndarray, one: np.uint64, other: np.uint64, words: np.ndarray) -> bool:
    first, second = image[one:], image[other:]
    for word in words:  # noqa: SIM110 (Numba compiles no generator)
        if load_word(first, word) != load_word(second, word):
            return False
    return True
