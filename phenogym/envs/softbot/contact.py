"""What the world does to a block of voxels: a floor, a terrain or a fluid.

Each takes their velocity and the force on them so far, as three vectors each. The formulas are in ``docs/voxels.md``.
"""

from typing import Any

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.maths import clamp
from phenogym.compiled.simd import gather, if_greater, largest_of, muladd, nearest_integer, square_root
from phenogym.compiled.simd import load_register as load
from phenogym.envs.softbot.beams import TINY
from phenogym.envs.softbot.cells import HOME, LINK_ROOT, LINK_ROWS, LINKS, SIZE, TURN, Constants, load_three
from phenogym.envs.softbot.terrain import FINENESS, Ground


@inline
def on_floor(
    cells: np.ndarray, at: int, offset: Any, velocity: Any, force: Any, root: Any, free: Any, constants: Constants
) -> Any:
    """The velocity and the force, after contact with the plane z = 0."""
    row, (vx, vy, vz), (fx, fy, fz) = cells.shape[1], velocity, force
    depth = (muladd(load(cells, SIZE * row + at), 0.5, -load(cells, (HOME + 2) * row + at)) - offset[2]) * free
    if largest_of(depth) > 0:
        normal = root * root * depth * constants.floor_stiffness
        fz = fz + if_greater(depth, 0.0, muladd(root * vz, constants.floor_damping * np.float32(-2), normal), 0.0)
        speed, friction = square_root(muladd(vx, vx, vy * vy)), normal * constants.kinetic_friction
        grip = normal * constants.static_friction
        held = if_greater(grip * grip, muladd(fx, fx, fy * fy), 0.0, 1.0)
        going = if_greater(depth, 0.0, if_greater(speed, 0.0, if_greater(speed, friction, 1.0, 0.0), held), 1.0)
        kept = if_greater(depth, 0.0, 1.0 - friction / (speed + TINY), 1.0)
        vx, vy, fx, fy = vx * going * kept, vy * going * kept, fx * going, fy * going
    return (vx, vy, vz), (fx, fy, fz)


@inline
def on_terrain(
    cells: np.ndarray, at: int, offset: Any, velocity: Any, force: Any, root: Any, free: Any, constants: Constants,
    ground: Ground,
) -> Any:  # fmt: skip
    """`on_floor`, along and across the terrain's normal. Rounding leaves no voxel quite still, so slow ones stick."""
    row = cells.shape[1]
    x, y, z = load_three(cells, HOME * row + at, row)
    height, slope_x, slope_y = resting_height(ground, x + offset[0], y + offset[1])
    sunk = (muladd(load(cells, SIZE * row + at) - 1.0, 0.5, height - z) - offset[2]) * free
    if largest_of(sunk) <= 0:
        return velocity, force
    up = 1.0 / square_root(muladd(slope_x, slope_x, muladd(slope_y, slope_y, 1.0)))
    out = -slope_x * up, -slope_y * up, up
    normal = root * root * sunk * up * constants.floor_stiffness
    rising, pressing = _dot(velocity, out), _dot(force, out)
    sliding, pulling = _along(velocity, out, -rising), _along(force, out, -pressing)
    speed, friction = square_root(_dot(sliding, sliding)), normal * constants.kinetic_friction
    grip = normal * constants.static_friction
    lost = if_greater(sunk, 0.0, if_greater(speed, friction, friction / (speed + TINY), 1.0), 0.0)
    held = if_greater(grip * grip, _dot(pulling, pulling), if_greater(1.0, lost, 0.0, 1.0), 0.0)
    push = if_greater(sunk, 0.0, muladd(root * rising, constants.floor_damping * np.float32(-2), normal), 0.0)
    return _along(velocity, sliding, -lost), _along(_along(force, out, push), pulling, -held)


@inline
def resting_height(ground: Ground, x: Any, y: Any) -> Any:
    """Of a voxel's centre at places in a lattice, with its slopes along x and y. It takes scalars too."""
    heights = ground.heights
    count, width = heights.shape
    x, y = clamp((x + ground.x) * np.float32(FINENESS), 0, count - 1), (y + ground.y) * np.float32(FINENESS)
    y = clamp(y, 0, width - 1)
    row = clamp(nearest_integer(x - np.float32(0.5)), 0, count - 2)
    column = clamp(nearest_integer(y - np.float32(0.5)), 0, width - 2)
    place, x, y = muladd(row, width, column), x - row, y - column
    near, far = gather(heights, place, 0), gather(heights, place, width)
    near_rise, far_rise = gather(heights, place, 1) - near, gather(heights, place, width + 1) - far
    along_x, along_y = muladd(far_rise - near_rise, y, far - near), muladd(far_rise - near_rise, x, near_rise)
    height = muladd(along_x, x, muladd(near_rise, y, near)) - ground.z
    return height, along_x * np.float32(FINENESS), along_y * np.float32(FINENESS)


@inline
def in_fluid(cells: np.ndarray, at: int, strides: tuple[int, int, int], velocity: Any, force: Any, drag: Any) -> Any:
    """The force, after each bare face that advances has been pushed back. A face is bare if it has no link."""
    row = cells.shape[1]
    w, (x, y, z) = load(cells, TURN * row + at), load_three(cells, (TURN + 1) * row + at, row)
    size = load(cells, SIZE * row + at)
    for axis in range(3):
        out = _turned(w, x, y, z, axis)
        speed, links = _dot(velocity, out), (LINKS + axis * LINK_ROWS + LINK_ROOT) * row + at
        leading = if_greater(speed, 0.0, load(cells, links), load(cells, links - strides[axis]))
        push = size * size * drag * speed * if_greater(speed, 0.0, -speed, speed)
        force = _along(force, out, if_greater(leading, 0.0, 0.0, push))
    return force


@inline
def _turned(w: Any, x: Any, y: Any, z: Any, axis: int) -> Any:
    """Where a unit quaternion takes an axis."""
    if axis == 0:
        return muladd(muladd(y, y, z * z), -2.0, 1.0), muladd(x, y, w * z) * 2.0, muladd(x, z, -(w * y)) * 2.0
    if axis == 1:
        return muladd(x, y, -(w * z)) * 2.0, muladd(muladd(x, x, z * z), -2.0, 1.0), muladd(y, z, w * x) * 2.0
    return muladd(x, z, w * y) * 2.0, muladd(y, z, -(w * x)) * 2.0, muladd(muladd(x, x, y * y), -2.0, 1.0)


@inline
def _dot(a: Any, b: Any) -> Any:
    return muladd(a[0], b[0], muladd(a[1], b[1], a[2] * b[2]))


@inline
def _along(start: Any, way: Any, far: Any) -> Any:
    return muladd(way[0], far, start[0]), muladd(way[1], far, start[1]), muladd(way[2], far, start[2])
