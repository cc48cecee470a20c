"""LM-MA-ES (Loshchilov, Glasmachers and Beyer 2019): a covariance that is kept as a few directions."""

import math

import numpy as np

from phenogym.errors import InputError
from phenogym.search.strategies.base import Strategy, recombination
from phenogym.search.strategies.settings import StrategySettings

MOST_DIRECTIONS = 40


class LimitedMemory(Strategy):
    saved = ("mean", "sigma", "updates", "p_sigma", "directions")

    def __init__(self, settings: StrategySettings, mean: np.ndarray) -> None:
        super().__init__(settings, mean)
        self.p_sigma = np.zeros(self.size)
        self.directions = np.zeros((min(settings.population, MOST_DIRECTIONS), self.size))

    @classmethod
    def check_fits(cls, settings: StrategySettings, size: int) -> None:
        if 2 * settings.population > size:
            raise InputError(
                f"LM-MA-ES needs at least twice as many parameters as genomes, but there are {size:,} for "
                f'{settings.population:,}. Use a smaller population, or search = "cma".'
            )

    def steps(self, noise: np.ndarray) -> np.ndarray:
        for index, direction in enumerate(self.directions[: self.updates]):
            pull = 1 / (1.5**index * self.size)
            noise = (1 - pull) * noise + pull * np.outer(noise @ direction, direction)
        return noise

    def update(self, noise: np.ndarray, steps: np.ndarray, fitness: np.ndarray) -> None:
        parents, weights, mu_eff = recombination(fitness, self.settings.parent_share)
        selected, share = weights @ noise[parents], self.settings.population / self.size
        self.updates += 1
        self.mean = self.mean + self.sigma * (weights @ steps[parents])
        # Each direction is a path that remembers four times as long as the one before.
        rates, c_sigma = share / 4.0 ** np.arange(len(self.directions))[:, None], 2 * share
        self.directions = (1 - rates) * self.directions + np.sqrt(mu_eff * rates * (2 - rates)) * selected
        self.p_sigma = (1 - c_sigma) * self.p_sigma + math.sqrt(mu_eff * c_sigma * (2 - c_sigma)) * selected
        self.sigma *= math.exp(c_sigma / 2 * (self.p_sigma @ self.p_sigma / self.size - 1))
