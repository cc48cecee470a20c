"""Shrinking a screen with a triangle filter, as Pillow's bilinear resize does."""

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.compiled.simd import WIDTH, aligned_zeros, load_bytes, load_eight, muladd, splat, store


class Resizer:
    """The width must be a multiple of 16, as all of Doom's are."""

    def __init__(self, width: int, height: int, side: int) -> None:
        self._filters = (*_filter(height, side), *_filter(width, side))
        self._lines = (aligned_zeros(3 * width + WIDTH), aligned_zeros(3 * side + WIDTH))

    def __call__(self, screen: np.ndarray, result: np.ndarray) -> None:
        _resize(screen.reshape(len(screen), -1), *self._filters, *self._lines, result.reshape(len(result), -1))


def _filter(source: int, target: int) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    """For each new pixel, the first old one that it draws on, and the weights of that and the next few.

    The taps come as a tuple, whose length Numba knows when it compiles, so their loop is unrolled.
    """
    scale = source / target
    centres, taps = (np.arange(target) + 0.5) * scale, int(np.ceil(2 * scale))
    firsts = np.clip(np.floor(centres - scale + 0.5).astype(np.int64), 0, source - taps)
    weights = np.maximum(1 - np.abs(firsts[:, None] + np.arange(taps) + 0.5 - centres[:, None]) / scale, 0)
    return firsts, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32), tuple(range(taps))


@lean_kernel
def _resize(
    screen: np.ndarray, first_rows: np.ndarray, row_weights: np.ndarray, row_taps: tuple[int, ...],
    first_columns: np.ndarray, column_weights: np.ndarray, column_taps: tuple[int, ...],
    wide: np.ndarray, narrow: np.ndarray, result: np.ndarray,
) -> None:  # fmt: skip
    length = screen.shape[1]
    for row in range(len(result)):
        start = first_rows[row] * length
        for value in range(0, length, WIDTH):
            total = splat(0.0)
            for tap in range(len(row_taps)):
                total = muladd(row_weights[row, tap], load_bytes(screen, start + tap * length + value), total)
            store(wide, value, total)
        for column in range(len(first_columns)):
            # A vector carries one pixel's three channels. The next store overwrites the rest.
            start = 3 * first_columns[column]
            total = muladd(column_weights[column, 0], load_eight(wide, start), 0.5)
            for tap in range(1, len(column_taps)):
                total = muladd(column_weights[column, tap], load_eight(wide, start + 3 * tap), total)
            store(narrow, 3 * column, total)
        for value in range(result.shape[1]):
            result[row, value] = np.int32(narrow[value])
