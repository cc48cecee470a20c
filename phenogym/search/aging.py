"""Aging evolution (Real, Aggarwal, Huang and Le 2019), for any genome.

No genome lives for long, however well it scored. So a lucky score is forgotten, and only a line whose children keep
scoring well survives.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from phenogym.genomes.labelled import Labelled
from phenogym.genomes.variation import BatchVariation, Parents, filled
from phenogym.search.base import BaseSearch, one_each
from phenogym.search.genetic import GeneticSearch
from phenogym.search.pareto import ParetoSearch
from phenogym.search.settings import SearchSettings
from phenogym.storage.archives import Arrays, nest, unnest


class AgingSearch(GeneticSearch):
    """The first generation fills a queue of `population` genomes. Each later one is only the next few children."""

    def __init__(self, settings: SearchSettings, variation: BatchVariation, seed: int) -> None:
        super().__init__(settings, variation, seed)
        self._queue, self._fitness = self.genomes.take([]), np.zeros(0)  # the oldest first

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        settings, scores = self.settings, np.concatenate([self._fitness, one_each(fitness, len(self.genomes))])
        living = np.arange(len(scores))[-settings.population :]
        self._queue, self._fitness = Labelled.join([self._queue, self.genomes]).take(living), scores[living]
        self.generation += 1
        rng = self.generator()
        samples = rng.integers(len(living), size=(settings.aging_children, settings.aging_sample))
        winners = samples[np.arange(len(samples)), self._fitness[samples].argmax(axis=1)]
        self._breed(self._queue, Parents(winners, winners, np.zeros(len(winners), np.bool_)), rng)
        return {}

    def by_pareto_rank(self) -> BaseSearch:
        return ParetoSearch(self.settings, self.variation.inner, self.seed, self.genomes, self.generation)

    def forget_scores(self) -> None:
        """The queue is the next generation, so it is scored again."""
        if len(self._queue):
            self.genomes = filled(self._queue, self.settings.population, self.variation, self.generator())
        self._queue, self._fitness = self.genomes.take([]), self._fitness[:0]

    def recode(self, settings: Any, variation: BatchVariation, convert: Callable[[Labelled], Labelled]) -> None:
        super().recode(settings, variation, convert)
        self._queue = convert(self._queue)

    def state(self) -> Arrays:
        own = {"generation": np.array(self.generation), "fitness": self._fitness}
        return super().state() | own | nest("queue", self._queue.arrays())

    def sizes(self) -> tuple[int, ...]:
        return self.settings.population, self.settings.aging_children

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.generation, self._fitness = int(state["generation"]), state["fitness"].astype(float)
        self._queue = self.variation.load(unnest("queue", state))
        if self._fitness.shape != (len(self._queue),):
            raise ValueError("the queue has the wrong size")
