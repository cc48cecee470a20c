"""Eight linear filters over every patch of an image: attention's queries and keys, or a convolution.

The image is first sorted into planes, one for each channel and each place within a stride. In those, the same pixel
of sixteen neighbouring patches is one contiguous vector.
"""

from dataclasses import dataclass

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.compiled.simd import WIDTH, load, muladd, padded, splat, store

FILTERS = 8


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

    def work_space(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The arrays that `project` needs: planes, offsets and responses; and each patch's column of the responses."""
        (height, width, channels), stride = self.image, self.stride
        pitch = -(-width // stride)
        planes = np.zeros((stride, stride * channels, -(-height // stride) * pitch + pitch + WIDTH), np.float32)
        y, x, channel = np.indices((self.side, self.side, channels)).reshape(3, -1)
        plane = y % stride * stride * channels + x % stride * channels + channel
        offsets = plane * planes.shape[2] + y // stride * pitch + x // stride
        rows, columns = np.indices(self.grid).reshape(2, -1)
        return planes, offsets, np.zeros((FILTERS, padded(self.grid[0] * pitch)), np.float32), rows * pitch + columns


def filter_table(biases: np.ndarray, weights: np.ndarray, scale: float) -> np.ndarray:
    """(genomes, values + 1, FILTERS), biases last, from (genomes, FILTERS) and (genomes, FILTERS × values)."""
    scaled = weights.reshape(len(weights), FILTERS, -1) * np.float32(scale)
    return np.ascontiguousarray(np.concatenate([scaled, biases[..., None]], axis=2).swapaxes(1, 2))


@kernel
def project(
    image: np.ndarray, table: np.ndarray, planes: np.ndarray, offsets: np.ndarray, responses: np.ndarray
) -> None:
    """Fill `responses` (FILTERS, columns) for one `image` (height, width × channels). Equal patches respond equally."""
    _sort_into_planes(image, planes)
    columns = responses.shape[1]
    for column in range(0, columns, WIDTH):
        bias = table[len(offsets)]
        r0, r1, r2, r3 = splat(bias[0]), splat(bias[1]), splat(bias[2]), splat(bias[3])
        r4, r5, r6, r7 = splat(bias[4]), splat(bias[5]), splat(bias[6]), splat(bias[7])
        for value in range(len(offsets)):
            x = load(planes, offsets[value] + column)
            r0, r1 = muladd(x, table[value, 0], r0), muladd(x, table[value, 1], r1)
            r2, r3 = muladd(x, table[value, 2], r2), muladd(x, table[value, 3], r3)
            r4, r5 = muladd(x, table[value, 4], r4), muladd(x, table[value, 5], r5)
            r6, r7 = muladd(x, table[value, 6], r6), muladd(x, table[value, 7], r7)
        for row, response in enumerate((r0, r1, r2, r3, r4, r5, r6, r7)):
            store(responses, row * columns + column, response)


@inline
def _sort_into_planes(image: np.ndarray, planes: np.ndarray) -> None:
    stride, period = planes.shape[0], planes.shape[1]
    whole, pitch = image.shape[1] // period, -(-image.shape[1] // period)
    for y in range(len(image)):
        phase, start = y % stride, y // stride * pitch
        for place in range(period):
            for column in range(whole + (place < image.shape[1] - whole * period)):
                planes[phase, place, np.uint64(start + column)] = image[y, np.uint64(column * period + place)]
