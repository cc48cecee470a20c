"""Strategies that estimate a gradient from mirrored pairs of samples. They do not adapt sigma."""

import math

import numpy as np

from phenogym.errors import InputError
from phenogym.search.strategies.base import Strategy
from phenogym.search.strategies.settings import StrategySettings

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8  # Adam's


class _Mirrored(Strategy):
    def noise(self, rng: np.random.Generator) -> np.ndarray:
        """The last of an odd number of samples is the mean itself."""
        half = rng.standard_normal((self.settings.population // 2, self.size))
        return np.vstack([half, -half, np.zeros((self.settings.population % 2, self.size))])


class OpenAiEs(_Mirrored):
    """Salimans et al. (2017): the gradient of centred ranks, followed with Adam."""

    saved = ("mean", "sigma", "loss", "square", "updates")

    @classmethod
    def check_fits(cls, settings: StrategySettings, size: int) -> None:
        if settings.population % 2:
            raise InputError(
                f"{settings.search} samples mirrored pairs, so population = {settings.population} must be even."
            )

    def __init__(self, settings: StrategySettings, mean: np.ndarray) -> None:
        super().__init__(settings, mean)
        self.loss, self.square = np.zeros((2, self.size))  # running means of the loss's gradient, and of its square

    def update(self, noise: np.ndarray, steps: np.ndarray, fitness: np.ndarray) -> None:
        ranks = np.empty(len(fitness))
        ranks[np.argsort(-fitness, kind="stable")] = np.linspace(0.5, -0.5, len(fitness))
        gradient = -(ranks @ noise) / (len(fitness) / 2 * self.sigma)
        self.updates += 1
        self.loss = BETA_1 * self.loss + (1 - BETA_1) * gradient
        self.square = BETA_2 * self.square + (1 - BETA_2) * gradient**2
        rate = self.settings.learning_rate * math.sqrt(1 - BETA_2**self.updates) / (1 - BETA_1**self.updates)
        self.mean = self.mean - rate * self.loss / (np.sqrt(self.square) + EPSILON)


class Ars(_Mirrored):
    """Augmented Random Search (Mania, Guy and Recht 2018): the best directions, in units of their returns' spread."""

    saved = ("mean", "sigma")

    def update(self, noise: np.ndarray, steps: np.ndarray, fitness: np.ndarray) -> None:
        """A failure counts as the worst of the others. On a plateau the mean wanders, or it would never leave."""
        sound = np.isfinite(fitness)
        pairs = np.where(sound, fitness, fitness[sound].min())[: len(fitness) // 2 * 2].reshape(2, -1)
        pairs = pairs / (np.abs(pairs).max() or 1)  # so that no square overflows
        kept = np.argsort(-pairs.max(axis=0), kind="stable")[
            : max(round(self.settings.parent_share * pairs.shape[1]), 1)
        ]
        if spread := pairs[:, kept].std():
            direction = (pairs[0, kept] - pairs[1, kept]) @ noise[kept]
            self.mean = self.mean + self.settings.learning_rate / (len(kept) * spread) * direction
        elif not np.ptp(pairs):
            self.mean = self.mean + self.sigma * noise[0]
