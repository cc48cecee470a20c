"""The time step: one sweep up the cells, a few blocks of one vector each at a time.

A block's beams reach only higher cells, which have not moved yet, and all beams that reach it are already done. So
each block moves as soon as its own beams are known, while they are still in the cache.
"""

from typing import Any

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.compiled.simd import REGISTER, if_greater, largest_of, muladd, store, zeros_like
from phenogym.compiled.simd import load_register as load
from phenogym.envs.softbot.beams import SCRATCH, apply_loads, find_loads, measure_angles, measure_chord
from phenogym.envs.softbot.cells import (
    BASE_SIZE,
    FORCE,
    FREE,
    LEAD,
    LINK_ROWS,
    LINKS,
    LISTED,
    LOAD,
    MOMENT,
    OFFSET,
    REACTION,
    ROOT,
    SIZE,
    SPIN,
    SWING,
    TURN,
    VELOCITY,
    Constants,
    load_three,
    store_three,
)
from phenogym.envs.softbot.collisions import SLACK, Surface, carried_over, list_pairs, repel
from phenogym.envs.softbot.contact import in_fluid, on_floor, on_terrain
from phenogym.envs.softbot.terrain import Ground

START = 3  # a row of `blocks` holds whether it has beams along each axis, and then its first cell
GROUP = 12  # blocks
RUNAWAY = SLACK + 1  # a voxel that crosses a whole voxel in one step has diverged; sound takes seven steps
INERTIA = 1 / 6


