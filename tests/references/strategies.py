"""The usual test functions, and how many evaluations our CMA-ES and pycma need to minimise them."""

import warnings

import numpy as np

from phenogym.genomes.labelled import Labelled
from phenogym.genomes.vectors import GaussianVariation, Vectors, VectorSpace
from phenogym.search.strategies.search import StrategySearch
from phenogym.search.strategies.settings import StrategySettings

with warnings.catch_warnings(action="ignore"):
    import cma

POPULATION, SIGMA, PRECISION, MOST_GENERATIONS = 16, 0.5, 1e-8, 3_000
FUNCTIONS = {
    "sphere": lambda x: (x**2).sum(axis=1),
    "ellipsoid": lambda x: x**2 @ np.logspace(0, 6, x.shape[1]),
    "cigar": lambda x: x[:, 0] ** 2 + 1e6 * (x[:, 1:] ** 2).sum(axis=1),
    "rosenbrock": lambda x: (100 * ((x[:, :-1] + 1) ** 2 - x[:, 1:] - 1) ** 2 + x[:, :-1] ** 2).sum(axis=1),
}
"""Each is least at zero, where float32 genomes are finest."""


def ours(search, function, size, seed):
    settings = StrategySettings(search=search, population=POPULATION, sigma=SIGMA)
    strategy = StrategySearch(settings, GaussianVariation(VectorSpace(np.ones(size)), SIGMA, 1), seed)
    strategy.start(Labelled.alike(Vectors(np.full((1, size), -1, np.float32))))
    return _evaluations(lambda: strategy.ask().weights, lambda _, values: strategy.tell(-values), function)


def pycma(search, function, size, seed):
    rng = np.random.default_rng(seed)
    options = {"popsize": POPULATION, "CMA_active": False, "CMA_diagonal": search == "sep-cma", "verbose": -9}
    options |= {"seed": np.nan, "randn": lambda *shape: rng.standard_normal(shape)}
    strategy = cma.CMAEvolutionStrategy(np.full(size, -1.0), SIGMA, options)
    return _evaluations(strategy.ask, lambda points, values: strategy.tell(points, values.tolist()), function)


def _evaluations(ask, tell, function):
    """Infinite for a run that is caught in a local minimum."""
    for generation in range(1, MOST_GENERATIONS + 1):
        points = ask()
        values = FUNCTIONS[function](np.array(points, float))
        if values.min() < PRECISION:
            return generation * POPULATION
        if np.ptp(values) < PRECISION**2:
            break
        tell(points, values)
    return np.inf
