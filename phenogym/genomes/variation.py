"""The half of an encoding that a search sees: how genomes are made and varied."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple

import numpy as np

from phenogym.genomes.base import G
from phenogym.storage.archives import Arrays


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


class BatchVariation(ABC, Generic[G]):
    """How genomes are made, varied and compared, a generation at a time."""

    @abstractmethod
    def initial(self, count: int, rng: np.random.Generator) -> G:
        """Fresh genomes."""

    @abstractmethod
    def breed(self, genomes: G, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> G:
        """A child of each pair of parents. `strength` scales mutation, and at 0 leaves only crossover."""

    @abstractmethod
    def distances(self, genomes: G, members: np.ndarray, others: G, other: int) -> np.ndarray:
        """From each of the genomes at the indices `members`, to the one of `others` at the index `other`."""

    @abstractmethod
    def load(self, arrays: Arrays) -> G:
        """Genomes from a file's arrays. Raises `ValueError` for any that are not sound."""

    def speciate(self, genomes: G, representatives: G, threshold: float) -> np.ndarray:
        """For each genome, the index of the first representative that is nearer than `threshold`.

        A genome that has none becomes a further representative.
        """
        rows, homeless, row = np.empty(len(genomes), np.int64), np.arange(len(genomes)), 0
        while len(homeless):
            source, index = (representatives, row) if row < len(representatives) else (genomes, homeless[0])
            near = self.distances(genomes, homeless, source, index) < threshold
            near[0] |= row >= len(representatives)  # a founder belongs to its species, whatever the distance says
            rows[homeless[near]] = row
            homeless, row = homeless[~near], row + 1
        return rows

    def adopt(self, genomes: G) -> G:
        """Genomes from elsewhere, made fit to breed with each other and with any that are made later."""
        return genomes

    def state(self) -> Arrays:
        """All that it remembers from one generation to the next, such as its innovation numbers."""
        return {}

    def restore(self, state: Arrays) -> None:
        """Go on from what `state` gave."""


def filled(genomes: G, count: int, variation: BatchVariation[G], rng: np.random.Generator) -> G:
    """Exactly `count` genomes: the first of those given, and then mutants of them."""
    sources = np.arange(count) % len(genomes)
    return variation.breed(genomes, Parents(sources, sources, np.arange(count) < len(genomes)), rng)
