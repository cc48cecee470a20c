"""How a body lies in memory: a float32 table with a column for each cell of its grid, and these rows.

Lengths are in voxels, time in steps and mass in voxels, so that the numbers stay near 1. A place is an offset from
where the voxel started, which keeps small strains exact. Empty cells have no links, and never move.
"""

from typing import Any, NamedTuple

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.simd import load_register as load
from phenogym.compiled.simd import store

OFFSET, VELOCITY, SPIN, TURN = 0, 3, 6, 9
"""Three rows each, and four for the quaternion: w, x, y and z."""
SIZE, BASE_SIZE, SWING = 13, 14, 15
"""A voxel's size is its base size, plus its swing times the wave, plus its `LEAD` times the wave a quarter cycle on."""
FREE = 16
"""1 for a voxel that may move."""
ROOT = 17
"""The square root of the voxel's own stiffness."""
HOME = 18
"""Where it started."""
LOAD, FORCE, MOMENT = 21, 24, 27
"""A steady outside force; and the totals of the step under way, which start from that force."""
LISTED = 30
"""The offset at which collisions were last listed."""
LEAD = 33
"""Zero but for a muscle with a phase of its own."""
LINKS = 34
"""For each axis, the rows of the link from a cell to the next."""
LINK_ROOT, STRAINS, REACTION, LINK_ROWS = 0, 1, 7, 13
"""The square root of its stiffness; its six strains a step ago; its force and moment on the far voxel."""
ROWS = LINKS + 3 * LINK_ROWS


class Constants(NamedTuple):
    gravity: float
    drag: float
    link_damping: float
    torsion: float
    """A link's torsional stiffness, over its axial one."""
    torsion_damping: float
    floor_stiffness: float
    floor_damping: float
    static_friction: float
    kinetic_friction: float
    reach: float
    """The furthest apart that two voxels can touch."""
    largest_size: float
    touch: float
    """Two voxels touch within this share of their two sizes added."""
    voxel_friction: float
    fluid_drag: float


@inline
def load_three(array: np.ndarray, at: int, step: int) -> Any:
    return load(array, at), load(array, at + step), load(array, at + 2 * step)


@inline
def store_three(array: np.ndarray, at: int, step: int, values: Any) -> None:
    store(array, at, values[0])
    store(array, at + step, values[1])
    store(array, at + 2 * step, values[2])
