"""Genomes of several named parts, such as a body and a brain, each varied in its own way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from phenogym.errors import InputError, unknown
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.storage.archives import Arrays, nest, unnest


@dataclass(frozen=True, eq=False)
class PartedGenomes:
    parts: dict[str, Any]
    """The `Genomes` of each part. Genome ``g`` is made of genome ``g`` of each."""

    def __len__(self) -> int:
        return len(next(iter(self.parts.values())))

    def take(self, indices: Any) -> Self:
        return type(self)({name: part.take(indices) for name, part in self.parts.items()})

    def arrays(self) -> Arrays:
        return {key: array for name, part in self.parts.items() for key, array in nest(name, part.arrays()).items()}

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls({name: type(own).join([one.parts[name] for one in parts]) for name, own in parts[0].parts.items()})

    def genes(self) -> dict[str, Any]:
        return {name: part.genes() for name, part in self.parts.items()}

    def with_genes(self, genes: Any) -> Self:
        if not (isinstance(genes, Mapping) and genes.keys() == self.parts.keys()):
            raise InputError(f"Give a dict with the genes of each of {', '.join(self.parts)}, not {genes!r:.60}.")
        return type(self)({name: part.with_genes(genes[name]) for name, part in self.parts.items()})

    def sizes(self) -> np.ndarray:
        return np.sum([part.sizes() for part in self.parts.values()], axis=0)

    def parameters(self) -> int:
        return sum(part.parameters() for part in self.parts.values())


class Parts(BatchVariation[PartedGenomes]):
    """The variation of a genome that has named parts. That genome is a dict, with an entry for each part.

    Each part is crossed and mutated by its own variation. The distance between two genomes is the sum over their parts.

    Args:
        variations: Each part's, by its name.
        rates: For any of the parts, the chance that it is varied in a child; 1 if not given. Otherwise the child has
            that part of its fitter parent, unchanged.

    Raises:
        InputError: There is no part, a name is no identifier, or a rate is not from 0 to 1.
    """

    def __init__(self, variations: Mapping[str, BatchVariation], rates: Mapping[str, float] | None = None) -> None:
        if not (isinstance(variations, Mapping) and variations):
            raise InputError(f"Bad parts = {variations!r:.60}: give a dict with a variation for each name.")
        for name, variation in variations.items():
            if not (isinstance(name, str) and name.isidentifier() and isinstance(variation, BatchVariation)):
                raise InputError(f"Bad part {name!r:.60}: give a name like body, and an instance of a Variation.")
        for name, rate in (rates or {}).items():
            if name not in variations:
                raise unknown("part", name, variations)
            if not (isinstance(rate, Real) and 0 <= rate <= 1):
                raise InputError(f"Bad rate of {name} = {rate!r:.60}: give a chance from 0 to 1.")
        self._variations, self._rates = dict(variations), dict(rates or {})

    @property
    def names(self) -> list[str]:
        return list(self._variations)

    def only(self, names: Sequence[str]) -> "Parts":
        """The same variations, with their state, but a child has every other part unchanged."""
        return Parts(self._variations, {name: self._rates.get(name, 1) * (name in names) for name in self._variations})

    def initial(self, count: int, rng: np.random.Generator) -> PartedGenomes:
        return PartedGenomes({name: own.initial(count, rng) for name, own in self._variations.items()})

    def breed(
        self, genomes: PartedGenomes, parents: Parents, rng: np.random.Generator, strength: float = 1.0
    ) -> PartedGenomes:
        children = {}
        for name, own in self._variations.items():
            unchanged = parents.elite | (rng.random(len(parents.elite)) >= self._rates.get(name, 1))
            second = np.where(unchanged, parents.first, parents.second)
            children[name] = own.breed(genomes.parts[name], Parents(parents.first, second, unchanged), rng, strength)
        return PartedGenomes(children)

    def distances(self, genomes: PartedGenomes, members: np.ndarray, others: PartedGenomes, other: int) -> np.ndarray:
        each = [
            own.distances(genomes.parts[name], members, others.parts[name], other)
            for name, own in self._variations.items()
        ]
        return np.sum(each, axis=0)

    def adopt(self, genomes: PartedGenomes) -> PartedGenomes:
        return PartedGenomes({name: own.adopt(genomes.parts[name]) for name, own in self._variations.items()})

    def load(self, arrays: Arrays) -> PartedGenomes:
        parts = {name: own.load(unnest(name, arrays)) for name, own in self._variations.items()}
        if len(set(map(len, parts.values()))) > 1 or {key.partition(".")[0] for key in arrays} != parts.keys():
            raise ValueError("its parts do not match")
        return PartedGenomes(parts)

    def state(self) -> Arrays:
        states = (nest(name, own.state()) for name, own in self._variations.items())
        return {key: array for state in states for key, array in state.items()}

    def restore(self, state: Arrays) -> None:
        for name, own in self._variations.items():
            own.restore(unnest(name, state))
