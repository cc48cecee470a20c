"""What both agents' kernels read: the table of positions, and matrices laid out for `product`."""

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.linear import product
from phenogym.compiled.simd import WIDTH, aligned_zeros, load, padded, store


def positions(count: int, size: int) -> np.ndarray:
    """(count, size): the sines and cosines of Vaswani et al. (2017), in alternate columns."""
    columns = np.arange(size)
    angles = np.arange(count)[:, None] / 10_000 ** (2 * (columns // 2) / size)
    return np.where(columns % 2, np.cos(angles), np.sin(angles))


def laid_out(matrices: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """From (..., outputs, inputs) and (..., outputs): a row of whole vectors for each input, and one for the bias."""
    *leading, outputs, inputs = matrices.shape
    table = aligned_zeros(*leading, inputs + 1, padded(outputs))
    table[..., :inputs, :outputs], table[..., inputs, :outputs] = matrices.swapaxes(-1, -2), biases
    return table


@inline
def affine(source: np.ndarray, table: np.ndarray, into: np.ndarray) -> None:
    """One table of `laid_out`, applied to the first values of `source`. `into` has room for whole vectors."""
    rows, width = table.shape
    for column in range(0, width, WIDTH):
        total = product(source, 0, rows - 1, table, column, width)
        store(into, column, total + load(table, (rows - 1) * width + column))
