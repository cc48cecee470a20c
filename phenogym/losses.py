"""Fitness functions that have a gradient, so that an agent may learn from them as well as evolve."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np


class Loss(ABC):
    """A fitness function of a network's outputs for one table, with its gradient. `dppn` descends that."""

    inputs: np.ndarray
    """(rows, inputs)."""

    @abstractmethod
    def __call__(self, net: Callable[[np.ndarray], np.ndarray]) -> float:
        """The fitness: higher is better, so it is usually the loss negated."""

    @abstractmethod
    def gradient(self, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Of the loss, for each of `outputs` (rows, outputs). Draw any minibatch from `rng`."""
