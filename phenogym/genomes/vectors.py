"""Genomes that are plain vectors of weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from phenogym.errors import InputError, check_count
from phenogym.genomes.base import checked_genes
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.storage.archives import Arrays

MAX_POPULATION_WEIGHTS = 100_000_000


@dataclass(frozen=True, eq=False)
class Vectors:
    weights: np.ndarray  # float32 (genomes, size)

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, indices: Any) -> Self:
        return type(self)(self.weights[np.asarray(indices, np.int64)])

    def arrays(self) -> Arrays:
        return {"weights": self.weights}

    def sizes(self) -> np.ndarray:
        """All have as many genes, so their size is the sum of their genes' magnitudes."""
        return np.abs(self.weights).sum(axis=1, dtype=float)

    def genes(self) -> np.ndarray:
        return self.weights[0].copy()

    def with_genes(self, genes: Any) -> Self:
        return type(self)(checked_genes(genes, self.weights.shape[1:])[None])

    def parameters(self) -> int:
        return self.weights.size

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.weights for part in parts]))

    @classmethod
    def from_arrays(cls, arrays: Arrays, size: int) -> Self:
        weights = arrays["weights"]
        if weights.dtype != np.float32 or weights.shape[1:] != (size,) or not np.isfinite(weights).all():
            raise ValueError(f"a genome must be {size:,} finite weights")
        return cls(np.ascontiguousarray(weights))


@dataclass(frozen=True)
class VectorSpace:
    """The coordinates that a search moves, and the weights that they stand for."""

    bounds: np.ndarray
    """The largest magnitude of each coordinate of a fresh genome."""
    expand: Callable[[np.ndarray], np.ndarray] = np.asarray
    """An affine map from rows of coordinates to rows of weights."""
    from_zero: bool = False
    """Whether an evolution strategy's first mean is zero, not a fresh genome."""
    finer: "VectorSpace | None" = None
    """One with more coordinates, which a strategy moves in once it refines."""

    @property
    def origin(self) -> np.ndarray:
        """The weights at zero."""
        return self.expand(np.zeros((1, len(self.bounds))))[0]

    def fresh(self, count: int, scale: float, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(-1, 1, (count, len(self.bounds))) * (self.bounds * scale)


@dataclass
class GaussianVariation(BatchVariation[Vectors]):
    """Uniform crossover, and a normal step of size `sigma` along every coordinate."""

    space: VectorSpace
    sigma: float
    initial_scale: float

    def initial(self, count: int, rng: np.random.Generator) -> Vectors:
        return Vectors(self.space.expand(self.space.fresh(count, self.initial_scale, rng)).astype(np.float32))

    def breed(self, genomes: Vectors, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> Vectors:
        first, second = genomes.weights[parents.first], genomes.weights[parents.second]
        steps = strength * self.sigma * rng.standard_normal((len(first), len(self.space.bounds)))
        children = np.where(rng.random(first.shape, np.float32) < 0.5, first, second)
        children += self.space.expand(steps) - self.space.origin
        return Vectors(np.where(parents.elite[:, None], first, children))

    def distances(self, genomes: Vectors, members: np.ndarray, others: Vectors, other: int) -> np.ndarray:
        return np.abs(genomes.weights[members] - others.weights[other]).mean(axis=1)

    def load(self, arrays: Arrays) -> Vectors:
        return Vectors.from_arrays(arrays, len(self.space.origin))


def check_population(count: int, size: int) -> None:
    if count * size > MAX_POPULATION_WEIGHTS:
        raise InputError(
            f"The population would hold {count * size:,} weights, which need {4 * count * size / 1e9:,.2f} GB; the "
            f"limit is {MAX_POPULATION_WEIGHTS:,}. Use a smaller population or network, or the agent hyperneat."
        )


class Weights(GaussianVariation):
    """The variation of a float32 vector, for a genome or a part of one: uniform crossover, and a normal step.

    Args:
        size: How many numbers it has.
        sigma: The standard deviation of each one's step.
        spread: Fresh ones are uniform within ± this.

    Raises:
        InputError: The size is not a whole number from 1 up.
    """

    def __init__(self, size: int, sigma: float = 0.1, spread: float = 1.0) -> None:
        check_count("size", size, 1, MAX_POPULATION_WEIGHTS)
        super().__init__(VectorSpace(np.ones(size)), sigma, spread)
