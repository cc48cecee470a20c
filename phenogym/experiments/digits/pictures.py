"""Filters and digits, as one sheet of tiles."""

import io
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from PIL import Image

from phenogym.experiments.replicates import PICTURE
from phenogym.storage.files import write_bytes


def save_tiles(folder: Path, filters: np.ndarray, digits: np.ndarray | None = None) -> None:
    """Both are (rows, columns, height, width). Positive weights are red and negative ones blue; digits go below."""
    tiles = colormaps["RdBu_r"](0.5 + filters / (2 * np.abs(filters).max() or 1))[..., :3]
    if digits is not None:
        tiles = np.concatenate([tiles, np.repeat(1 - digits[..., None], 3, axis=4)])
    framed = np.pad(tiles, ((0, 0), (0, 0), (0, 1), (0, 1), (0, 0)), constant_values=0.75)
    Image.fromarray((255 * np.hstack(list(np.hstack(list(framed))))).astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    write_bytes(folder / PICTURE, file.getvalue())
