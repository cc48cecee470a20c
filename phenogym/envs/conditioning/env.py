"""The Skinner box as a Gymnasium environment. Its manual page is ``docs/environments/conditioning.md``."""

from phenogym.envs.conditioning.simulation import ConditioningSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class ConditioningEnv(SimulationEnv):
    """A Skinner box: learn from reward and punishment which lever each light asks for."""

    simulation_type = ConditioningSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 6}


class ConditioningVectorEnv(SimulationVectorEnv):
    env_type = ConditioningEnv
