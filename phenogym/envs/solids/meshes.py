"""Solids as triangles."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

Colour = tuple[int, int, int]
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
"""Those of a unit cube."""
FACES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
"""The corners of its faces toward −x, +x, −y, +y, −z and +z, anticlockwise from outside."""
SIDES, RINGS = 16, 8  # of a capsule


class Mesh(NamedTuple):
    triangles: np.ndarray  # (triangles, 3 corners, 3), anticlockwise from outside
    colours: np.ndarray  # (triangles, 3)

    @classmethod
    def of_quads(cls, quads: np.ndarray, colours: Colour | np.ndarray) -> Self:
        triangles = quads[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)
        return cls(triangles, np.repeat(np.broadcast_to(colours, (len(quads), 3)), 2, axis=0))

    @classmethod
    def join(cls, meshes: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*meshes, strict=True)))


def box(centre: np.ndarray, rotation: np.ndarray, half_sizes: np.ndarray, colour: Colour) -> Mesh:
    return Mesh.of_quads((centre + ((2 * CORNERS - 1) * half_sizes) @ rotation.T)[FACES], colour)


def capsule(centre: np.ndarray, rotation: np.ndarray, radius: float, half_length: float, colour: Colour) -> Mesh:
    """Along its own z axis. With no length it is a ball."""
    normals, halves = _split_sphere()
    return Mesh.of_quads(centre + (radius * normals + half_length * halves) @ rotation.T, colour)


def hull(points: np.ndarray, colour: Colour) -> Mesh:
    """The convex hull."""
    from scipy.spatial import ConvexHull

    found = ConvexHull(points)
    triangles = points[found.simplices]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    is_inward = (normals * found.equations[:, :3]).sum(axis=1) < 0
    triangles[is_inward] = triangles[is_inward, ::-1]
    return Mesh(triangles, np.tile(colour, (len(triangles), 1)))


@cache
def _split_sphere() -> tuple[np.ndarray, np.ndarray]:
    """Quads on a unit sphere whose equator is doubled, and for each corner the pole of its half."""
    quarter = np.linspace(0, np.pi / 2, RINGS // 2 + 1)
    latitude, longitude = np.meshgrid([*-quarter[::-1], *quarter], np.linspace(0, 2 * np.pi, SIDES + 1), indexing="ij")
    points = np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], 2)
    poles = np.zeros_like(points)
    poles[..., 2] = np.repeat([-1, 1], len(quarter))[:, None]
    normals, halves = (
        np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], 2).reshape(-1, 4, 3)
        for grid in (points, poles)
    )
    return normals, halves
