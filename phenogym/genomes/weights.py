"""NEAT's crossover and weight mutation on a fixed topology (FT-NEAT)."""

from dataclasses import dataclass

import numpy as np

from phenogym.compiled import kernel
from phenogym.compiled.streams import new_streams, next_uniform
from phenogym.genomes.graphs.breeding import Rates, mutated_weight, mutation_scale
from phenogym.genomes.graphs.variation import fresh_weights, rates_of
from phenogym.genomes.settings import WeightSettings
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.genomes.vectors import Vectors
from phenogym.storage.archives import Arrays


@dataclass
class VectorVariation(BatchVariation[Vectors]):
    settings: WeightSettings
    size: int

    def initial(self, count: int, rng: np.random.Generator) -> Vectors:
        return Vectors(fresh_weights(self.settings, (count, self.size), rng))

    def distances(self, genomes: Vectors, members: np.ndarray, others: Vectors, other: int) -> np.ndarray:
        gaps = genomes.weights[members]
        gaps -= others.weights[other]
        return self.settings.weight_coefficient * np.abs(gaps, out=gaps).mean(axis=1)

    def breed(self, genomes: Vectors, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> Vectors:
        children = genomes.weights[parents.first]
        rates = rates_of(self.settings).scaled(strength)
        _breed(genomes.weights, *parents, rates, new_streams(rng, len(children)), children)
        return Vectors(children)

    def load(self, arrays: Arrays) -> Vectors:
        return Vectors.from_arrays(arrays, self.size)


@kernel
def _breed(
    weights: np.ndarray, first: np.ndarray, second: np.ndarray, elite: np.ndarray, rates: Rates,
    streams: np.ndarray, children: np.ndarray,
) -> None:  # fmt: skip
    """Cross and mutate `children`, which start as copies of their first parents."""
    for child in range(len(children)):
        stream, own, mate = streams[child:], children[child], weights[second[child]]
        if elite[child]:
            continue
        if second[child] != first[child]:
            for gene in range(len(own)):
                kept, offered = own[gene], mate[gene]
                own[gene] = offered if next_uniform(stream, 0) < 0.5 else kept
        if next_uniform(stream, 0) < rates.weight_mutation:
            scale = mutation_scale(rates, stream)
            for gene in range(len(own)):
                own[gene] = mutated_weight(own[gene], scale, rates, stream)
