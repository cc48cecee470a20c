"""The cart on its track, above a bar for each input in the order that the policy gets them."""

import numpy as np
from PIL import Image, ImageDraw

from phenogym.envs.swingup.cart import COSINE, LENGTH, POSITION, SINE, TRACK

WIDTH, HEIGHT, RAIL, BARS = 480, 224, 80, 185  # pixels; the last two from the top
SCALE, TALLEST = 80, 30  # pixels to a metre; and of a bar
SMOOTHING = 2
WALL, DIM, CART, POLE = "#f4f2ec", "#cfccc4", "#2463c4", "#e2623a"


def frame(state: np.ndarray, observation: np.ndarray) -> np.ndarray:
    image = Image.new("RGB", (SMOOTHING * WIDTH, SMOOTHING * HEIGHT), WALL)
    pen = ImageDraw.Draw(image)

    def line(x: float, y: float, right: float, down: float, colour: str, width: int) -> None:
        pen.line([SMOOTHING * float(value) for value in (x, y, x + right, y + down)], colour, SMOOTHING * width)

    middle, x = WIDTH / 2, WIDTH / 2 + SCALE * state[POSITION]
    line(middle - SCALE * TRACK, RAIL, 2 * SCALE * TRACK, 0, DIM, 3)
    for side in (-1, 0, 1):
        line(middle + side * SCALE * TRACK, RAIL - 8, 0, 16, DIM, 2)
    line(x - 16, RAIL, 32, 0, CART, 16)
    line(x, RAIL, SCALE * LENGTH * state[SINE], -SCALE * LENGTH * state[COSINE], POLE, 5)
    left = middle - 12 * (len(observation) - 1)
    line(left - 12, BARS, 24 * len(observation), 0, DIM, 1)
    for place, value in enumerate(observation):
        line(left + 24 * place, BARS, 0, -TALLEST * np.tanh(value / 2), "#8a909c", 16)
    return np.array(image.reduce(SMOOTHING))
