"""What the searches that breed from parents share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phenogym.genomes.labelled import Labelled, LabelledVariation
from phenogym.genomes.variation import BatchVariation, Parents, filled
from phenogym.search.base import BaseSearch, generator_for
from phenogym.storage.archives import Arrays, nest, unnest


class GeneticSearch(BaseSearch):
    """Holds a generation, and breeds the next with any variation. Subclasses choose the parents."""

    def __init__(
        self, settings: Any, variation: BatchVariation, seed: int, genomes: Labelled | None = None, generation: int = 0
    ) -> None:
        self.settings, self.variation = settings, LabelledVariation(variation)
        self.seed, self.generation = seed, generation
        self.genomes = self.variation.initial(settings.population, self.generator()) if genomes is None else genomes

    def generator(self) -> np.random.Generator:
        return generator_for(self.seed, self.generation)

    def ask(self) -> Any:
        return self.genomes.genomes

    @property
    def labels(self) -> np.ndarray:
        return self.genomes.labels

    def start(self, genomes: Labelled) -> None:
        self.genomes = filled(self.variation.adopt(genomes), self.settings.population, self.variation, self.generator())

    def breed(self, chosen: np.ndarray, strength: float) -> None:
        self.generation += 1
        rng = self.generator()
        parents = Parents.among(chosen, self.settings.population, self.settings.crossover, rng)
        self._breed(self.genomes, parents, rng, strength)

    def _breed(self, genomes: Labelled, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> None:
        self.genomes = self.variation.breed(genomes, parents, rng, strength)

    def inherit(self, genomes: Any) -> None:
        self.genomes = self.variation.adopt(Labelled(genomes, self.labels))

    def recode(self, settings: Any, variation: BatchVariation, convert: Callable[[Labelled], Labelled]) -> None:
        """Go on in another encoding, into which `convert` turns genomes."""
        self.settings, self.variation, self.genomes = settings, LabelledVariation(variation), convert(self.genomes)

    def state(self) -> Arrays:
        return nest("genomes", self.genomes.arrays()) | nest("variation", self.variation.state())

    def sizes(self) -> tuple[int, ...]:
        """Those that a generation may have."""
        return (self.settings.population,)

    def restore(self, state: Arrays) -> None:
        self.genomes = self.variation.load(unnest("genomes", state))
        self.variation.restore(unnest("variation", state))
        if len(self.genomes) not in self.sizes():
            raise ValueError("the population has the wrong size")
