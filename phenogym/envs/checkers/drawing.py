"""Pictures of the board. The policy plays red, from the bottom."""

import numpy as np
from PIL import Image, ImageDraw

from phenogym.envs.checkers.game import MAN

SQUARE, HEADER, OVERSAMPLING = 36, 28, 2
LIGHT, DARK, RED, WHITE, GOLD, INK = "#efe6d2", "#5d7a5a", "#cf3b32", "#fbfaf6", "#e8b23a", "#2d323e"


def draw_board(board: np.ndarray, caption: str) -> np.ndarray:
    side, top = SQUARE * OVERSAMPLING, HEADER * OVERSAMPLING
    image = Image.new("RGB", (8 * side, 8 * side + top), "white")
    pen = ImageDraw.Draw(image)
    for (row, column), worth in np.ndenumerate(board):
        x, y = column * side, top + row * side
        pen.rectangle((x, y, x + side, y + side), DARK if (row + column) % 2 else LIGHT)
        for radius, colour in [(0.38, RED if worth > 0 else WHITE), (0.17, GOLD)][
            : bool(worth) + int(abs(worth) > MAN)
        ]:
            pen.circle((x + side / 2, y + side / 2), radius * side, colour, INK, 2)
    image = image.reduce(OVERSAMPLING)
    ImageDraw.Draw(image).text((8, 4), caption, INK, font_size=16)
    return np.array(image)
