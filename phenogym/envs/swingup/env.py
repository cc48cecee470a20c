"""The cart-pole as a Gymnasium environment. Its manual page is ``docs/environments/swingup.md``."""

from phenogym.envs.single import SimulationEnv
from phenogym.envs.swingup.simulation import SwingUpSimulation
from phenogym.envs.vector import SimulationVectorEnv


class SwingUpEnv(SimulationEnv):
    """Swing a pole up from a fast, random start, and balance it in the middle of the track."""

    simulation_type = SwingUpSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 100}


class SwingUpVectorEnv(SimulationVectorEnv):
    env_type = SwingUpEnv
