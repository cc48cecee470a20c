"""The soft robots as Gymnasium environments. Their manual pages are ``docs/environments/softbot-*.md``."""

from phenogym.envs.single import SimulationEnv
from phenogym.envs.softbot.design import DesignSimulation
from phenogym.envs.softbot.walk import WalkSimulation
from phenogym.envs.vector import SimulationVectorEnv


class DesignEnv(SimulationEnv):
    """Design a soft robot, voxel by voxel, that goes far as its muscles beat."""

    simulation_type = DesignSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 20}


class DesignVectorEnv(SimulationVectorEnv):
    env_type = DesignEnv


class WalkEnv(SimulationEnv):
    """Drive the muscles of a soft robot, so that it goes far."""

    simulation_type = WalkSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 20}


class WalkVectorEnv(SimulationVectorEnv):
    env_type = WalkEnv
