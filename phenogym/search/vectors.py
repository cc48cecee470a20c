"""Genomes that are plain vectors of weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from phenogym.errors import InputError
from phenogym.storage import Arrays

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

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.weights for part in parts]))

    @classmethod
    def from_arrays(cls, arrays: Arrays, size: int) -> Self:
        weights = arrays["weights"]
        if weights.dtype != np.float32 or weights.shape[1:] != (size,) or not np.isfinite(weights).all():
            raise ValueError(f"a genome must be {size:,} finite weights")
        return cls(np.ascontiguousarray(weights))


def check_population(count: int, size: int) -> None:
    if count * size > MAX_POPULATION_WEIGHTS:
        raise InputError(
            f"The population would hold {count * size:,} weights, which need {4 * count * size / 1e9:,.2f} GB; the "
            f"limit is {MAX_POPULATION_WEIGHTS:,}. Use a smaller population or network, or the agent hyperneat."
        )
