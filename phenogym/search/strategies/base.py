"""What each evolution strategy provides."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from phenogym.search.strategies.settings import StrategySettings
from phenogym.storage.archives import Arrays


class Strategy(ABC):
    """A distribution over vectors. A sample is ``mean + sigma * steps(noise)``."""

    saved: ClassVar[tuple[str, ...]]
    """The attributes that hold its state. None is changed in place."""

    def __init__(self, settings: StrategySettings, mean: np.ndarray) -> None:
        self.settings, self.mean, self.sigma = settings, mean, settings.sigma
        self.size, self.updates = len(mean), 0

    @classmethod  # noqa: B027 (most strategies fit any size)
    def check_fits(cls, settings: StrategySettings, size: int) -> None:
        """Raises `InputError` if the strategy cannot work on that many coordinates with those settings."""

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        """Standard normal values, (population, size)."""
        return rng.standard_normal((self.settings.population, self.size))

    def steps(self, noise: np.ndarray) -> np.ndarray:
        return noise

    @abstractmethod
    def update(self, noise: np.ndarray, steps: np.ndarray, fitness: np.ndarray) -> None:
        """Learn from a generation, of which at least one genome has a finite fitness."""

    def deviations(self) -> tuple[float, float]:
        """The samples' smallest and largest standard deviation, over all directions."""
        return self.sigma, self.sigma

    def state(self) -> Arrays:
        return {name: np.asarray(getattr(self, name)) for name in self.saved}

    def restore(self, state: Arrays) -> None:
        for name in self.saved:
            if state[name].shape != np.shape(getattr(self, name)):
                raise ValueError(f"{name} has the wrong shape")
            setattr(self, name, state[name].copy() if state[name].ndim else state[name].item())


def recombination(fitness: np.ndarray, parent_share: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The indices of the parents, best first; their weights, which add up to 1; and their effective number."""
    count = min(max(int(parent_share * len(fitness)), 1), int(np.isfinite(fitness).sum()))
    weights = np.log(count + 0.5) - np.log(np.arange(1, count + 1))
    weights /= weights.sum()
    return np.argsort(-fitness, kind="stable")[:count], weights, float(1 / (weights @ weights))
