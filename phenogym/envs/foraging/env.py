"""Foraging as a Gymnasium environment. Its manual page is ``docs/environments/foraging.md``."""

from phenogym.envs.foraging.simulation import ForagingSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class ForagingEnv(SimulationEnv):
    """A field of items that are all food or all poison. Only a taste tells which, and it must be remembered."""

    simulation_type = ForagingSimulation


class ForagingVectorEnv(SimulationVectorEnv):
    env_type = ForagingEnv
