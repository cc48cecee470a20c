"""Pictures of the field. Items are grey until the first taste, and then green for food or purple for poison."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from phenogym.envs.foraging.field import REACH, SIDE

PIXELS, OVERSAMPLING = 384, 2
SCALE = PIXELS * OVERSAMPLING / (SIDE + 2 * REACH)
FLOOR, FENCE, ROBOT, TRAIL, VIEW = (250, 249, 245), (45, 50, 62), (36, 99, 196), (226, 98, 58), (176, 200, 235)
UNKNOWN, FOOD, POISON = (150, 155, 165), (46, 154, 91), (142, 60, 170)


def frame(state: np.ndarray, trail: Sequence[tuple[float, float]]) -> np.ndarray:
    image = Image.new("RGB", (PIXELS * OVERSAMPLING,) * 2, FLOOR)
    pen = ImageDraw.Draw(image)
    pen.rectangle(_pixels([-REACH * 0.8] * 2 + [SIDE + REACH * 0.8] * 2), outline=FENCE, width=2 * OVERSAMPLING)
    colour = UNKNOWN if not state["eaten"] else POISON if state["poison"] else FOOD
    shape = pen.rectangle if state["type"] else pen.ellipse
    for index, item in enumerate(state["items"]):
        shape(_pixels([item - 4, item + 4]), None if index < state["eaten"] else colour, colour, OVERSAMPLING)
    if len(trail) > 1:
        pen.line(_pixels(trail), TRAIL, 2 * OVERSAMPLING)
    centre = np.array([state["x"], state["y"]])
    for edge in np.linspace(-math.pi / 2, math.pi / 2, 6) + state["heading"]:
        pen.line(_pixels([centre, centre + 20 * np.array([math.cos(edge), math.sin(edge)])]), VIEW, OVERSAMPLING)
    pen.ellipse(_pixels([centre - 6, centre + 6]), colour if state["taste"] else ROBOT)
    return np.array(image.reduce(OVERSAMPLING))


def _pixels(points: object) -> list[float]:
    return ((np.asarray(points) + REACH) * SCALE).ravel().tolist()
