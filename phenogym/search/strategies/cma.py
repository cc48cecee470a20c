"""CMA-ES with a full or a diagonal covariance, and no active update.

The equations and their symbols are those of Hansen's tutorial (arXiv 1604.00772). The diagonal form is Ros and
Hansen's (2008), with the learning rates that pycma gives it.
"""

import math
from abc import abstractmethod

import numpy as np

from phenogym.errors import InputError
from phenogym.search.strategies.base import Strategy, recombination
from phenogym.search.strategies.settings import StrategySettings

MAX_FULL_COVARIANCE = 5_000  # parameters
MATRICES = 2  # the covariance and its eigenvectors
_SAVED = ("mean", "sigma", "updates", "p_sigma", "p_c")


class _Cma(Strategy):
    covariance: np.ndarray

    def __init__(self, settings: StrategySettings, mean: np.ndarray) -> None:
        super().__init__(settings, mean)
        self.p_sigma, self.p_c = np.zeros((2, self.size))  # the evolution paths of the step size and the covariance

    @abstractmethod
    def learning_rates(self, mu_eff: float) -> tuple[float, float, float]:
        """c_c for the path, c_1 for the rank-one update and c_μ for the rank-μ update."""

    @abstractmethod
    def whitened(self, noise: np.ndarray) -> np.ndarray:
        """C^(−1/2) times the step that `noise` makes."""

    @abstractmethod
    def adapt_covariance(self, kept: float, steps: np.ndarray, rates: np.ndarray) -> None:
        """C ← kept · C + Σᵢ ratesᵢ · stepsᵢ stepsᵢᵀ"""

    def update(self, noise: np.ndarray, steps: np.ndarray, fitness: np.ndarray) -> None:
        parents, weights, mu_eff = recombination(fitness, self.settings.parent_share)
        n, step = self.size, weights @ steps[parents]
        self.updates += 1
        self.mean = self.mean + self.sigma * step

        c_sigma = (mu_eff + 2) / (n + mu_eff + 5)
        self.p_sigma = _cumulated(self.p_sigma, c_sigma, mu_eff, self.whitened(weights @ noise[parents]))
        length = math.sqrt(self.p_sigma @ self.p_sigma)

        # A long path means that sigma is growing fast. The covariance should not grow along with it.
        steady = length**2 / (1 - (1 - c_sigma) ** (2 * self.updates)) < n * (2 + 4 / (n + 1))
        c_c, c_1, c_mu = self.learning_rates(mu_eff)
        self.p_c = _cumulated(self.p_c, c_c, mu_eff, steady * step)
        kept = 1 - c_1 - c_mu + (0 if steady else c_1 * c_c * (2 - c_c))
        self.adapt_covariance(kept, np.vstack([self.p_c, steps[parents]]), np.append(c_1, c_mu * weights))

        damping = 1 + 2 * max(math.sqrt((mu_eff - 1) / (n + 1)) - 1, 0) + c_sigma
        expected_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))
        self.sigma *= math.exp(min(c_sigma / damping * (length / expected_length - 1), 1))


def _cumulated(path: np.ndarray, rate: float, mu_eff: float, step: np.ndarray) -> np.ndarray:
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * mu_eff) * step


class FullCma(_Cma):
    saved = (*_SAVED, "covariance", "axes", "variances", "decomposed")

    def __init__(self, settings: StrategySettings, mean: np.ndarray) -> None:
        super().__init__(settings, mean)
        self.covariance, self.axes, self.variances = np.eye(self.size), np.eye(self.size), np.ones(self.size)
        self.decomposed = 0  # the update at which the last two were found from the first

    @classmethod
    def check_fits(cls, settings: StrategySettings, size: int) -> None:
        if size > MAX_FULL_COVARIANCE:
            raise InputError(
                f"A full covariance for {size:,} parameters needs {MATRICES * 8 * size**2 / 1e9:,.1f} GB; the limit is "
                f'{MAX_FULL_COVARIANCE:,} parameters. Use search = "sep-cma" or "lm-ma".'
            )

    def steps(self, noise: np.ndarray) -> np.ndarray:
        return noise * np.sqrt(self.variances) @ self.axes.T

    def whitened(self, noise: np.ndarray) -> np.ndarray:
        return self.axes @ noise

    def learning_rates(self, mu_eff: float) -> tuple[float, float, float]:
        n = self.size
        c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
        c_mu = min(2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff), 1 - c_1)
        return (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n), c_1, c_mu

    def adapt_covariance(self, kept: float, steps: np.ndarray, rates: np.ndarray) -> None:
        self.covariance = kept * self.covariance + steps.T * rates @ steps
        # Decomposing takes time in proportion to n³, so it waits until the covariance has changed enough to matter.
        if (self.updates - self.decomposed) * rates.sum() * self.size > 0.5:
            variances, self.axes = np.linalg.eigh(self.covariance)
            self.variances, self.decomposed = variances.clip(min=0), self.updates

    def deviations(self) -> tuple[float, float]:
        return self.sigma * math.sqrt(self.variances.min()), self.sigma * math.sqrt(self.variances.max())


class SeparableCma(_Cma):
    saved = (*_SAVED, "covariance")

    def __init__(self, settings: StrategySettings, mean: np.ndarray) -> None:
        super().__init__(settings, mean)
        self.covariance = np.ones(self.size)

    def steps(self, noise: np.ndarray) -> np.ndarray:
        return noise * np.sqrt(self.covariance)

    def whitened(self, noise: np.ndarray) -> np.ndarray:
        return noise

    def learning_rates(self, mu_eff: float) -> tuple[float, float, float]:
        n, root = self.size, math.sqrt(self.size)
        c_1 = 1 / (n + 2 * root + mu_eff / n)
        c_mu = min((mu_eff - 1.75 + 1 / mu_eff) / (n + 4 * root + mu_eff / 2), 1 - c_1)
        return (n + 1 + mu_eff) / (n * root + 1 + 2 * mu_eff), c_1, c_mu

    def adapt_covariance(self, kept: float, steps: np.ndarray, rates: np.ndarray) -> None:
        self.covariance = kept * self.covariance + rates @ steps**2

    def deviations(self) -> tuple[float, float]:
        return self.sigma * math.sqrt(self.covariance.min()), self.sigma * math.sqrt(self.covariance.max())
