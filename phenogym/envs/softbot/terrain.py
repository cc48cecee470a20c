"""Ground that is not flat: a height map, and the surface on which a voxel's centre then rests."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from phenogym.errors import InputError

FINENESS = 4  # samples of the resting surface along a voxel
MOST_SAMPLES, WIDEST, HIGHEST = 512, 256, 1_000  # along a side; and in voxels


class Ground(NamedTuple):
    """A terrain as the kernels read it. With no `heights`, it is the flat floor."""

    heights: np.ndarray
    """Float32 (x, y): where the centre of a voxel rests. Its two outer rows on each side are equal."""
    x: np.float32
    y: np.float32
    z: np.float32
    """What turns a place in a lattice into one from the first sample."""


FLAT = Ground(np.zeros((0, 0), np.float32), *np.zeros(3, np.float32))


@dataclass(frozen=True, eq=False)
class Terrain:
    """Lengths are in voxels. It is bilinear between its samples, and goes on level beyond its edges."""

    heights: np.ndarray
    spacing: float = 1.0
    corner: tuple[float, float] = (0.0, 0.0)
    """Where ``heights[0, 0]`` lies."""

    def at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        places = np.broadcast_arrays((x - self.corner[0]) / self.spacing, (y - self.corner[1]) / self.spacing)
        return ndimage.map_coordinates(self.heights, places, float, order=1, mode="nearest")

    def under(self, travelled: np.ndarray) -> Ground:
        """For a lattice whose origin is there."""
        first = np.append(np.subtract(self.corner, 1), 0)
        return Ground(self._resting, *(travelled - first).astype(np.float32))

    def lift(self, centres: np.ndarray) -> float:
        """How far voxels (n, 3) must rise for the lowest just to touch it."""
        places = (centres[:, :2] - self.corner + 1).T * FINENESS
        return float((ndimage.map_coordinates(self._resting, places, order=1, mode="nearest") - centres[:, 2]).max())

    @cached_property
    def _resting(self) -> np.ndarray:
        """A voxel is a ball here. With its radius put into the ground, it meets a steep face as gently as a floor."""
        x, y = (
            start + np.arange(-FINENESS, round((count - 1) * self.spacing * FINENESS) + FINENESS + 1) / FINENESS
            for start, count in zip(self.corner, self.heights.shape, strict=True)
        )
        offsets = np.linspace(-0.5, 0.5, FINENESS + 1)
        squares = 0.25 - offsets[:, None] ** 2 - offsets**2
        ball = {"footprint": squares >= 0, "structure": np.sqrt(squares.clip(min=0)), "mode": "nearest"}
        return ndimage.grey_dilation(self.at(x[:, None], y), **ball).astype(np.float32)


def as_heights(heights: ArrayLike, spacing: float = 1.0) -> np.ndarray:
    """A checked copy."""
    with suppress(TypeError, ValueError):
        array = np.array(heights, float)
        is_small = max(array.shape) <= min(MOST_SAMPLES, WIDEST / spacing + 1)
        if array.ndim == 2 and array.size and is_small and (np.abs(array) <= HIGHEST).all():
            return array
    raise InputError(
        f"A terrain is a table of heights [x][y], each within ±{HIGHEST:,} voxels. A side may have {MOST_SAMPLES} "
        f"samples, and span {WIDEST} voxels. Got {heights!r:.60}."
    )
