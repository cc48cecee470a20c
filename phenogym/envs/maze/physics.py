"""What the two robots share: sliding a disc among walls, rangefinders and the goal radar.

Lanes that are playing are gathered into the rows of a scratch array, so that the loops over walls have lanes
innermost and no branches, and vectorise. `walls` is (walls, 4) where the lanes share a maze. Where each has its own it
is (walls, 4, lanes), in the order of the scratch array.
"""

import math

import numpy as np

from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.streams import next_normal

# Columns of the state array, which has a row for each lane. Turn rate and speed are for robots with momentum.
X, Y, HEADING, TURN_RATE, SPEED, FITNESS = range(6)
STATE_COLUMNS = 6
# Rows of the scratch array, which has a column for each lane that is playing.
NEW_X, NEW_Y, COS, SIN, RAY_X, RAY_Y, NEAREST = range(7)
SCRATCH_ROWS = 7
RADAR_SLICES = 4


@inline
def unit_interval(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)


@inline
def _squared_gap(x: float, y: float, x1: float, y1: float, along_x: float, along_y: float, inverse: float) -> float:
    """From a point to a wall. `inverse` is 1 over the wall's squared length."""
    share = unit_interval(((x - x1) * along_x + (y - y1) * along_y) * inverse)
    gap_x, gap_y = x - x1 - share * along_x, y - y1 - share * along_y
    return gap_x * gap_x + gap_y * gap_y


@inline
def _nearer(
    nearest: float, to_x: float, to_y: float, ray_x: float, ray_y: float, along_x: float, along_y: float
) -> float:
    """The distance at which a ray meets the wall that begins at (to_x, to_y) from its origin, if below `nearest`."""
    inverse = 1.0 / (ray_x * along_y - ray_y * along_x)  # a parallel ray divides by zero, and fails the comparisons
    distance, share = (to_x * along_y - to_y * along_x) * inverse, (to_x * ray_y - to_y * ray_x) * inverse
    hit = (distance >= 0.0) & (share >= 0.0) & (share <= 1.0) & (distance < nearest)
    return distance if hit else nearest


@inline
def move(lanes: np.ndarray, state: np.ndarray, scratch: np.ndarray, walls: np.ndarray, radius: float) -> None:
    """Go to (NEW_X, NEW_Y), unless the robot would touch a wall there. Leaves the outcome in those rows too."""
    count = len(lanes)
    x, y, nearest = scratch[NEW_X], scratch[NEW_Y], scratch[NEAREST]
    for i in range(count):
        nearest[i] = np.inf
    for wall in range(len(walls)):
        if walls.ndim == 2:
            x1, y1 = walls[wall, 0], walls[wall, 1]
            along_x, along_y = walls[wall, 2] - x1, walls[wall, 3] - y1
            inverse = 1.0 / max(along_x * along_x + along_y * along_y, 1e-12)
            for i in range(count):
                nearest[i] = min(nearest[i], _squared_gap(x[i], y[i], x1, y1, along_x, along_y, inverse))
        else:
            for i in range(count):
                x1, y1 = walls[wall, 0, i], walls[wall, 1, i]
                along_x, along_y = walls[wall, 2, i] - x1, walls[wall, 3, i] - y1
                inverse = 1.0 / max(along_x * along_x + along_y * along_y, 1e-12)
                nearest[i] = min(nearest[i], _squared_gap(x[i], y[i], x1, y1, along_x, along_y, inverse))
    for i in range(count):
        lane = lanes[i]
        if nearest[i] >= radius * radius:
            state[lane, X], state[lane, Y] = x[i], y[i]
        x[i], y[i] = state[lane, X], state[lane, Y]


