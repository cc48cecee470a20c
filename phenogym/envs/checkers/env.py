"""Checkers as a Gymnasium environment. Its manual page is ``docs/environments/checkers.md``."""

import numpy as np

from phenogym.envs.checkers.simulation import CheckersSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class CheckersEnv(SimulationEnv):
    """English draughts against a searching opponent, as the evaluator of a search or as the player."""

    simulation_type = CheckersSimulation
    simulation: CheckersSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 5}

    def action_masks(self) -> np.ndarray:
        """A player's legal actions, under the name that sb3-contrib's MaskablePPO calls."""
        return self.simulation.masks[0].astype(bool)


class CheckersVectorEnv(SimulationVectorEnv):
    env_type = CheckersEnv
