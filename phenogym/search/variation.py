"""The half of an encoding that a search sees: how genomes are made and varied."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from phenogym.storage import Arrays


class Parents(NamedTuple):
    """For each child, the indices of its parents."""

    first: np.ndarray  # the fitter
    second: np.ndarray  # the same as `first` where there is no crossover
    elite: np.ndarray  # whether the child is an unchanged copy

    @classmethod
    def among(cls, chosen: np.ndarray, count: int, crossover: float, rng: np.random.Generator) -> "Parents":
        """Each of `chosen` is the first parent equally often."""
        first = np.resize(chosen, count)
        second = np.where(rng.random(count) < crossover, rng.choice(chosen, count), first)
        return cls(first, second, np.zeros(count, np.bool_))


class Variation(Protocol):
    def initial(self, count: int, rng: np.random.Generator) -> Any:
        """Fresh genomes."""

    def breed(self, genomes: Any, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> Any:
        """A child of each pair of parents. `strength` scales mutation, and at 0 leaves only crossover."""

    def adopt(self, genomes: Any) -> Any:
        """Genomes from elsewhere, made fit to breed with each other and with any that are made later."""

    def load(self, arrays: Arrays) -> Any:
        """Checked genomes from a file's arrays."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...


class MeasuredVariation(Variation, Protocol):
    """What species need besides."""

    def speciate(self, genomes: Any, representatives: Any, threshold: float) -> np.ndarray:
        """For each genome, the index of the first representative that is nearer than `threshold`.

        A genome that has none becomes a further representative.
        """


def filled(genomes: Any, count: int, variation: Variation, rng: np.random.Generator) -> Any:
    """Exactly `count` genomes: the first of those given, and then mutants of them."""
    sources = np.arange(count) % len(genomes)
    return variation.breed(genomes, Parents(sources, sources, np.arange(count) < len(genomes)), rng)
