"""Soft robots made of voxels, after Cheney et al. (2013). The manual page is ``docs/voxels.md``."""

from phenogym.envs.softbot.bodies import central_piece
from phenogym.envs.softbot.physics import Materials, World
from phenogym.envs.softbot.skin import write_stl
from phenogym.envs.softbot.trial import Outcome, simulate
from phenogym.envs.softbot.vxa import Scene, read_vxa, write_vxa

__all__ = ["Materials", "Outcome", "Scene", "World", "central_piece", "read_vxa", "simulate", "write_stl", "write_vxa"]
