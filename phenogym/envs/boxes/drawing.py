"""A picture of one trial."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

SIDE = 352  # pixels
FLOOR, BOX, GRID, ANSWER = (250, 249, 245), (45, 50, 62), (214, 216, 220), (226, 98, 58)


def draw_trial(field: np.ndarray, answer: int | None) -> np.ndarray:
    """`field` runs from 0 to 1, and `answer` is the place of a pixel in it."""
    pitch = SIDE / len(field)
    grey = Image.fromarray((field * 255).astype(np.uint8)).resize((SIDE, SIDE), Image.Resampling.NEAREST)
    image = ImageOps.colorize(grey, FLOOR, BOX)
    pen = ImageDraw.Draw(image)
    for edge in np.arange(1, len(field)) * pitch if pitch >= 6 else ():
        pen.line((edge, 0, edge, SIDE), GRID)
        pen.line((0, edge, SIDE, edge), GRID)
    if answer is not None:
        y, x = ((place + 0.5) * pitch for place in divmod(answer, len(field)))
        radius = max(pitch * 0.35, 5)
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), ANSWER)
    return np.array(image)
