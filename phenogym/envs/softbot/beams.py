"""The beams between voxels, a block at a time. The formulas are in ``docs/voxels.md``."""

from typing import Any

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.simd import REGISTER, absolute, if_greater, muladd, square_root, store
from phenogym.compiled.simd import load_register as load
from phenogym.envs.softbot.cells import (
    FORCE,
    LINK_ROOT,
    LINK_ROWS,
    LINKS,
    MOMENT,
    OFFSET,
    REACTION,
    SIZE,
    STRAINS,
    TURN,
    Constants,
    load_three,
    store_three,
)

ROOT_2 = 2**0.5
TINY = 1e-20  # keeps the beams that empty cells lack finite, so that their zero stiffness cancels them

# A beam takes four stages, which hand values on through these vectors of a scratch array. In one long stage, the CPU
# would wait for square roots and run out of registers.
ARC, FRAME, STRETCH, TWIST, ABOUT_Y, ABOUT_Z, SCRATCH = (REGISTER * first for first in (0, 3, 7, 8, 9, 12, 15))


@inline
def measure_chord(cells: np.ndarray, near: int, far: int, axis: int, scratch: np.ndarray, at: int) -> None:
    """The stretch, and the shortest turn (sw, 0, sy, sz) from x to the chord as the near voxel sees it."""
    row, (x, y, z) = cells.shape[1], _axes(axis, cells.shape[1])
    a, b = OFFSET * row + near, OFFSET * row + far
    rx = load(cells, b + x) - load(cells, a + x) + 1.0
    ry, rz = load(cells, b + y) - load(cells, a + y), load(cells, b + z) - load(cells, a + z)
    length = square_root(muladd(rx, rx, muladd(ry, ry, rz * rz)))
    sizes = load(cells, SIZE * row + near) + load(cells, SIZE * row + far)
    qw, qx, qy, qz = _quaternion(cells, near, axis)
    tx, ty, tz = muladd(ry, qz, -(rz * qy)), muladd(rz, qx, -(rx * qz)), muladd(rx, qy, -(ry * qx))
    sw = muladd(muladd(qw, tx, muladd(ty, qz, -(tz * qy))), 2.0, rx) + length
    sz = muladd(muladd(qw, ty, muladd(tz, qx, -(tx * qz))), 2.0, ry)
    sy = muladd(muladd(qw, tz, muladd(tx, qy, -(ty * qx))), -2.0, -rz)
    scale = 1.0 / square_root(muladd(sw, sw, muladd(sy, sy, muladd(sz, sz, TINY))))
    store(scratch, at + STRETCH, muladd(sizes, -0.5, length))
    store_three(scratch, at + ARC, REGISTER, (sw * scale, sy * scale, sz * scale))


@inline
def measure_angles(cells: np.ndarray, near: int, far: int, axis: int, scratch: np.ndarray, at: int) -> None:
    """The beam's frame, and each voxel's rotation vector within it. The near one has no twist."""
    sw, sy, sz = load_three(scratch, at + ARC, REGISTER)
    qw, qx, qy, qz = _quaternion(cells, near, axis)
    cw, cx = muladd(qw, sw, -muladd(qy, sy, qz * sz)), muladd(qx, sw, muladd(qy, sz, -(qz * sy)))
    cy, cz = muladd(qw, sy, muladd(qy, sw, -(qx * sz))), muladd(qw, sz, muladd(qz, sw, qx * sy))
    scale = -_angle_over_sine(sw)
    store(scratch, at + ABOUT_Y, scale * sy)
    store(scratch, at + ABOUT_Z, scale * sz)
    store(scratch, at + FRAME, cw * ROOT_2)
    store_three(scratch, at + FRAME + REGISTER, REGISTER, (cx * ROOT_2, cy * ROOT_2, cz * ROOT_2))
    pw, px, py, pz = _quaternion(cells, far, axis)
    w = muladd(cw, pw, muladd(cx, px, muladd(cy, py, cz * pz)))
    x = muladd(cw, px, muladd(cz, py, -muladd(cx, pw, cy * pz)))
    y = muladd(cw, py, muladd(cx, pz, -muladd(cy, pw, cz * px)))
    z = muladd(cw, pz, muladd(cy, px, -muladd(cz, pw, cx * py)))
    scale = _angle_over_sine(absolute(w))
    scale = if_greater(0.0, w, -scale, scale)
    store(scratch, at + TWIST, scale * x)
    store(scratch, at + ABOUT_Y + REGISTER, scale * y)
    store(scratch, at + ABOUT_Z + REGISTER, scale * z)