@inline
def cast_ray(count: int, scratch: np.ndarray, walls: np.ndarray, angle: float) -> None:
    """Set NEAREST to the distance from each robot's centre to the first wall at `angle` from its heading."""
    x, y, cos, sin = scratch[NEW_X], scratch[NEW_Y], scratch[COS], scratch[SIN]
    ray_x, ray_y, nearest = scratch[RAY_X], scratch[RAY_Y], scratch[NEAREST]
    cos_angle, sin_angle = math.cos(angle), math.sin(angle)
    for i in range(count):
        ray_x[i] = cos[i] * cos_angle - sin[i] * sin_angle
        ray_y[i] = sin[i] * cos_angle + cos[i] * sin_angle
        nearest[i] = np.inf
    for wall in range(len(walls)):
        if walls.ndim == 2:
            x1, y1 = walls[wall, 0], walls[wall, 1]
            along_x, along_y = walls[wall, 2] - x1, walls[wall, 3] - y1
            for i in range(count):
                nearest[i] = _nearer(nearest[i], x1 - x[i], y1 - y[i], ray_x[i], ray_y[i], along_x, along_y)
        else:
            for i in range(count):
                x1, y1 = walls[wall, 0, i], walls[wall, 1, i]
                along_x, along_y = walls[wall, 2, i] - x1, walls[wall, 3, i] - y1
                nearest[i] = _nearer(nearest[i], x1 - x[i], y1 - y[i], ray_x[i], ray_y[i], along_x, along_y)


@inline
def in_sight(scratch: np.ndarray, walls: np.ndarray, i: int, x: float, y: float) -> bool:
    """Whether no wall lies between a point and the robot in column `i`. The point may be on one."""
    own_x, own_y, nearest = scratch[NEW_X, i], scratch[NEW_Y, i], 1.0
    for wall in range(len(walls)):
        if walls.ndim == 2:
            x1, y1, x2, y2 = walls[wall, 0], walls[wall, 1], walls[wall, 2], walls[wall, 3]
        else:
            x1, y1, x2, y2 = walls[wall, 0, i], walls[wall, 1, i], walls[wall, 2, i], walls[wall, 3, i]
        nearest = _nearer(nearest, x1 - own_x, y1 - own_y, x - own_x, y - own_y, x2 - x1, y2 - y1)
    return nearest > 1.0 - 1e-9


@inline
def sense_goal(lanes: np.ndarray, scratch: np.ndarray, goals: np.ndarray, observations: np.ndarray) -> None:
    """Light the one of the last four observations (front, right, rear, left) whose slice holds the lane's goal."""
    first = observations.shape[1] - RADAR_SLICES
    for i, lane in enumerate(lanes):
        to_x, to_y = goals[lane, 0] - scratch[NEW_X, i], goals[lane, 1] - scratch[NEW_Y, i]
        ahead = to_x * scratch[COS, i] + to_y * scratch[SIN, i]
        right = to_y * scratch[COS, i] - to_x * scratch[SIN, i]
        lengthwise = abs(ahead) >= abs(right)
        observations[lane, first] = lengthwise & (ahead >= 0)
        observations[lane, first + 1] = (not lengthwise) & (right > 0)
        observations[lane, first + 2] = lengthwise & (ahead < 0)
        observations[lane, first + 3] = (not lengthwise) & (right < 0)


@lean_kernel
def add_noise(lanes: np.ndarray, observations: np.ndarray, rays: int, deviation: float, streams: np.ndarray) -> None:
    for lane in lanes:
        for ray in range(rays):
            observations[lane, ray] = unit_interval(observations[lane, ray] + deviation * next_normal(streams, lane))


@inline
def distance_to(state: np.ndarray, lane: int, x: float, y: float) -> float:
    return math.sqrt((state[lane, X] - x) ** 2 + (state[lane, Y] - y) ** 2)


@inline
def pay(state: np.ndarray, lane: int, fitness: float) -> float:
    """The reward that brings a lane's return to `fitness`.

    Fitness is rounded to a multiple of 2⁻³⁰, so that rewards add up without error: a solved maze scores 10.0.
    """
    fitness = np.floor(fitness * 2.0**30 + 0.5) / 2.0**30
    reward = fitness - state[lane, FITNESS]
    state[lane, FITNESS] = fitness
    return reward
