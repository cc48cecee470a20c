"""Tracks, made from the same random draws as CarRacing-v3's, and the quadrilaterals that they are paved with."""

import math
from typing import NamedTuple

import numpy as np

from phenogym.compiled import kernel

CHECKPOINTS = 12
RADII = (50.0, 150.0)
START_RADIUS = 225.0
STRIDE = 3.5  # between points
MOST_TURN = 0.31  # radians between points
MOST_POINTS = 2_500
LAPS = 5
HALF_WIDTH = 40 / 6
KERB_WIDTH = 8 / 6
KERB_TURN = 0.2 * MOST_TURN
KERB_RUN = 4  # tiles


class Track(NamedTuple):
    points: np.ndarray  # (tiles, 3): heading, x, y
    tiles: np.ndarray  # (tiles, 4, 2): corners in order. Tile i joins point i to the one before.
    kerbs: np.ndarray  # (kerbs, 4, 2)
    kerb_tiles: np.ndarray  # the tile beside each kerb


def make_track(rng: np.random.Generator) -> Track:
    path = np.empty((MOST_POINTS, 4))
    while True:
        draws = rng.uniform((0, RADII[0]), (math.tau / CHECKPOINTS, RADII[1]), (CHECKPOINTS, 2))
        draws[[0, -1]] = (0, START_RADIUS)
        angles = math.tau * np.arange(CHECKPOINTS) / CHECKPOINTS + draws[:, 0]
        points = _last_lap(path[: _wander(angles, draws[:, 1].copy(), path)])
        if points is not None:
            return _pave(points)


@kernel
def _wander(angles: np.ndarray, radii: np.ndarray, path: np.ndarray) -> int:
    """Steer from checkpoint to checkpoint. Fills `path` with polar angle, heading, x and y, and returns its length."""
    x, y, heading = START_RADIUS, 0.0, 0.0
    target = laps = 0
    below_axis = False
    for step in range(len(path)):
        polar = math.atan2(y, x)
        if below_axis and polar > 0:
            laps, below_axis = laps + 1, False
        if polar < 0:
            polar, below_axis = polar + math.tau, True
        while polar > angles[target]:
            target = (target + 1) % CHECKPOINTS
            if target == 0:
                polar -= math.tau
        cos, sin = math.cos(heading), math.sin(heading)
        to_x, to_y = radii[target] * math.cos(angles[target]) - x, radii[target] * math.sin(angles[target]) - y
        aside = 6 * (cos * to_x + sin * to_y)
        while abs(heading - polar) > 1.5 * math.pi:
            heading -= math.copysign(math.tau, heading - polar)
        before = heading
        if abs(aside) > 0.3:
            heading -= math.copysign(min(MOST_TURN, abs(0.001 * aside)), aside)
        x, y = x - sin * STRIDE, y + cos * STRIDE
        path[step, 0], path[step, 1], path[step, 2], path[step, 3] = polar, 0.5 * before + 0.5 * heading, x, y
        if laps == LAPS:
            return step + 1
    return len(path)


def _last_lap(path: np.ndarray) -> np.ndarray | None:
    """The last whole lap, unless its ends fail to meet."""
    past_start = path[:, 0] > -math.pi / CHECKPOINTS
    crossings = 1 + np.flatnonzero(past_start[1:] & ~past_start[:-1])
    if len(crossings) < 2:
        return None
    points = path[crossings[-2] : crossings[-1] - 1, 1:].copy()
    heading, (gap_x, gap_y) = points[0, 0], points[0, 1:] - points[-1, 1:]
    return points if math.hypot(math.cos(heading) * gap_x, math.sin(heading) * gap_y) <= STRIDE else None


def _pave(points: np.ndarray) -> Track:
    headings, centres = points[:, 0], points[:, 1:]
    across = np.stack([np.cos(headings), np.sin(headings)], axis=1)

    def strip(near: np.ndarray | float, far: np.ndarray | float) -> np.ndarray:
        last_centres, last_across = np.roll(centres, 1, axis=0), np.roll(across, 1, axis=0)
        corners = [centres + near * across, centres + far * across]
        return np.stack([*corners, last_centres + far * last_across, last_centres + near * last_across], axis=1)

    turns = headings - np.roll(headings, 1)
    sharp = np.sign(turns) * (np.abs(turns) > KERB_TURN)
    ends_run = np.abs(sum(np.roll(sharp, back) for back in range(KERB_RUN))) == KERB_RUN
    # CarRacing-v3 spreads kerbs backward in place, so those that wrap round to the last tiles spread once more.
    kerbed = ends_run.copy()
    for tile in np.union1d(np.flatnonzero(ends_run), np.arange(len(points) - KERB_RUN + 1, len(points))):
        kerbed[np.arange(tile - KERB_RUN + 1, tile)] |= kerbed[tile]
    outward = -np.sign(turns)[:, None]
    kerbs = strip(outward * HALF_WIDTH, outward * (HALF_WIDTH + KERB_WIDTH))
    return Track(points, strip(-HALF_WIDTH, HALF_WIDTH), kerbs[kerbed], np.flatnonzero(kerbed))
