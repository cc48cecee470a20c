"""Pictures of a body, in the paper's colours."""

import numpy as np
from scipy.spatial.transform import Rotation

from phenogym.envs.softbot.bodies import cropped
from phenogym.envs.softbot.cells import SIZE, TURN
from phenogym.envs.softbot.lattice import Lattice
from phenogym.envs.softbot.physics import COLOURS
from phenogym.envs.softbot.skin import Skin
from phenogym.envs.solids.camera import HEIGHT, WIDTH, Camera
from phenogym.envs.solids.meshes import CORNERS, Mesh

Size = tuple[int, int]  # width and height, in pixels
CHEQUER = 0.92  # every other voxel is this much darker, which shows how they deform
CAMERA_DISTANCE, CAMERA_HEIGHT, TILE = 4.2, 0.5, 0.5  # body lengths


def draw_design(body: np.ndarray, caption: str, size: Size = (WIDTH, HEIGHT)) -> np.ndarray:
    """At rest on the floor."""
    shown = cropped(body) if body.any() else body
    mesh = body_mesh(shown, np.argwhere(shown)[:, None] + CORNERS)
    return _draw(mesh, np.divide(shown.shape, 2), max(body.shape), caption, size)


def draw_lattice(lattice: Lattice, length: float, caption: str, size: Size = (WIDTH, HEIGHT)) -> np.ndarray:
    if lattice.diverged:
        return draw_design(lattice.body, "diverged", size)
    return _draw(body_mesh(lattice.body, corners_of(lattice)), lattice.centre, length, caption, size)


def corners_of(lattice: Lattice) -> np.ndarray:
    """(voxels, 8, 3)."""
    turns = Rotation.from_quat(lattice.rows(TURN, 4), scalar_first=True).as_matrix()
    return lattice.positions[:, None] + lattice.rows(SIZE, 1)[:, None] * ((CORNERS - 0.5) @ turns.swapaxes(1, 2))


def body_mesh(body: np.ndarray, corners: np.ndarray, colours: np.ndarray | None = None) -> Mesh:
    """`colours` has one for each voxel, in place of its material's."""
    skin, colours = Skin.of(body), COLOURS[body[body > 0]] if colours is None else colours
    shaded = colours * np.where(np.argwhere(body).sum(axis=1) % 2, CHEQUER, 1)[:, None]
    return Mesh.of_quads(skin.stretched(corners), shaded[skin.owners])


def _draw(mesh: Mesh, centre: np.ndarray, length: float, caption: str, size: Size) -> np.ndarray:
    target = np.array([*centre[:2], max(CAMERA_HEIGHT * length, centre[2] - CAMERA_HEIGHT * length / 2)])
    return Camera(target, CAMERA_DISTANCE * length, TILE * length, size).picture(mesh, caption)
