"""The pandemic as a Gymnasium environment. Its manual page is ``docs/environments/pandemic.md``."""

from phenogym.envs.pandemic.simulation import PandemicSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class PandemicEnv(SimulationEnv):
    """Set twelve interventions, week by week, for few cases at little cost. It is a benchmark, and no forecast."""

    simulation_type = PandemicSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 4}


class PandemicVectorEnv(SimulationVectorEnv):
    env_type = PandemicEnv
