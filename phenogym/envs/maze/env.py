"""The mazes as Gymnasium environments. Their manual page is ``docs/environments/maze.md``."""

from phenogym.envs.maze.lehman import DeceptiveMazeSimulation
from phenogym.envs.maze.random_maze import RandomMazeSimulation
from phenogym.envs.maze.risi import HardMazeSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class HardMazeEnv(SimulationEnv):
    """Risi's maze, scored along waypoints that the robot cannot see."""

    simulation_type = HardMazeSimulation


class HardMazeVectorEnv(SimulationVectorEnv):
    env_type = HardMazeEnv


class DeceptiveMazeEnv(SimulationEnv):
    """Lehman's mazes, in which heading for the goal leads into a dead end."""

    simulation_type = DeceptiveMazeSimulation


class DeceptiveMazeVectorEnv(SimulationVectorEnv):
    env_type = DeceptiveMazeEnv


class RandomMazeEnv(SimulationEnv):
    """The hard maze's robot, in a maze that the seed draws. Its manual page is ``random-maze.md``."""

    simulation_type = RandomMazeSimulation


class RandomMazeVectorEnv(SimulationVectorEnv):
    env_type = RandomMazeEnv
