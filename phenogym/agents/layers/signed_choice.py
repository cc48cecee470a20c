"""AttentionAgent's way of choosing among idle, left and right with one output (Tang, Nguyen and Ha 2020)."""

import numpy as np
from gymnasium import Space, spaces

from phenogym.errors import InputError
from phenogym.networks.actions import ActionCodec
from phenogym.networks.tracing import Trace

DEAD_ZONE = 0.3333


class SignedChoice(ActionCodec):
    def __init__(self, space: Space) -> None:
        if space != spaces.Discrete(3):
            raise InputError(f"signed_choice needs the actions Discrete(3), not {space}. Turn it off.")
        super().__init__(space)
        self.size, self.only_ranks, self.decode, self.choices = 1, False, _choose, []

    def legal(self, outputs: np.ndarray, masks: np.ndarray) -> np.ndarray:
        y = 2 * outputs - 1
        scores = np.hstack([np.full_like(y, DEAD_ZONE), -y, y])
        return np.array([0.5, 0, 1], np.float32)[super().legal(scores, masks).argmax(axis=1), None]

    def trace(self, graph: Trace, outputs: str) -> str:
        """As the largest of three scores."""
        return super().trace(graph, graph.dense([outputs], np.array([[0.0, -2, 2]]), [DEAD_ZONE, 1, -1]))


def _choose(outputs: np.ndarray) -> np.ndarray:
    y = 2 * outputs[:, 0] - 1
    return (y < -DEAD_ZONE) + 2 * (y > DEAD_ZONE)
