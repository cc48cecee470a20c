"""What the tasks in which an agent designs a body share: how that is described, and exported."""

import numpy as np

from phenogym.envs.softbot.bodies import cropped
from phenogym.envs.softbot.skin import stl_bytes
from phenogym.envs.softbot.trial import Trial
from phenogym.envs.softbot.vxa import vxa_text
from phenogym.errors import InputError

EXPORTS = (".vxa", ".stl")
BEHAVIOUR_NAMES = ("share of the grid that is filled", "share of the voxels that are muscle")


def exported(body: np.ndarray, suffix: str, trial: Trial, in_grid: bool = False) -> bytes:
    """A file of one of `EXPORTS`. A scene has the body on the floor, or with `in_grid` where it lies."""
    if not body.any():
        raise InputError("This policy designs an empty body, so there is nothing to write.")
    if suffix == ".stl":
        return stl_bytes(body, 1000 * trial.world.voxel_size)
    return vxa_text(body if in_grid else cropped(body), trial).encode()
