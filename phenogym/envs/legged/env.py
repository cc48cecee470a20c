"""The legged robots as Gymnasium environments. Their manual pages are ``quadruped.md`` and ``legged.md``."""

from phenogym.envs.legged.robot import CONTROL_STEP
from phenogym.envs.legged.simulation import LeggedSimulation, QuadrupedSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv

_METADATA = SimulationEnv.metadata | {"render_fps": round(1 / CONTROL_STEP)}


class QuadrupedEnv(SimulationEnv):
    """Clune's four-legged robot, which must walk far, with as many faulty joints as you like."""

    simulation_type = QuadrupedSimulation
    metadata = _METADATA


class QuadrupedVectorEnv(SimulationVectorEnv):
    env_type = QuadrupedEnv


class LeggedEnv(SimulationEnv):
    """The quadruped's task and faults, for a hexapod or any robot of your own."""

    simulation_type = LeggedSimulation
    metadata = _METADATA


class LeggedVectorEnv(SimulationVectorEnv):
    env_type = LeggedEnv
