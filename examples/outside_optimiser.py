"""SciPy's differential evolution, with `evaluate_population` as its objective."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import differential_evolution

import phenogym

ENV = "CartPole-v1"


def policy(weights: np.ndarray) -> Callable[[np.ndarray], int]:
    return lambda observation: int(observation @ weights > 0)


def losses(columns: np.ndarray) -> np.ndarray:
    results = phenogym.evaluate_population([policy(weights) for weights in columns.T], ENV, episodes=2, seed=1_000)
    return -np.array([result.fitness for result in results])


if __name__ == "__main__":
    options = {"maxiter": 5, "popsize": 6, "vectorized": True, "updating": "deferred", "polish": False, "rng": 0}
    best = differential_evolution(losses, [(-1, 1)] * 4, **options).x
    print(f"Mean return {phenogym.evaluate(policy(best), ENV, episodes=20).mean:.3f}")  # on other seeds
