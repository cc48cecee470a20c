"""Genomes that each carry a number, which their offspring inherit.

A population labels each genome with the observation statistics that it acts under. A search carries the labels along,
and need not know what they mean.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from phenogym.genomes.base import Genomes
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.storage.archives import Arrays

LABELS = "$labels"


@dataclass(frozen=True, eq=False)
class Labelled:
    genomes: Any
    labels: np.ndarray

    @classmethod
    def alike(cls, genomes: Genomes, label: int = 0) -> Self:
        return cls(genomes, np.full(len(genomes), label))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, indices: Any) -> Self:
        indices = np.asarray(indices, np.int64)
        return type(self)(self.genomes.take(indices), self.labels[indices])

    def arrays(self) -> Arrays:
        """Labels that are all 0 are left out."""
        return self.genomes.arrays() | ({LABELS: self.labels} if self.labels.any() else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays, load: Callable[[Arrays], Genomes]) -> Self:
        genomes = load({name: array for name, array in arrays.items() if name != LABELS})
        labels = arrays.get(LABELS, np.zeros(len(genomes), np.int64))
        if labels.shape != (len(genomes),) or labels.dtype != np.int64 or labels.min(initial=0) < 0:
            raise ValueError("its genomes' labels do not fit")
        return cls(genomes, labels)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        genomes = type(parts[0].genomes).join([part.genomes for part in parts])
        return cls(genomes, np.concatenate([part.labels for part in parts]))


@dataclass
class LabelledVariation(BatchVariation[Labelled]):
    """A child has its first parent's label. Genes mean something else under another label, so those never cross."""

    inner: BatchVariation

    def initial(self, count: int, rng: np.random.Generator) -> Labelled:
        return Labelled.alike(self.inner.initial(count, rng))

    def breed(self, genomes: Labelled, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> Labelled:
        first, second, elite = parents
        labels = genomes.labels[first]
        second = np.where(genomes.labels[second] == labels, second, first)
        return Labelled(self.inner.breed(genomes.genomes, Parents(first, second, elite), rng, strength), labels)

    def distances(self, genomes: Labelled, members: np.ndarray, others: Labelled, other: int) -> np.ndarray:
        return self.inner.distances(genomes.genomes, members, others.genomes, other)

    def speciate(self, genomes: Labelled, representatives: Labelled, threshold: float) -> np.ndarray:
        return self.inner.speciate(genomes.genomes, representatives.genomes, threshold)

    def adopt(self, genomes: Labelled) -> Labelled:
        return Labelled(self.inner.adopt(genomes.genomes), genomes.labels)

    def load(self, arrays: Arrays) -> Labelled:
        return Labelled.from_arrays(arrays, self.inner.load)

    def state(self) -> Arrays:
        return self.inner.state()

    def restore(self, state: Arrays) -> None:
        self.inner.restore(state)
