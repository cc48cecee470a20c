"""Anti-aliased convex quadrilaterals, a register of pixels at a time.

A canvas is float32 (PLANES, rows, columns), with columns in whole vectors: red, green and blue, then a layer of
coverage and its colours. Shapes add to the layer, and `flatten` lays the layer over the picture. Since coverage adds,
two shapes that share an edge leave no seam.
"""

import math
from typing import Any

import numpy as np

from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.maths import clamp
from phenogym.compiled.simd import REGISTER, aligned_zeros, any_above, if_greater, muladd, padded, store, zeros_like
from phenogym.compiled.simd import load_register as load
from phenogym.compiled.simd import register_ramp as ramp

COVER = 3
PLANES = 7


def new_canvas(width: int, height: int) -> np.ndarray:
    return aligned_zeros(PLANES, height, padded(width))


@inline
def _edge(x1: float, y1: float, x2: float, y2: float, side: float) -> tuple[Any, Any, Any]:
    """a, b and c such that ``a·column + b·row + c``, held to [0, 1], is the share of a pixel inside the edge."""
    along_x, along_y = abs(x2 - x1), abs(y2 - y1)
    scale = side / (max(along_x, along_y) + 0.25 * min(along_x, along_y) + 1e-12)
    a, b = (y1 - y2) * scale, (x2 - x1) * scale
    return np.float32(a), np.float32(b), np.float32(a * (0.5 - x1) + b * (0.5 - y1) + 0.5)


@lean_kernel
def add_quad(canvas: np.ndarray, quad: tuple, red: np.float32, green: np.float32, blue: np.float32) -> None:
    """`quad` is x and y of four corners in order, in pixels."""
    x1, y1, x2, y2, x3, y3, x4, y4 = quad
    _, rows, columns = canvas.shape
    left, right = max(min(x1, x2, x3, x4) - 0.2, 0.0), min(max(x1, x2, x3, x4) + 0.2, columns)
    top, bottom = max(min(y1, y2, y3, y4) - 0.2, 0.0), min(max(y1, y2, y3, y4) + 0.2, rows)
    area = (x3 - x1) * (y4 - y2) - (x4 - x2) * (y3 - y1)
    if not (left < right and top < bottom and area != 0):
        return
    side = math.copysign(1.0, area)
    (a1, b1, c1), (a2, b2, c2) = _edge(x1, y1, x2, y2, side), _edge(x2, y2, x3, y3, side)
    (a3, b3, c3), (a4, b4, c4) = _edge(x3, y3, x4, y4, side), _edge(x4, y4, x1, y1, side)
    plane = rows * columns
    for column in range(int(left) // REGISTER * REGISTER, math.ceil(right), REGISTER):
        x = ramp() + column
        d1, d2, d3, d4 = muladd(x, a1, c1), muladd(x, a2, c2), muladd(x, a3, c3), muladd(x, a4, c4)
        for row in range(int(top), math.ceil(bottom)):
            y = np.float32(row)
            # Opposite edges bound a strip, whose coverage is right even where it is thinner than a pixel.
            one = clamp(muladd(y, b1, d1), 0.0, 1.0) + clamp(muladd(y, b3, d3), 0.0, 1.0) - 1.0
            other = clamp(muladd(y, b2, d2), 0.0, 1.0) + clamp(muladd(y, b4, d4), 0.0, 1.0) - 1.0
            cover = if_greater(one, 0.0, one, 0.0) * if_greater(other, 0.0, other, 0.0)
            at = COVER * plane + row * columns + column
            store(canvas, at, load(canvas, at) + cover)
            store(canvas, at + plane, muladd(cover, red, load(canvas, at + plane)))
            store(canvas, at + 2 * plane, muladd(cover, green, load(canvas, at + 2 * plane)))
            store(canvas, at + 3 * plane, muladd(cover, blue, load(canvas, at + 3 * plane)))


@lean_kernel
def flatten(canvas: np.ndarray, left: float, top: float, right: float, bottom: float) -> None:
    """Lay the layer over the picture and clear it, within bounds that hold all that was added."""
    _, rows, columns = canvas.shape
    plane = rows * columns
    for row in range(max(int(top) - 1, 0), min(int(bottom) + 2, rows)):
        for column in range(max(int(left) - 1, 0) // REGISTER * REGISTER, min(int(right) + 2, columns), REGISTER):
            at = row * columns + column
            cover = load(canvas, at + COVER * plane)
            if not any_above(cover, 0.0):
                continue
            weight = 1.0 / if_greater(cover, 1.0, cover, 1.0)  # where shapes overlap, their colours average
            behind = 1.0 - if_greater(cover, 1.0, 1.0, cover)
            store(canvas, at + COVER * plane, zeros_like(cover))
            for channel in range(3):
                own, layer = at + channel * plane, at + (COVER + 1 + channel) * plane
                store(canvas, own, muladd(load(canvas, own), behind, load(canvas, layer) * weight))
                store(canvas, layer, zeros_like(cover))


@lean_kernel
def fill_box(canvas: np.ndarray, left: float, top: float, right: float, bottom: float, colour: tuple) -> None:
    """An upright rectangle, straight onto the picture."""
    _, rows, columns = canvas.shape
    for column in range(max(int(left), 0) // REGISTER * REGISTER, min(math.ceil(right), columns), REGISTER):
        x = ramp() + column
        across = clamp(right - x, 0.0, 1.0) - clamp(left - x, 0.0, 1.0)
        for row in range(max(int(top), 0), min(math.ceil(bottom), rows)):
            cover = across * (min(bottom, row + 1) - max(top, row))
            for channel in range(3):
                at = (channel * rows + row) * columns + column
                store(canvas, at, muladd(colour[channel] - load(canvas, at), cover, load(canvas, at)))
