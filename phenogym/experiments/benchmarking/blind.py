"""The control that shows how much of a task can be done with no observation."""

from collections.abc import Callable
from itertools import count

import numpy as np

from phenogym.agents.custom import VectorAgent
from phenogym.experiments.benchmarking.protocol import EVOLVED, protocol

PERIODS = 2.0 ** np.arange(3, 11)  # steps


class Blind(VectorAgent):
    """Ignores its observations. Each output is an evolved sum of waves, so it can learn a rhythm or a route."""

    # It searches as our other agents do, so that it lacks nothing but their senses.
    benchmark_settings = {name: task.ours.get(EVOLVED, {}) for name, task in protocol().tasks.items()}  # noqa: RUF012

    @property
    def size(self) -> int:
        return (1 + 2 * len(PERIODS)) * self.actions.size

    def batched_network(self, genes: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        weights, steps = genes.reshape(len(genes), -1, self.actions.size), count()

        def outputs(_: np.ndarray) -> np.ndarray:
            angles = 2 * np.pi * next(steps) / PERIODS
            waves = np.concatenate([[1], np.sin(angles), np.cos(angles)], dtype=np.float32)
            return (np.tanh(waves @ weights) + 1) / 2

        return outputs
