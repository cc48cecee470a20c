"""The option ``body``: one of ours by its name, a file, or an array."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from phenogym.envs.softbot.bodies import as_body, central_piece, cropped
from phenogym.envs.softbot.physics import MUSCLE
from phenogym.envs.softbot.vxa import read_voxels
from phenogym.errors import InputError, unknown
from phenogym.settings import ASSETS, read_toml

BODIES = ASSETS / "robots" / "softbots.toml"


def _resolved(body: Any, *, in_grid: bool = False) -> Any:
    """A name stays a name. Anything else becomes lists, so that a run stores the body itself."""
    if isinstance(body, str | Path):
        if body in (shipped := read_toml(BODIES)):
            return body
        if Path(body).suffix.lower() != ".vxa":
            raise InputError(f"{unknown('body', str(body), shipped)} Or give a .vxa file, as `export` writes.")
        body = read_voxels(body)
    body = as_body(body)
    if loose := np.count_nonzero(body != central_piece(body)):
        raise InputError(
            f"the body is not one piece: {loose} of its voxels share no face with the rest. Join them, or remove "
            "them with phenogym.envs.softbot.central_piece."
        )
    if not (body >= MUSCLE).any():
        raise InputError("the body has no muscle to drive. Give it material 3 or 4.")
    return (body if in_grid else cropped(body)).tolist()


Voxels = tuple[tuple[tuple[int, ...], ...], ...]
GivenBody = Annotated[str | Voxels, BeforeValidator(_resolved)]
PlacedBody = Annotated[str | Voxels, BeforeValidator(lambda body: _resolved(body, in_grid=True))]
"""It keeps the empty layers around it."""


def voxels_of(body: str | Voxels) -> np.ndarray:
    if not isinstance(body, str):
        return np.array(body, np.uint8)
    return np.array([[list(row) for row in layer.split()] for layer in read_toml(BODIES)[body]]).astype("u1").T
