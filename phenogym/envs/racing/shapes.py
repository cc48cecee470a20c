"""The car's outline as convex quadrilaterals, and their overlap with tiles."""

import math

import numpy as np

from phenogym.compiled import inline
from phenogym.envs.racing.car import ANGLE, HULL, WHEEL_HALF_WIDTH, WHEEL_RADIUS, X, Y, origin

# Trapezoids, mirrored about the car's axis: the half-width and y of the front edge, then those of the back edge.
HULL_PARTS = (
    (1.2, 2.6, 1.2, 2.2),
    (0.3, 2.4, 0.4, 0.4),
    (0.5, 0.4, 1.0, -0.2),
    (1.0, -0.2, 1.0, -0.8),
    (1.0, -0.8, 0.4, -1.8),
    (1.0, -1.8, 1.0, -2.4),
)
PARTS = 4 + len(HULL_PARTS)  # the wheels come first
SKIN = 0.02  # Box2D pads each of two polygons by 0.01


@inline
def trapezoid(shape: tuple, x: float, y: float, cos: float, sin: float, corners: np.ndarray) -> None:
    """Set `corners` (4, 2) to a shape like those of `HULL_PARTS`, turned and then moved to (x, y)."""
    front, front_y, back, back_y = shape
    for index, (u, v) in enumerate(((-front, front_y), (front, front_y), (back, back_y), (-back, back_y))):
        corners[index, 0], corners[index, 1] = x + cos * u - sin * v, y + sin * u + cos * v


@inline
def outline(car: np.ndarray, parts: np.ndarray) -> None:
    """Set `parts` (PARTS, 4, 2)."""
    tyre = (WHEEL_HALF_WIDTH, WHEEL_RADIUS, WHEEL_HALF_WIDTH, -WHEEL_RADIUS)
    for wheel in range(4):
        angle = car[wheel, ANGLE]
        trapezoid(tyre, car[wheel, X], car[wheel, Y], math.cos(angle), math.sin(angle), parts[wheel])
    (x, y), cos, sin = origin(car), math.cos(car[HULL, ANGLE]), math.sin(car[HULL, ANGLE])
    for index, shape in enumerate(HULL_PARTS):
        trapezoid(shape, x, y, cos, sin, parts[4 + index])


@inline
def overlap(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether the convex hulls of two sets of four corners touch. The tile that closes a lap can be twisted."""
    return not (_separates(a, b) or _separates(b, a))


@inline
def _separates(a: np.ndarray, b: np.ndarray) -> bool:
    for first, second in ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3)):
        normal_x, normal_y = a[first, 1] - a[second, 1], a[second, 0] - a[first, 0]
        low_a, high_a, low_b, high_b = np.inf, -np.inf, np.inf, -np.inf
        for corner in range(4):
            own, other = (
                normal_x * a[corner, 0] + normal_y * a[corner, 1],
                normal_x * b[corner, 0] + normal_y * b[corner, 1],
            )
            low_a, high_a, low_b, high_b = min(low_a, own), max(high_a, own), min(low_b, other), max(high_b, other)
        gap = max(low_b - high_a, low_a - high_b)
        if gap > 0 and gap * gap > SKIN**2 * (normal_x**2 + normal_y**2):
            return True
    return False
