"""Draws a maze: a grid of rooms, with doors that leave exactly one way between any two."""

import math

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.compiled.streams import next_below, next_uniform, scramble

# With these widths the robot cannot pass a door without marking the waypoint in it, nor reach the goal through a wall.
NARROWEST, WIDEST = 50.0, 60.0
MOST_WAYPOINTS = 7  # as in the hard maze, so that returns mean the same


def most_walls(side: int) -> int:
    return (side - 1) ** 2 + 4


@kernel
def carve(
    lanes: np.ndarray, streams: np.ndarray, side: int, poses: np.ndarray, walls: np.ndarray, wall_counts: np.ndarray,
    goals: np.ndarray, waypoints: np.ndarray, waypoint_counts: np.ndarray, scales: np.ndarray,
) -> None:  # fmt: skip
    """A maze of side × side rooms for each lane, from the number in its place in `streams`.

    The way has 2·side − 1 doors.
    """
    parents, depths, lines = np.empty(side * side, np.int64), np.empty(side * side, np.int64), np.zeros((2, side + 1))
    doors = 2 * side - 1
    for i, lane in enumerate(lanes):
        streams[i], start, goal = scramble(streams[i]), -1, -1
        while goal < 0:
            start = next_below(streams, i, side * side)
            _span(streams, i, side, start, parents, depths)
            goal = _room_beyond(streams, i, side, depths, doors)
        for axis in range(2):
            for line in range(side):
                lines[axis, line + 1] = lines[axis, line] + NARROWEST + (WIDEST - NARROWEST) * next_uniform(streams, i)
        poses[lane, 0], poses[lane, 1] = _middle(lines, side, start, start)
        poses[lane, 2] = math.tau * next_uniform(streams, i)
        goals[lane, 0], goals[lane, 1] = _middle(lines, side, goal, goal)
        scales[lane], wall_counts[lane] = (
            math.hypot(lines[0, side], lines[1, side]),
            _build(lines, parents, walls[lane]),
        )
        count, room = min(doors, MOST_WAYPOINTS), goal
        waypoint_counts[lane] = count
        for index in range(count - 1, -1, -1):
            while depths[room] > (index + 1) * doors // count:
                room = parents[room]
            waypoints[lane, index, 0], waypoints[lane, index, 1] = _middle(lines, side, room, parents[room])


@inline
def _span(streams: np.ndarray, i: int, side: int, start: int, parents: np.ndarray, depths: np.ndarray) -> None:
    """A random walk opens a door into each room that is new to it. All trees are equally likely (Aldous 1990)."""
    depths[:] = -1
    room, left = start, side * side - 1
    parents[room], depths[room] = -1, 0
    while left:
        way = next_below(streams, i, 4)
        column, row = room % side + (way == 0) - (way == 1), room // side + (way == 2) - (way == 3)
        if 0 <= column < side and 0 <= row < side:
            before, room = room, row * side + column
            if depths[room] < 0:
                parents[room], depths[room], left = before, depths[before] + 1, left - 1


@inline
def _room_beyond(streams: np.ndarray, i: int, side: int, depths: np.ndarray, doors: int) -> int:
    """Any that is so many doors from the start, or −1. No two rooms lie so far apart, so the way must turn back."""
    chosen, found = -1, 0
    for room in range(side * side):
        if depths[room] == doors:
            found += 1
            chosen = room if next_below(streams, i, found) == 0 else chosen
    return chosen


@inline
def _middle(lines: np.ndarray, side: int, room: int, other: int) -> tuple[float, float]:
    """Of a room, or of the door between two."""
    columns, rows = room % side + other % side, room // side + other // side
    x = (lines[0, (columns + 1) // 2] + lines[0, columns // 2 + 1]) / 2
    return x, (lines[1, (rows + 1) // 2] + lines[1, rows // 2 + 1]) / 2


@inline
def _build(lines: np.ndarray, parents: np.ndarray, walls: np.ndarray) -> int:
    """Fills in the walls, each as long as it can be, and says how many there are."""
    side, count = lines.shape[1] - 1, 0
    for axis in range(2):
        across, along = (1, side) if axis == 0 else (side, 1)  # from a room's number to its neighbour's
        for line in range(side + 1):
            first = 0
            for place in range(side + 1):
                room = line * across + place * along
                if place == side or (
                    0 < line < side and (parents[room] == room - across or parents[room - across] == room)
                ):
                    if place > first:
                        walls[count, axis] = walls[count, 2 + axis] = lines[axis, line]
                        walls[count, 1 - axis], walls[count, 3 - axis] = lines[1 - axis, first], lines[1 - axis, place]
                        count += 1
                    first = place + 1
    return count
