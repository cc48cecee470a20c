"""What each voxel of a body feels."""

import math

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.compiled.maths import clamp
from phenogym.envs.softbot import cells as rows
from phenogym.envs.softbot.cells import HOME, LINK_ROOT, LINK_ROWS, LINKS, OFFSET, SIZE, TURN
from phenogym.envs.softbot.collisions import gap
from phenogym.envs.softbot.contact import resting_height
from phenogym.envs.softbot.muscles import SENSOR_LIMIT, STEPS_PER_CYCLE, STRAIN_GAIN, seen_from
from phenogym.envs.softbot.terrain import Ground

PRESENT, IS_MUSCLE, LEVEL, STRAIN, VELOCITY, TOUCH, AHEAD, GOAL, BEAT, SENSES = 0, 1, 2, 3, 4, 7, 8, 9, 12, 14
NEAR = 0.05  # voxels that still count as touching
LOOK_AHEAD = 2.0  # voxels
SPEED_UNIT = 4.0  # voxels a cycle


@kernel
def feel(
    cells: np.ndarray, columns: np.ndarray, places: np.ndarray, signs: np.ndarray, pairs: np.ndarray, touch: float,
    ground: Ground, has_floor: bool, goal: np.ndarray, levels: np.ndarray, speed_gain: float, step: int,
    observation: np.ndarray,
) -> tuple[float, bool]:  # fmt: skip
    """Fill in `observation` (places, `SENSES`). Returns how far the goal is, and whether a load is on the ground.

    `places` has each voxel's row there, or −1 if it is of a load. `goal` is in the lattice's frame, and on land it has
    no height. Its distance is from the body or the load, whichever is farther, so throwing the load gains nothing.
    """
    (way, distance), is_dropped = _way_from(cells, columns, places >= 0, goal, has_floor), False
    if places.min() < 0:
        distance = max(distance, _way_from(cells, columns, places < 0, goal, has_floor)[1])

    pressed = np.zeros(cells.shape[1], np.bool_)
    for a, b in pairs:
        square = gap(cells, 0, a, b) ** 2 + gap(cells, 1, a, b) ** 2 + gap(cells, 2, a, b) ** 2
        if square < (touch * (cells[SIZE, a] + cells[SIZE, b]) + NEAR) ** 2:
            pressed[a] = pressed[b] = True
    beat = math.tau * (step + 1) / STEPS_PER_CYCLE
    sine, cosine = math.sin(beat), math.cos(beat)
    for voxel, column in enumerate(columns):
        x, y = cells[HOME, column] + cells[OFFSET, column], cells[HOME + 1, column] + cells[OFFSET + 1, column]
        z = cells[HOME + 2, column] + cells[OFFSET + 2, column]
        is_down = has_floor and z - _resting(ground, x, y) < (cells[SIZE, column] - 1) / 2 + NEAR
        if places[voxel] < 0:
            is_dropped |= is_down
            continue
        own = observation[places[voxel]]
        own[PRESENT], own[IS_MUSCLE], own[LEVEL] = 1, abs(signs[voxel]), levels[places[voxel]] * abs(signs[voxel])
        own[STRAIN], own[TOUCH] = STRAIN_GAIN * _strain(cells, column), is_down or pressed[column]
        ahead = _resting(ground, x + LOOK_AHEAD * way[0], y + LOOK_AHEAD * way[1])
        own[AHEAD] = (ahead - z) / LOOK_AHEAD if has_floor else 0.0
        turn = cells[TURN, column], cells[TURN + 1, column], cells[TURN + 2, column], cells[TURN + 3, column]
        vx, vy, vz = cells[rows.VELOCITY, column], cells[rows.VELOCITY + 1, column], cells[rows.VELOCITY + 2, column]
        velocity, toward = seen_from(turn, vx, vy, vz), seen_from(turn, way[0], way[1], way[2])
        for axis in range(3):
            own[VELOCITY + axis], own[GOAL + axis] = velocity[axis] * speed_gain / SPEED_UNIT, toward[axis]
        own[BEAT], own[BEAT + 1] = signs[voxel] * sine, signs[voxel] * cosine
        for sense in range(SENSES):
            own[sense] = clamp(own[sense], -SENSOR_LIMIT, SENSOR_LIMIT)
    return distance, is_dropped


@kernel
def _way_from(
    cells: np.ndarray, columns: np.ndarray, chosen: np.ndarray, goal: np.ndarray, is_level: bool
) -> tuple[np.ndarray, float]:
    """The direction and the distance to the goal from the centre of the `chosen` voxels."""
    way, count = goal.copy(), np.count_nonzero(chosen)
    for column in columns[chosen]:
        for axis in range(3):
            way[axis] -= (cells[HOME + axis, column] + cells[OFFSET + axis, column]) / count
    way[2] *= not is_level
    distance = math.sqrt(way[0] ** 2 + way[1] ** 2 + way[2] ** 2)
    return way / max(distance, 1.0), distance


@inline
def _resting(ground: Ground, x: float, y: float) -> float:
    return resting_height(ground, np.float32(x), np.float32(y))[0] if len(ground.heights) else 0.5


@inline
def _strain(cells: np.ndarray, column: int) -> float:
    """The mean stretch of its links to the next voxels along x, y and z."""
    total, count = 0.0, 0
    for link in range(LINKS, rows.ROWS, LINK_ROWS):
        if cells[link + LINK_ROOT, column] > 0:
            total, count = total + cells[link + rows.STRAINS, column], count + 1
    return total / max(count, 1)
