"""Evolution strategies from pyribs: CMA-ES, separable CMA-ES, LM-MA-ES and OpenAI-ES."""

from collections.abc import Callable
from inspect import getmembers
from typing import Annotated, Any, Literal

import numpy as np
from numba.extending import is_jitted
from pydantic import Field

from phenogym.errors import InputError
from phenogym.search.base import generator_for, rankable
from phenogym.search.vectors import Vectors, check_population
from phenogym.settings import Settings
from phenogym.storage import Arrays

MAX_FULL_COVARIANCE = 5_000  # parameters
MATRICES = 3  # the covariance, its eigenvectors and its inverse square root
SETTLED_RATE = 0.25
MOST_DIRECTIONS = 40  # that LM-MA-ES remembers

# The attributes in which each pyribs class keeps its state, the mean first.
_COMMON = ("mean", "sigma", "ps")
_CMA = (*_COMMON, "pc", "current_eval", "cov.cov")
_STRATEGIES = {
    "cma": ("CMAEvolutionStrategy", (*_CMA, "cov.eigenbasis", "cov.eigenvalues", "cov.invsqrt", "cov.updated_eval")),
    "sep-cma": ("SeparableCMAEvolutionStrategy", _CMA),
    "lm-ma": ("LMMAEvolutionStrategy", (*_COMMON, "m", "current_gens")),
    "openai-es": ("OpenAIEvolutionStrategy", ("adam_opt._theta", "adam_opt._m", "adam_opt._v", "adam_opt._t")),
}


class StrategySettings(Settings):
    search: Literal["cma", "sep-cma", "lm-ma", "openai-es"] = "sep-cma"
    """A covariance that is full ("cma"), diagonal ("sep-cma"), a few directions ("lm-ma") or fixed ("openai-es")."""
    population: Annotated[int, Field(ge=4, le=100_000)] = 64
    """Genomes in every generation."""
    sigma: Annotated[float, Field(gt=0, le=1e3)] = 0.1
    """The first standard deviation of the samples."""
    parent_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The share of a generation that moves the mean. OpenAI-ES uses all of it."""
    learning_rate: Annotated[float, Field(gt=0, le=1e3)] = 0.01
    """The step size of OpenAI-ES's Adam."""
    scouting: Annotated[int, Field(ge=0)] = 0
    """First generations that are all freshly initialised networks. The strategy starts from the best of them."""
    settle_after: Annotated[int, Field(ge=0)] = 0
    """After this many generations the mean takes only a quarter of each step, which averages out noise; 0 for never."""
    initial_scale: Annotated[float, Field(ge=0, le=1e3)] = 1.0
    """Fresh weights are this many times PyTorch's default: uniform within ±1/√inputs."""


class StrategySearch:
    """A `CentredSearch`. `bounds` holds the largest magnitude of each freshly initialised coordinate.

    `expand` turns rows of coordinates into rows of weights, where the two are not the same.
    """

    def __init__(
        self,
        settings: StrategySettings,
        bounds: np.ndarray,
        seed: int,
        expand: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> None:
        size = len(bounds)
        _check_fits(settings, size)
        from ribs.emitters import opt  # slow to import, and not needed by workers

        name, self._saved = _STRATEGIES[settings.search]
        extras: dict[str, dict[str, float]] = {
            "lm-ma": {"n_vectors": min(settings.population, MOST_DIRECTIONS)},
            "openai-es": {"lr": settings.learning_rate},
        }
        extra = extras.get(settings.search, {})
        kind = getattr(opt, name)
        for _, helper in getmembers(kind, is_jitted):
            helper.enable_caching()  # or each process would spend seconds compiling them again
        self._strategy = kind(settings.sigma, size, batch_size=settings.population, **extra)
        self._settings, self._bounds, self._seed = settings, bounds * settings.initial_scale, seed
        self._strategy.reset(generator_for(seed, 0).uniform(-1, 1, size) * self._bounds)
        self._generation, self._expand = 0, expand
        self._asked: Vectors | None = None

    def ask(self) -> Vectors:
        if self._asked is None:
            # pyribs takes no generator as an argument. A new one each generation leaves none to be saved.
            self._strategy._rng = rng = generator_for(self._seed, self._generation + 1)
            if self._generation < self._settings.scouting:
                samples = rng.uniform(-1, 1, (self._settings.population, len(self._bounds))) * self._bounds
                samples[0] = self._mean  # the best so far must defend its place
            else:
                samples = self._strategy.ask()
            self._samples, self._asked = samples, self._genomes(samples)
        return self._asked

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        self.ask()
        fitness = rankable(fitness)
        ranking = np.argsort(-fitness, kind="stable")
        if self._generation < self._settings.scouting:
            self._mean = self._samples[ranking[0]].astype(np.float32).astype(float)
        else:
            parents = min(max(int(self._settings.parent_share * len(ranking)), 1), int(np.isfinite(fitness).sum()))
            before = self._mean
            self._strategy.tell(ranking, fitness, parents)
            if 0 < self._settings.settle_after <= self._generation:
                self._mean = before + SETTLED_RATE * (self._mean - before)
        self._generation, self._asked = self._generation + 1, None
        return {"sigma": float(getattr(self._strategy, "sigma", self._settings.sigma))}

    def centre(self) -> Vectors:
        return self._genomes(self._mean[None])

    @property
    def _mean(self) -> np.ndarray:
        return getattr(*self._holder(self._saved[0])).copy()

    @_mean.setter
    def _mean(self, mean: np.ndarray) -> None:
        setattr(*self._holder(self._saved[0]), mean)

    def _genomes(self, points: np.ndarray) -> Vectors:
        return Vectors(self._expand(points).astype(np.float32))

    def state(self) -> Arrays:
        values = {name: np.asarray(getattr(*self._holder(name))) for name in self._saved}
        return values | {"generation": np.array(self._generation)}

    def restore(self, state: Arrays) -> None:
        for name in self._saved:
            if state[name].shape != np.shape(getattr(*self._holder(name))):
                raise ValueError(f"{name} has the wrong shape")
            setattr(*self._holder(name), state[name].copy() if state[name].ndim else state[name].item())
        self._generation, self._asked = int(state["generation"]), None

    def _holder(self, name: str) -> tuple[Any, str]:
        owner, _, attribute = name.rpartition(".")
        return getattr(self._strategy, owner) if owner else self._strategy, attribute


def _check_fits(settings: StrategySettings, size: int) -> None:
    if settings.search == "cma" and size > MAX_FULL_COVARIANCE:
        raise InputError(
            f"A full covariance for {size:,} parameters needs {MATRICES * 8 * size**2 / 1e9:,.1f} GB; the limit is "
            f'{MAX_FULL_COVARIANCE:,} parameters. Use search = "sep-cma" or "lm-ma".'
        )
    if settings.search == "lm-ma" and 2 * settings.population > size:
        raise InputError(
            f"LM-MA-ES needs at least twice as many parameters as genomes, but there are {size:,} for "
            f'{settings.population:,}. Use a smaller population, or search = "cma".'
        )
    if settings.search == "openai-es" and settings.population % 2:
        raise InputError(f"OpenAI-ES samples mirrored pairs, so population = {settings.population} must be even.")
    check_population(settings.population, size)
