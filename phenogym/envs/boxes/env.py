"""Boxes as a Gymnasium environment. Its manual page is ``docs/environments/boxes.md``."""

from phenogym.envs.boxes.simulation import BoxesSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class BoxesEnv(SimulationEnv):
    """Point at the centre of the larger of two boxes, at any resolution."""

    simulation_type = BoxesSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 5}


class BoxesVectorEnv(SimulationVectorEnv):
    env_type = BoxesEnv
