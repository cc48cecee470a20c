"""Eight linear filters over every patch of an image: attention's queries and keys, or a convolution.

A vector holds one patch's eight responses, and eight patches are summed at a time.
"""

import math
from dataclasses import dataclass

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.compiled.simd import aligned_zeros, load_eight, muladd, padded, store

FILTERS = 8
TOGETHER = 8  # patches; as many sums as a core can have under way


@dataclass(frozen=True)
class Patches:
    """Square patches of an image of (height, width, channels), in row-major order."""

    image: tuple[int, int, int]
    side: int
    stride: int

    @property
    def grid(self) -> tuple[int, int]:
        return (self.image[0] - self.side) // self.stride + 1, (self.image[1] - self.side) // self.stride + 1

    @property
    def count(self) -> int:
        return self.grid[0] * self.grid[1]

    @property
    def values(self) -> int:
        """In one patch, ordered by row, column and channel."""
        return self.side**2 * self.image[2]

    def corners(self) -> np.ndarray:
        """Each patch's first value in the flat image, repeated up to whole vectors."""
        rows, columns = self.stride * np.indices(self.grid).reshape(2, -1)
        return np.resize((rows * self.image[1] + columns) * self.image[2], padded(self.count)).astype(np.uint64)

    def work_space(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The arguments of `project` after the image and the table."""
        _, width, channels = self.image
        y, x, channel = np.indices((self.side, self.side, channels)).reshape(3, -1)
        offsets = ((y * width + x) * channels + channel).astype(np.uint64)
        return self.corners(), offsets, aligned_zeros(math.prod(self.image)), aligned_zeros(padded(self.count), FILTERS)


def filter_table(biases: np.ndarray, weights: np.ndarray, scale: float) -> np.ndarray:
    """(genomes, values + 1, FILTERS), biases last, from (genomes, FILTERS) and (genomes, FILTERS × values)."""
    scaled = weights.reshape(len(weights), FILTERS, -1) * np.float32(scale)
    return np.ascontiguousarray(np.concatenate([scaled, biases[..., None]], axis=2).swapaxes(1, 2))


@lean_kernel
def project(
    image: np.ndarray, table: np.ndarray, corners: np.ndarray, offsets: np.ndarray, pixels: np.ndarray,
    responses: np.ndarray,
) -> None:  # fmt: skip
    """Fill `responses` (patches, FILTERS) for one flat `image`. Equal patches respond equally.

    A patch's values lie at its corner plus each of the `offsets`, and `corners` come `TOGETHER` at a time. `pixels` is
    room for the image as floats.
    """
    for place in range(len(pixels)):
        pixels[place] = image[place]
    for first in range(0, len(corners), TOGETHER):
        p0, p1 = pixels[corners[first] :], pixels[corners[first + 1] :]
        p2, p3 = pixels[corners[first + 2] :], pixels[corners[first + 3] :]
        p4, p5 = pixels[corners[first + 4] :], pixels[corners[first + 5] :]
        p6, p7 = pixels[corners[first + 6] :], pixels[corners[first + 7] :]
        r0 = r1 = r2 = r3 = r4 = r5 = r6 = r7 = load_eight(table, FILTERS * len(offsets))
        for value in range(len(offsets)):
            weights, at = load_eight(table, FILTERS * value), offsets[value]
            r0, r1 = muladd(p0[at], weights, r0), muladd(p1[at], weights, r1)
            r2, r3 = muladd(p2[at], weights, r2), muladd(p3[at], weights, r3)
            r4, r5 = muladd(p4[at], weights, r4), muladd(p5[at], weights, r5)
            r6, r7 = muladd(p6[at], weights, r6), muladd(p7[at], weights, r7)
        for patch, response in enumerate((r0, r1, r2, r3, r4, r5, r6, r7)):
            store(responses, FILTERS * (first + patch), response)
