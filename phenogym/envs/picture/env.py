"""Pictures as a Gymnasium environment. Its manual page is ``docs/environments/picture.md``."""

from phenogym.envs.picture.simulation import PictureSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class PictureEnv(SimulationEnv):
    """Paint a target picture from its pixels' coordinates."""

    simulation_type = PictureSimulation


class PictureVectorEnv(SimulationVectorEnv):
    env_type = PictureEnv
