"""What every kind of genome provides, and what those that users can read and edit add."""

from collections.abc import Sequence
from typing import Any, Protocol, Self, TypeVar, runtime_checkable

import numpy as np

from phenogym.errors import InputError
from phenogym.storage.archives import Arrays


class Genomes(Protocol):
    """Some genomes, held together in a few arrays. A search never changes them once they are made."""

    def __len__(self) -> int: ...

    def take(self, indices: Any) -> Self:
        """A copy of the genomes at `indices`."""

    def arrays(self) -> Arrays: ...

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self: ...


G = TypeVar("G", bound=Genomes)


@runtime_checkable
class EditableGenomes(Genomes, Protocol):
    """Genomes that a policy's `genes` and `with_genes` work on. Those two methods are given just one genome."""

    def genes(self) -> Any:
        """A copy, as the user sees it."""

    def with_genes(self, genes: Any) -> Self:
        """Raises `InputError` for genes that do not fit."""

    def sizes(self) -> np.ndarray:
        """What the objective ``size`` keeps small, for each genome."""

    def parameters(self) -> int:
        """How many real numbers they hold."""


def editable(genomes: Genomes) -> EditableGenomes:
    if not isinstance(genomes, EditableGenomes):
        raise InputError(
            f"Genomes of the class {type(genomes).__name__} have neither genes nor a size. Define the methods genes, "
            "with_genes, sizes and parameters, or build on phenogym.plugins.Variation."
        )
    return genomes


def genome_bytes(genome: Genomes) -> list[bytes]:
    return [np.asarray(array).tobytes() for array in genome.arrays().values()]


def real_numbers(genomes: Genomes) -> int:
    """How many there are in its arrays."""
    arrays = [
        array[name] if name else array for array in genomes.arrays().values() for name in array.dtype.names or [""]
    ]
    return sum(array.size for array in arrays if array.dtype.kind == "f")


def checked_genes(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            genes = np.array(values, np.float32)
    except (TypeError, ValueError):
        genes = np.array(np.nan)
    if genes.shape != shape or not np.isfinite(genes).all():
        wanted = f"{shape[0]:,} finite numbers" if shape else "a finite number"
        raise InputError(f"Give {wanted}, not {values!r:.60}.")
    return genes
