"""The outer faces of a body, for pictures and for printing."""

import io
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from phenogym.envs.softbot.bodies import as_body
from phenogym.envs.solids.meshes import CORNERS, FACES, Mesh
from phenogym.errors import InputError
from phenogym.storage.files import write_bytes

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


def write_stl(path: str | Path, body: ArrayLike, voxel_size: float = 1.0) -> None:
    """Write the body's surface at rest, for a 3D printer.

    Args:
        path: It is replaced if it exists.
        body: (x, y, z), as for `simulate`.
        voxel_size: A voxel's side, which slicers take for millimetres.
    """
    write_bytes(Path(path).expanduser(), stl_bytes(as_body(body), voxel_size))


def stl_bytes(body: np.ndarray, voxel_size: float) -> bytes:
    import stl

    if not (body.any() and 0 < voxel_size < np.inf):
        raise InputError("An STL file needs at least one voxel, and a voxel size above 0.")
    faces = Skin.of(body).stretched(np.argwhere(body)[:, None] + CORNERS) * voxel_size
    triangles = np.zeros(2 * len(faces), stl.Mesh.dtype)
    triangles["vectors"] = Mesh.of_quads(faces, (0, 0, 0)).triangles
    file = io.BytesIO()
    stl.Mesh(triangles).save("phenogym", file, stl.Mode.BINARY)
    return file.getvalue()
