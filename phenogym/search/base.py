"""The search seam."""

from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from phenogym.storage import Arrays


class Genomes(Protocol):
    """Some genomes, held together in a few arrays. Never changed once made."""

    def __len__(self) -> int: ...

    def take(self, indices: Any) -> Self:
        """A copy of the genomes at `indices`."""

    def arrays(self) -> Arrays: ...

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self: ...


class Search(Protocol):
    def ask(self) -> Genomes:
        """The generation to evaluate. It stays the same until `tell`."""

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        """Make the next generation, and return what the run's history should say of this one.

        Higher fitness is better, and NaN ranks last.
        """

    def state(self) -> Arrays:
        """All that `restore` needs to go on exactly as this search would."""

    def restore(self, state: Arrays) -> None: ...


@runtime_checkable
class CentredSearch(Search, Protocol):
    def centre(self) -> Genomes:
        """The genome that a generation is sampled around. It challenges the champion in place of the best sample."""


class BreedingSearch(Search, Protocol):
    @property
    def parents(self) -> np.ndarray:
        """The place of each genome's fitter parent in the generation before."""


def rankable(fitness: np.ndarray) -> np.ndarray:
    """Fitness with every failure, be it NaN or infinite, at minus infinity."""
    return np.where(np.isfinite(fitness), fitness, -np.inf)


def generator_for(seed: int, generation: int) -> np.random.Generator:
    """A search draws from a new generator each generation, so that it has no generator state to save."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0, generation)))
