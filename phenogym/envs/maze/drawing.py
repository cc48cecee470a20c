"""Pictures of a maze, drawn with Pillow."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from phenogym.envs.maze.layout import Layout
from phenogym.envs.simulation import Backdrop

LONG_SIDE = 448  # pixels
OVERSAMPLING = 2
FLOOR, WALL, GOAL, START = (250, 249, 245), (45, 50, 62), (158, 219, 170), (200, 205, 214)
ROBOT, TRAIL, RAY = (36, 99, 196), (226, 98, 58), (176, 200, 235)
WAYPOINT, MARKED = (190, 190, 190), (240, 180, 40)


class MazePainter:
    def __init__(
        self, layout: Layout, radius: float, goal_radius: float, ray_angles: Sequence[float], ray_reach: float
    ) -> None:
        self._layout, self._radius, self._ray_angles, self._ray_reach = layout, radius, ray_angles, ray_reach
        self._walls = layout.wall_array()
        top_left, bottom_right = layout.bounds()
        span = bottom_right - top_left + 3 * radius
        self._scale = OVERSAMPLING * LONG_SIDE / span.max()
        # Video encoders want sides that are multiples of 16.
        size = np.ceil(span / span.max() * LONG_SIDE / 16).astype(int) * 16 * OVERSAMPLING
        self._origin = (top_left + bottom_right - size / self._scale) / 2
        self._empty = Image.new("RGB", tuple(size), FLOOR)
        pen = ImageDraw.Draw(self._empty)
        self._disc(pen, layout.goal, goal_radius * self._scale, GOAL)
        self._disc(pen, layout.start, radius * self._scale, START)
        for wall in self._walls:
            self._line(pen, wall.reshape(2, 2), WALL, 3)
            for end in wall.reshape(2, 2):
                self._disc(pen, end, 1.2 * OVERSAMPLING, WALL)

    def backdrop(self) -> Backdrop:
        (left, top), (right, bottom) = self._origin, self._origin + np.array(self._empty.size) / self._scale
        return Backdrop(np.array(self._empty.reduce(OVERSAMPLING)), (left, right, bottom, top))

    def frame(
        self, x: float, y: float, heading: float, trail: Sequence[Sequence[float]], marked: Sequence[bool]
    ) -> np.ndarray:
        image = self._empty.copy()
        pen = ImageDraw.Draw(image)
        for waypoint, passed in zip(self._layout.waypoints, marked, strict=False):
            self._disc(pen, waypoint, 5 * OVERSAMPLING, MARKED if passed else WAYPOINT)
        centre = np.array([x, y])
        for angle in self._ray_angles:
            direction = _direction(heading + angle)
            self._line(pen, [centre, centre + self._ray_length(centre, direction) * direction], RAY, 1)
        if len(trail) > 1:
            self._line(pen, trail, TRAIL, 2)
        self._disc(pen, centre, self._radius * self._scale, ROBOT)
        self._line(pen, [centre, centre + self._radius * _direction(heading)], FLOOR, 2)
        return np.array(image.reduce(OVERSAMPLING))

    def _ray_length(self, centre: np.ndarray, direction: np.ndarray) -> float:
        ends = self._walls.reshape(-1, 2, 2) - centre
        ahead, aside = ends @ direction, ends @ (-direction[1], direction[0])
        crossing = aside[:, 0] * aside[:, 1] < 0
        (a1, a2), (s1, s2) = ahead[crossing].T, aside[crossing].T
        distances = a1 + (a2 - a1) * s1 / (s1 - s2)
        return float(distances[distances > 0].min(initial=self._ray_reach))

    def _pixels(self, points: object) -> list[float]:
        return ((np.asarray(points) - self._origin) * self._scale).ravel().tolist()

    def _disc(self, pen: ImageDraw.ImageDraw, centre: object, pixels: float, colour: tuple[int, int, int]) -> None:
        x, y = self._pixels(centre)
        pen.ellipse((x - pixels, y - pixels, x + pixels, y + pixels), colour)

    def _line(self, pen: ImageDraw.ImageDraw, points: object, colour: tuple[int, int, int], width: int) -> None:
        pen.line(self._pixels(points), colour, width * OVERSAMPLING)


def _direction(angle: float) -> np.ndarray:
    return np.array([math.cos(angle), math.sin(angle)])