@kernel
def advance(
    cells: np.ndarray, blocks: np.ndarray, strides: tuple[int, int, int], constants: Constants, ground: Ground,
    surface: Surface, pairs: np.ndarray, slips: np.ndarray, waves: np.ndarray, leads: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, bool]:  # fmt: skip
    """Take a step for each of `waves`. Returns the pairs that may now collide, their slips, and whether it diverged."""
    spare = np.empty(GROUP * SCRATCH + REGISTER, np.float32)
    scratch = spare[-np.int64(spare.ctypes.data) // 4 % REGISTER :]  # aligned
    for step in range(len(waves)):
        repel(cells, pairs, slips, constants)
        moved = _sweep(cells, blocks, strides, constants, ground, waves[step], leads[step], scratch)
        if moved > RUNAWAY**2:
            return pairs, slips, True
        if moved > SLACK**2:
            before, pairs = pairs, list_pairs(cells, surface, constants.reach)
            if constants.voxel_friction > 0:
                slips = carried_over(slips, before, pairs)
    return pairs, slips, False


@inline
def _sweep(
    cells: np.ndarray,
    blocks: np.ndarray,
    strides: tuple[int, int, int],
    constants: Constants,
    ground: Ground,
    wave: np.float32,
    lead: np.float32,
    scratch: np.ndarray,
) -> Any:
    """Returns the square of the furthest that a voxel has gone since pairs were listed."""
    row, zero = cells.shape[1], zeros_like(load(cells, 0))
    moved = zero
    for first in range(0, len(blocks), GROUP):
        group = range(min(GROUP, len(blocks) - first))
        for axis in range(3):
            stride = strides[axis]
            for block in group:
                if blocks[first + block, axis]:
                    cell = blocks[first + block, START]
                    measure_chord(cells, cell, cell + stride, axis, scratch, block * SCRATCH)
            for block in group:
                if blocks[first + block, axis]:
                    cell = blocks[first + block, START]
                    measure_angles(cells, cell, cell + stride, axis, scratch, block * SCRATCH)
            for block in group:
                if blocks[first + block, axis]:
                    find_loads(cells, blocks[first + block, START], axis, constants, scratch, block * SCRATCH)
                    apply_loads(cells, blocks[first + block, START], axis, scratch, block * SCRATCH)
        for block in group:
            cell = blocks[first + block, START]
            force, moment = _get(cells, FORCE, cell), _get(cells, MOMENT, cell)
            for axis in range(3):
                reaction = LINKS + axis * LINK_ROWS + REACTION
                force = _sum(force, _get(cells, reaction, cell - strides[axis]))
                moment = _sum(moment, _get(cells, reaction + 3, cell - strides[axis]))
            root, free = load(cells, ROOT * row + cell), load(cells, FREE * row + cell)
            gone = _move(cells, cell, strides, force, root, free, constants, ground)
            moved = if_greater(gone, moved, gone, moved)
            _put(cells, FORCE, cell, _get(cells, LOAD, cell))
            _turn(cells, cell, moment, root, free, constants)
            _put(cells, MOMENT, cell, (zero, zero, zero))
            size = muladd(load(cells, SWING * row + cell), wave, load(cells, BASE_SIZE * row + cell))
            if lead:
                size = muladd(load(cells, LEAD * row + cell), lead, size)
            store(cells, SIZE * row + cell, if_greater(size, constants.largest_size, constants.largest_size, size))
    return largest_of(moved)


@inline
def _move(
    cells: np.ndarray, at: int, strides: tuple[int, int, int], force: Any, root: Any, free: Any, constants: Constants,
    ground: Ground,
) -> Any:  # fmt: skip
    velocity, offset = _get(cells, VELOCITY, at), _get(cells, OFFSET, at)
    (vx, vy, vz), drag = velocity, root * (constants.drag * np.float32(-2))
    force = muladd(drag, vx, force[0]), muladd(drag, vy, force[1]), muladd(drag, vz, force[2] - constants.gravity)
    if constants.fluid_drag > 0:
        force = in_fluid(cells, at, strides, velocity, force, constants.fluid_drag)
    if len(ground.heights):
        velocity, force = on_terrain(cells, at, offset, velocity, force, root, free, constants, ground)
    elif constants.floor_stiffness > 0:
        velocity, force = on_floor(cells, at, offset, velocity, force, root, free, constants)
    velocity = (velocity[0] + force[0]) * free, (velocity[1] + force[1]) * free, (velocity[2] + force[2]) * free
    offset, listed = _sum(offset, velocity), _get(cells, LISTED, at)
    _put(cells, VELOCITY, at, velocity)
    _put(cells, OFFSET, at, offset)
    x, y, z = offset[0] - listed[0], offset[1] - listed[1], offset[2] - listed[2]
    return muladd(x, x, muladd(y, y, z * z))


@inline
def _turn(cells: np.ndarray, at: int, moment: Any, root: Any, free: Any, constants: Constants) -> None:
    kept = muladd(root, constants.drag * np.float32(-20 / INERTIA**0.5), 1.0) * free
    spin_x, spin_y, spin_z = _get(cells, SPIN, at)
    spin_x = muladd(moment[0], 1 / INERTIA, spin_x) * kept
    spin_y = muladd(moment[1], 1 / INERTIA, spin_y) * kept
    spin_z = muladd(moment[2], 1 / INERTIA, spin_z) * kept
    _put(cells, SPIN, at, (spin_x, spin_y, spin_z))
    w, (x, y, z) = load(cells, TURN * cells.shape[1] + at), _get(cells, TURN + 1, at)
    w, x, y, z = (  # the quaternion, plus half the spin times the quaternion
        muladd(muladd(spin_x, x, muladd(spin_y, y, spin_z * z)), -0.5, w),
        muladd(muladd(spin_x, w, muladd(spin_y, z, -(spin_z * y))), 0.5, x),
        muladd(muladd(spin_y, w, muladd(spin_z, x, -(spin_x * z))), 0.5, y),
        muladd(muladd(spin_z, w, muladd(spin_x, y, -(spin_y * x))), 0.5, z),
    )
    # A step turns a voxel so little that one round of Newton's method restores the norm.
    scale = muladd(muladd(w, w, muladd(x, x, muladd(y, y, z * z))), -0.5, 1.5)
    store(cells, TURN * cells.shape[1] + at, w * scale)
    _put(cells, TURN + 1, at, (x * scale, y * scale, z * scale))


@inline
def _get(cells: np.ndarray, first: int, at: int) -> Any:
    return load_three(cells, first * cells.shape[1] + at, cells.shape[1])


@inline
def _put(cells: np.ndarray, first: int, at: int, values: Any) -> None:
    store_three(cells, first * cells.shape[1] + at, cells.shape[1], values)


@inline
def _sum(a: Any, b: Any) -> Any:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]
