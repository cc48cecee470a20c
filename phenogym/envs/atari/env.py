"""Atari as a Gymnasium environment. Its manual page is ``docs/environments/atari.md``."""

from phenogym.envs.atari.simulation import AtariSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class AtariEnv(SimulationEnv):
    """Any Atari 2600 game, seen as eight sheets of colour (needs the extra atari)."""

    simulation_type = AtariSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 15}


class AtariVectorEnv(SimulationVectorEnv):
    env_type = AtariEnv
