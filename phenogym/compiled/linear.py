"""Vector-matrix products for small networks."""

from typing import Any

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.simd import WIDTH, load, muladd, splat


def weight_buffer(size: int) -> np.ndarray:
    """Rows are read in whole vectors, whose excess is ignored, so the last row needs room to overrun."""
    return np.zeros(size + WIDTH, np.float32)


@inline
def product(sources: np.ndarray, first: int, rows: int, weights: np.ndarray, start: int, width: int) -> Any:
    """Sixteen columns of a vector-matrix product. Four running sums hide the latency of each addition."""
    a = b = c = d = splat(0.0)
    whole = rows - rows % 4
    for row in range(0, whole, 4):
        at, offset = np.uint64(first + row), start + row * width
        a = muladd(sources[at], load(weights, offset), a)
        b = muladd(sources[at + np.uint64(1)], load(weights, offset + width), b)
        c = muladd(sources[at + np.uint64(2)], load(weights, offset + 2 * width), c)
        d = muladd(sources[at + np.uint64(3)], load(weights, offset + 3 * width), d)
    for row in range(whole, rows):
        a = muladd(sources[np.uint64(first + row)], load(weights, start + row * width), a)
    return (a + b) + (c + d)


@inline
def copy_rows(rows: np.ndarray, into: np.ndarray) -> None:
    """``into[:] = rows`` for two axes, which Numba takes seconds to compile."""
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            into[row, column] = rows[row, column]
