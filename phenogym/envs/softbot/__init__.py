"""Soft robots made of voxels, after Cheney et al. (2013). The manual page is ``docs/environments/softbots.md``."""

from phenogym.envs.softbot.bodies import central_piece
from phenogym.envs.softbot.physics import Materials, World
from phenogym.envs.softbot.trial import Outcome, simulate

__all__ = ["Materials", "Outcome", "World", "central_piece", "simulate"]
