"""A region's cases, above its schedule: a row for each intervention, which is darker the stricter it is."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phenogym.envs.pandemic.interventions import COUNT, FEW, HIGHEST, LOOKBACK, NAMES

WIDTH, HEIGHT, LEFT, RIGHT = 560, 400, 96, 544  # pixels
TOP, BOTTOM, SCHEDULE, ROW = 52, 192, 206, 14
MARKS = (0.1, 1, 10, 100, 1_000)
WALL, DIM, INK, CURVE = "#f4f2ec", "#cfccc4", "#33363d", "#d8452f"
LAX, STRICT = np.array([255, 255, 255]), np.array([36, 99, 196])


def frame(name: str, cases: np.ndarray, levels: np.ndarray, days: int, mean_cases: float, cost: float) -> np.ndarray:
    image, font = Image.new("RGB", (WIDTH, HEIGHT), WALL), ImageFont.load_default(12)
    pen, edges = ImageDraw.Draw(image), np.linspace(LEFT, RIGHT, LOOKBACK + days + 1)

    def height(value: np.ndarray | float) -> np.ndarray:
        return np.interp(np.log10(np.maximum(value, FEW)), (np.log10(FEW), 3.5), (BOTTOM, TOP))

    pen.text((LEFT, 8), f"{name}: day {len(cases) - LOOKBACK} of {days}", INK, ImageFont.load_default(15))
    pen.text((LEFT, 30), f"Daily cases among 100,000: {mean_cases:.3g} on average, at a cost of {cost:.1f}", INK, font)
    for mark in MARKS:
        pen.line((LEFT, float(height(mark)), RIGHT, float(height(mark))), DIM)
        pen.text((LEFT - 6, float(height(mark))), f"{mark:,}", INK, font, "rm")
    pen.line(list(zip(edges[1:].tolist(), height(cases).tolist(), strict=False)), CURVE, 2)
    shades = Image.fromarray((LAX + (levels / HIGHEST).T[..., None] * (STRICT - LAX)).astype(np.uint8))
    size = (max(round(edges[len(cases)]) - LEFT, 1), ROW * COUNT)
    image.paste(shades.resize(size, Image.Resampling.NEAREST), (LEFT, SCHEDULE))
    for row, label in enumerate(NAMES):
        pen.text((LEFT - 6, SCHEDULE + ROW * (row + 0.5)), label, INK, font, "rm")
    pen.line((edges[LOOKBACK], TOP, edges[LOOKBACK], SCHEDULE + ROW * COUNT + 4), INK)
    pen.text((edges[LOOKBACK], HEIGHT - 12), "day 0", INK, font, "mm")
    pen.text((RIGHT, HEIGHT - 12), "a benchmark, and no forecast", "#8a909c", font, "rm")
    return np.array(image)
