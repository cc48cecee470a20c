"""The outer faces of a body."""

from typing import NamedTuple, Self

import numpy as np

from phenogym.envs.solids.meshes import CORNERS, FACES

OUTWARD = np.array([[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])  # in the order of FACES


class Skin(NamedTuple):
    corners: np.ndarray
    """(voxels, 8): the number of the grid's point at each corner of each voxel."""
    quads: np.ndarray
    """(faces, 4): those at the corners of each outer face."""
    owners: np.ndarray
    """The voxel of each face."""

    @classmethod
    def of(cls, body: np.ndarray) -> Self:
        places = np.argwhere(body)
        corners = np.ravel_multi_index(tuple((places[:, None] + CORNERS).T), tuple(np.add(body.shape, 1))).T
        owners, sides = np.nonzero(np.pad(body, 1)[tuple((places[:, None] + 1 + OUTWARD).T)].T == 0)
        return cls(corners, corners[owners[:, None], FACES[sides]], owners)

    def stretched(self, corners: np.ndarray) -> np.ndarray:
        """(faces, 4, 3), from where each voxel has its eight corners. Voxels that share a corner meet half way."""
        numbers = self.corners.ravel()
        totals = np.stack([np.bincount(numbers, axis.ravel()) for axis in np.moveaxis(corners, 2, 0)], axis=1)
        return totals[self.quads] / np.bincount(numbers)[self.quads, None]


def resting_faces(body: np.ndarray) -> np.ndarray:
    return Skin.of(body).stretched(np.argwhere(body)[:, None] + CORNERS)
