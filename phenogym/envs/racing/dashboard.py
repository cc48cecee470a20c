"""The dashboard along the bottom of the picture: score, speed, wheel spin, steering and yaw."""

import math

import numpy as np

from phenogym.compiled import inline
from phenogym.envs.racing.car import ANGLE, HULL, SPIN, TURN, VX, VY
from phenogym.envs.racing.raster import fill_box

WINDOW_WIDTH, WINDOW_HEIGHT = 1000.0, 800.0
TOP = 700.0
BLACK, WHITE, GREEN, RED = (0.0, 0.0, 0.0), (255.0, 255.0, 255.0), (0.0, 255.0, 0.0), (255.0, 0.0, 0.0)
FRONT_BLUE, REAR_BLUE = (0.0, 0.0, 255.0), (51.0, 0.0, 255.0)

# The score has seven-segment figures, in the place and of about the weight of CarRacing-v3's type.
SCORE_X, SCORE_TOP, DIGIT_ADVANCE, MINUS_ADVANCE = 60.0, 733.0, 23.0, 14.0
SEGMENTS = (  # left, top, right, bottom
    (3.0, 0.0, 20.0, 5.0), (16.0, 3.0, 21.0, 15.0), (16.0, 15.0, 21.0, 28.0), (3.0, 26.0, 20.0, 31.0),
    (2.0, 15.0, 7.0, 28.0), (2.0, 3.0, 7.0, 15.0), (4.0, 13.0, 19.0, 18.0),
)  # fmt: skip
LIT = (0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F)  # a bit for each segment of each figure


@inline
def draw_dashboard(canvas: np.ndarray, across: float, down: float, car: np.ndarray, score: float) -> None:
    """`across` and `down` are the picture's pixels for each of the window's."""
    scale = (across, down)
    fill_box(canvas, 0.0, TOP * down, float(canvas.shape[2]), WINDOW_HEIGHT * down, BLACK)
    _gauge(canvas, scale, 125.0, 780.0, 25.0, -0.4 * math.hypot(car[HULL, VX], car[HULL, VY]), WHITE)
    for wheel in range(4):
        _gauge(
            canvas,
            scale,
            175.0 + 25 * wheel,
            780.0,
            25.0,
            -0.2 * car[wheel, SPIN],
            FRONT_BLUE if wheel < 2 else REAR_BLUE,
        )
    _gauge(canvas, scale, 500.0, 720.0, -250 * (car[0, ANGLE] - car[HULL, ANGLE]), 40.0, GREEN)
    _gauge(canvas, scale, 750.0, 720.0, -20 * car[HULL, TURN], 40.0, RED)

    value, figures = round(abs(score)), 3 if score < 0 else 4
    figures += value >= 10**figures
    left = SCORE_X - (figures * DIGIT_ADVANCE - (score < 0) * MINUS_ADVANCE) / 2
    if score < 0:
        _box(canvas, scale, left - 13, SCORE_TOP + 16, left - 2, SCORE_TOP + 22, WHITE)
    for place in range(figures):
        lit, x = LIT[value // 10 ** (figures - 1 - place) % 10], left + place * DIGIT_ADVANCE
        for segment, (x1, y1, x2, y2) in enumerate(SEGMENTS):
            if lit >> segment & 1:
                _box(canvas, scale, x + x1, SCORE_TOP + y1, x + x2, SCORE_TOP + y2, WHITE)


@inline
def _gauge(canvas: np.ndarray, scale: tuple, x: float, y: float, width: float, height: float, colour: tuple) -> None:
    """A bar from a corner. It covers whole window pixels, both ends included, as pygame's polygons do."""
    if min(abs(width), abs(height)) > 2e-5:
        x2, y2 = np.floor(x + width), np.floor(y + height)
        _box(canvas, scale, min(x, x2), min(y, y2), max(x, x2) + 1, max(y, y2) + 1, colour)


@inline
def _box(canvas: np.ndarray, scale: tuple, left: float, top: float, right: float, bottom: float, colour: tuple) -> None:
    fill_box(canvas, left * scale[0], top * scale[1], right * scale[0], bottom * scale[1], colour)