@inline
def find_loads(cells: np.ndarray, near: int, axis: int, constants: Constants, scratch: np.ndarray, at: int) -> None:
    """Put loads in the place of the strains, in the beam's frame."""
    row = cells.shape[1]
    own = (LINKS + axis * LINK_ROWS) * row + near
    root, before = load(cells, own + LINK_ROOT * row), own + STRAINS * row
    stiffness, damping = root * root, root * constants.link_damping
    stretch = load(scratch, at + STRETCH)
    store(scratch, at + STRETCH, muladd(stiffness, stretch, damping * _change(cells, before, stretch)))
    twist = load(scratch, at + TWIST)
    viscous = damping * constants.torsion_damping * _change(cells, before + row, twist)
    store(scratch, at + TWIST, muladd(stiffness * constants.torsion, twist, viscous))
    stiffness, damping = stiffness * 0.5, damping * 0.5
    for plane, history in ((ABOUT_Y, before + 2 * row), (ABOUT_Z, before + 4 * row)):
        near_angle, far_angle = load(scratch, at + plane), load(scratch, at + plane + REGISTER)
        total, gap = near_angle + far_angle, near_angle - far_angle
        elastic, viscous = stiffness * total, damping * _change(cells, history, total)
        shared = muladd(viscous, 0.5, elastic) * -0.5
        opposed = muladd(damping * _change(cells, history + row, gap), 0.5, stiffness * gap)
        moments = muladd(opposed, -1 / 6, shared), muladd(opposed, 1 / 6, shared)
        store_three(scratch, at + plane, REGISTER, (moments[0], moments[1], elastic + viscous))


@inline
def apply_loads(cells: np.ndarray, near: int, axis: int, scratch: np.ndarray, at: int) -> None:
    """Turn the loads into the world's frame. Add the near voxels' to theirs, and leave the far ones' in `REACTION`."""
    row = cells.shape[1]
    reactions = (LINKS + axis * LINK_ROWS + REACTION) * row + near
    for part in range(3):
        a, b, c = _frame_row(scratch, at + FRAME, part)
        near_y, far_y, shear_z = load_three(scratch, at + ABOUT_Y, REGISTER)
        near_z, far_z, shear_y = load_three(scratch, at + ABOUT_Z, REGISTER)
        force = muladd(a, -load(scratch, at + STRETCH), muladd(b, shear_y, -(c * shear_z)))
        torsion, offset = a * load(scratch, at + TWIST), _axes(axis, row)[part]
        store(cells, reactions + offset, force)
        store(cells, reactions + 3 * row + offset, muladd(b, far_y, muladd(c, far_z, -torsion)))
        forces, moments = FORCE * row + near + offset, MOMENT * row + near + offset
        store(cells, forces, load(cells, forces) - force)
        store(cells, moments, muladd(b, near_y, muladd(c, near_z, torsion)) + load(cells, moments))


@inline
def _frame_row(scratch: np.ndarray, at: int, part: int) -> Any:
    """A row of the rotation matrix of a quaternion that was scaled by √2."""
    w, (x, y, z) = load(scratch, at), load_three(scratch, at + REGISTER, REGISTER)
    if part == 0:
        return muladd(x, x, muladd(w, w, -1.0)), muladd(x, y, -(w * z)), muladd(x, z, w * y)
    if part == 1:
        return muladd(x, y, w * z), muladd(y, y, muladd(w, w, -1.0)), muladd(y, z, -(w * x))
    return muladd(x, z, -(w * y)), muladd(y, z, w * x), muladd(z, z, muladd(w, w, -1.0))


@inline
def _axes(axis: int, row: int) -> tuple[int, int, int]:
    """Where a beam finds its x, y and z among three rows: its own axis comes first."""
    return axis * row, (axis + 1) % 3 * row, (axis + 2) % 3 * row


@inline
def _quaternion(cells: np.ndarray, cell: int, axis: int) -> Any:
    row, (x, y, z) = cells.shape[1], _axes(axis, cells.shape[1])
    at = (TURN + 1) * row + cell
    return load(cells, at - row), load(cells, at + x), load(cells, at + y), load(cells, at + z)


@inline
def _angle_over_sine(w: Any) -> Any:
    """What turns a unit quaternion's vector part into its rotation vector: 2 acos w / √(1 − w²), within 0.03%."""
    t = 1.0 - w
    return muladd(muladd(muladd(muladd(t, 0.19548852, -0.03669251), t, 0.32110107), t, 0.66087222), t, 2.0)


@inline
def _change(cells: np.ndarray, at: int, strain: Any) -> Any:
    before = load(cells, at)
    store(cells, at, strain)
    return strain - before
