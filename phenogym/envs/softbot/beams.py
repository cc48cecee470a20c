"""The beams between voxels, a block at a time. The formulas are in ``docs/voxels.md``.

A beam joins a near voxel to a far one. Its chord is the line between their centres, and its frame is the near voxel's,
turned along the shortest arc that brings x onto the chord. Rotations are unit quaternions, as (w, x, y, z).
"""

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
    """The stretch, and the arc: the shortest turn from x to the chord as the near voxel sees it. That has no x."""
    row, (x, y, z) = cells.shape[1], _axes(axis, cells.shape[1])
    start, end = OFFSET * row + near, OFFSET * row + far
    chord_x = load(cells, end + x) - load(cells, start + x) + 1.0
    chord_y, chord_z = load(cells, end + y) - load(cells, start + y), load(cells, end + z) - load(cells, start + z)
    length = square_root(muladd(chord_x, chord_x, muladd(chord_y, chord_y, chord_z * chord_z)))
    sizes = load(cells, SIZE * row + near) + load(cells, SIZE * row + far)
    near_w, near_x, near_y, near_z = _quaternion(cells, near, axis)
    # The near voxel sees the chord as: chord + 2 (w · cross + cross × its own vector part).
    cross_x = muladd(chord_y, near_z, -(chord_z * near_y))
    cross_y = muladd(chord_z, near_x, -(chord_x * near_z))
    cross_z = muladd(chord_x, near_y, -(chord_y * near_x))
    arc_w = muladd(muladd(near_w, cross_x, muladd(cross_y, near_z, -(cross_z * near_y))), 2.0, chord_x) + length
    arc_z = muladd(muladd(near_w, cross_y, muladd(cross_z, near_x, -(cross_x * near_z))), 2.0, chord_y)
    arc_y = muladd(muladd(near_w, cross_z, muladd(cross_x, near_y, -(cross_y * near_x))), -2.0, -chord_z)
    scale = 1.0 / square_root(muladd(arc_w, arc_w, muladd(arc_y, arc_y, muladd(arc_z, arc_z, TINY))))
    store(scratch, at + STRETCH, muladd(sizes, -0.5, length))
    store_three(scratch, at + ARC, REGISTER, (arc_w * scale, arc_y * scale, arc_z * scale))


@inline
def measure_angles(cells: np.ndarray, near: int, far: int, axis: int, scratch: np.ndarray, at: int) -> None:
    """The beam's frame, and each voxel's rotation vector within it. The near one has no twist."""
    arc_w, arc_y, arc_z = load_three(scratch, at + ARC, REGISTER)
    near_w, near_x, near_y, near_z = _quaternion(cells, near, axis)
    frame_w = muladd(near_w, arc_w, -muladd(near_y, arc_y, near_z * arc_z))  # the near voxel, then the arc
    frame_x = muladd(near_x, arc_w, muladd(near_y, arc_z, -(near_z * arc_y)))
    frame_y = muladd(near_w, arc_y, muladd(near_y, arc_w, -(near_x * arc_z)))
    frame_z = muladd(near_w, arc_z, muladd(near_z, arc_w, near_x * arc_y))
    scale = -_angle_over_sine(arc_w)
    store(scratch, at + ABOUT_Y, scale * arc_y)
    store(scratch, at + ABOUT_Z, scale * arc_z)
    store(scratch, at + FRAME, frame_w * ROOT_2)
    store_three(scratch, at + FRAME + REGISTER, REGISTER, (frame_x * ROOT_2, frame_y * ROOT_2, frame_z * ROOT_2))
    far_w, far_x, far_y, far_z = _quaternion(cells, far, axis)
    # The far voxel's rotation within the frame.
    w = muladd(frame_w, far_w, muladd(frame_x, far_x, muladd(frame_y, far_y, frame_z * far_z)))
    x = muladd(frame_w, far_x, muladd(frame_z, far_y, -muladd(frame_x, far_w, frame_y * far_z)))
    y = muladd(frame_w, far_y, muladd(frame_x, far_z, -muladd(frame_y, far_w, frame_z * far_x)))
    z = muladd(frame_w, far_z, muladd(frame_y, far_x, -muladd(frame_z, far_w, frame_x * far_y)))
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
        along_x, along_y, along_z = _frame_row(scratch, at + FRAME, part)
        near_y, far_y, shear_z = load_three(scratch, at + ABOUT_Y, REGISTER)
        near_z, far_z, shear_y = load_three(scratch, at + ABOUT_Z, REGISTER)
        force = muladd(along_x, -load(scratch, at + STRETCH), muladd(along_y, shear_y, -(along_z * shear_z)))
        torsion, offset = along_x * load(scratch, at + TWIST), _axes(axis, row)[part]
        store(cells, reactions + offset, force)
        store(cells, reactions + 3 * row + offset, muladd(along_y, far_y, muladd(along_z, far_z, -torsion)))
        forces, moments = FORCE * row + near + offset, MOMENT * row + near + offset
        store(cells, forces, load(cells, forces) - force)
        store(cells, moments, muladd(along_y, near_y, muladd(along_z, near_z, torsion)) + load(cells, moments))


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
