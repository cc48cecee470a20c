"""The quadruped as a Gymnasium environment. Its manual page is ``docs/environments/quadruped.md``."""

from phenogym.envs.quadruped.robot import CONTROL_STEP
from phenogym.envs.quadruped.simulation import QuadrupedSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class QuadrupedEnv(SimulationEnv):
    """Clune's four-legged robot, which must walk far, with as many faulty joints as you like."""

    simulation_type = QuadrupedSimulation
    metadata = SimulationEnv.metadata | {"render_fps": round(1 / CONTROL_STEP)}


class QuadrupedVectorEnv(SimulationVectorEnv):
    env_type = QuadrupedEnv
