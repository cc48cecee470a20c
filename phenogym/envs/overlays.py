"""Opaque pictures laid over an image of any size, where Tang, Nguyen and Ha (2020) put them."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

BAR_WIDTH = 0.075  # all places are shares of the image's width and height
BLOB_CENTRE, BLOB_HALF_SIZE = (0.905, 0.5151), (0.0648, 0.081)
TEXT_CORNER, TEXT_SIZE, TEXT_SCREEN = (150, 30), (360, 80), (640, 480)
RED, BLUE, CYAN = (204, 0, 0), (0, 0, 255), (0, 255, 255)


class Overlay(NamedTuple):
    pieces: list[tuple[tuple[slice, slice], np.ndarray]]

    def onto(self, image: np.ndarray) -> np.ndarray:
        """A copy of `image`, covered."""
        result = np.array(image)
        for region, picture in self.pieces:
            result[region] = picture
        return result


def side_bars(shape: tuple[int, ...], strength: float) -> Overlay:
    width, black = BAR_WIDTH * strength, Image.new("RGB", (1, 1))
    return Overlay([_piece(shape, black, 0, 0, width, 1), _piece(shape, black, 1 - width, 0, 1, 1)])


def blob(shape: tuple[int, ...], strength: float) -> Overlay:
    centre, half = np.array(BLOB_CENTRE), np.array(BLOB_HALF_SIZE) * strength
    return Overlay([_piece(shape, Image.new("RGB", (1, 1), RED), *(centre - half), *(centre + half))])


def text_box(shape: tuple[int, ...], text: str) -> Overlay:
    label = Image.new("RGB", TEXT_SIZE, BLUE)
    middle = (TEXT_SIZE[0] / 2, TEXT_SIZE[1] / 2)
    ImageDraw.Draw(label).text(middle, text, CYAN, ImageFont.load_default(44), anchor="mm", stroke_width=1)
    corner = np.array(TEXT_CORNER)
    return Overlay([_piece(shape, label, *(corner / TEXT_SCREEN), *((corner + TEXT_SIZE) / TEXT_SCREEN))])


def _piece(shape: tuple[int, ...], picture: Image.Image, *box: float) -> tuple[tuple[slice, slice], np.ndarray]:
    """`picture` over a box of left, top, right and bottom, in whole pixels. It is grey unless `shape` is RGB."""
    left, top, right, bottom = (np.clip(box, 0, 1) * np.tile(shape[1::-1], 2)).round().astype(int).tolist()
    size = (max(right - left, 1), max(bottom - top, 1))
    pixels = np.array(picture.convert("RGB" if shape[2:] == (3,) else "L").resize(size))
    return (slice(top, bottom), slice(left, right)), pixels.reshape(*size[::-1], *shape[2:])
