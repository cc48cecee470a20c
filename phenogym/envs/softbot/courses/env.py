"""The five tasks as Gymnasium environments."""

from phenogym.envs.single import SimulationEnv
from phenogym.envs.softbot.courses import rules
from phenogym.envs.vector import SimulationVectorEnv


class CourseEnv(SimulationEnv):
    metadata = SimulationEnv.metadata | {"render_fps": 20}


class RunEnv(CourseEnv):
    """Give a soft robot a body and a brain, to run to a goal."""

    simulation_type = rules.RunSimulation


class RunVectorEnv(SimulationVectorEnv):
    env_type = RunEnv


class StairsEnv(CourseEnv):
    """Give a soft robot a body and a brain, to climb stairs."""

    simulation_type = rules.StairsSimulation


class StairsVectorEnv(SimulationVectorEnv):
    env_type = StairsEnv


class RoughEnv(CourseEnv):
    """Give a soft robot a body and a brain, to cross rough ground."""

    simulation_type = rules.RoughSimulation


class RoughVectorEnv(SimulationVectorEnv):
    env_type = RoughEnv


class CarryEnv(CourseEnv):
    """Give a soft robot a body and a brain, to carry a box."""

    simulation_type = rules.CarrySimulation


class CarryVectorEnv(SimulationVectorEnv):
    env_type = CarryEnv


class SwimEnv(CourseEnv):
    """Give a soft robot a body and a brain, to swim to a goal."""

    simulation_type = rules.SwimSimulation


class SwimVectorEnv(SimulationVectorEnv):
    env_type = SwimEnv
