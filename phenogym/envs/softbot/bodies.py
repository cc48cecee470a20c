"""A body is an array of materials, ``body[x, y, z]``, with z up."""

from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field
from scipy import ndimage

from phenogym.envs.softbot.physics import COUNTER_MUSCLE, EMPTY
from phenogym.errors import InputError

MAX_SIDE = 32


def _cube(size: Any) -> Any:
    if isinstance(size, str) and not size.strip().isdecimal():
        raise ValueError(f"{size!r:.30} is neither a number nor a list such as [4, 4, 3].")
    size = size.tolist() if isinstance(size, np.ndarray) else size
    return size if isinstance(size, list | tuple) else (size,) * 3


Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
Grid = Annotated[tuple[Side, Side, Side], BeforeValidator(_cube)]


def as_body(body: ArrayLike) -> np.ndarray:
    """A checked uint8 copy."""
    try:
        array = np.asarray(body)
    except ValueError:
        raise InputError("The body's rows differ in length. Fill them up with 0, which is empty.") from None
    if array.ndim != 3 or not array.size or array.dtype.kind not in "iuf":
        raise InputError(f"A body is an array of numbers with the axes x, y and z, not {body!r:.60}.")
    if max(array.shape) > MAX_SIDE:
        raise InputError(f"The body's grid is {array.shape}; the limit is {MAX_SIDE} a side. Use a smaller one.")
    if not np.isin(array, range(COUNTER_MUSCLE + 1)).all():
        raise InputError("A body holds only 0 (empty), 1 (soft), 2 (stiff), 3 and 4 (muscles). Replace other values.")
    return array.astype(np.uint8)


def as_phases(phases: ArrayLike | None, body: np.ndarray) -> np.ndarray | None:
    if phases is None:
        return None
    with suppress(TypeError, ValueError):
        if (array := np.array(phases, float)).shape == body.shape and np.isfinite(array).all():
            return array % 1
    raise InputError(f"Bad phases = {phases!r:.60}: give a finite number for each voxel of the grid {body.shape}.")


def central_piece(body: ArrayLike) -> np.ndarray:
    """Only the face-connected piece that comes nearest the grid's centre; of several, the largest.

    Args:
        body: (x, y, z), as for `simulate`. It is not changed.

    Raises:
        InputError: It is no body.
    """
    body = as_body(body)
    pieces, count = ndimage.label(body)
    if count > 1:
        offsets = 2 * np.argwhere(body) + 1 - body.shape
        distances = (offsets**2).sum(axis=1)
        nearest = np.unique(pieces[body != EMPTY][distances == distances.min()])
        body[pieces != nearest[np.bincount(pieces.ravel())[nearest].argmax()]] = EMPTY
    return body


def cropped(body: np.ndarray) -> np.ndarray:
    """With no empty layers around it, and so on the floor. It must have a voxel."""
    return body[ndimage.find_objects((body != EMPTY).view(np.uint8))[0]]


def connections(body: np.ndarray) -> int:
    """How many faces its voxels share."""
    solids = (np.moveaxis(body != EMPTY, axis, 0) for axis in range(3))
    return sum(int((solid[1:] & solid[:-1]).sum()) for solid in solids)
