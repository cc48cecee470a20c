"""NEAT's search (Stanley and Miikkulainen 2002): species that form, improve, stagnate and die."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.search.base import BaseSearch, Page, one_each
from phenogym.search.genetic import GeneticSearch
from phenogym.search.pareto import ParetoSearch
from phenogym.search.selection import choose_parents, offspring_quotas
from phenogym.search.settings import SpeciesSettings
from phenogym.storage.archives import Arrays, nest, unnest

SPECIES = np.dtype([("id", "<i8"), ("best", "<f8"), ("improved", "<i8")])
THRESHOLD_GAIN = 0.15
THRESHOLD_RANGE = (1e-3, 1e6)
TOO_MANY = 1.5  # times the target; a generation with more species than that is sorted again under a higher threshold


class SpeciatedSearch(GeneticSearch):
    def __init__(self, settings: SpeciesSettings, variation: BatchVariation, seed: int) -> None:
        super().__init__(settings, variation, seed)
        self._parents = np.arange(settings.population)
        self._next_species = 0
        self._dissolve_species()

    def _dissolve_species(self) -> None:
        self.threshold = self.settings.species_threshold
        self._species, self._representatives = np.zeros(0, SPECIES), self.genomes.take([])

    @property
    def parents(self) -> np.ndarray:
        return self._parents

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        fitness = one_each(fitness, len(self.genomes))
        self.generation += 1
        rng = self.generator()
        membership = self._speciate()
        sizes = np.bincount(membership)
        summary = {
            "species": dict(zip(map(str, self._species["id"].tolist()), sizes.tolist(), strict=True)),
            "threshold": self.threshold,
        }
        quotas = offspring_quotas(fitness, membership, self._fertile(fitness, membership))
        parents = choose_parents(fitness, membership, quotas, self.settings, rng)

        # Each species that goes on is represented by a random one of this generation's members.
        random_members = np.argsort(membership, kind="stable")[np.cumsum(sizes) - 1 - rng.integers(sizes)]
        self._representatives = self.genomes.take(random_members[quotas > 0])
        self._species = self._species[quotas > 0]
        self._adapt_threshold(len(sizes))
        self._breed(self.genomes, parents, rng)
        return summary

    def _breed(self, genomes: Any, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> None:
        super()._breed(genomes, parents, rng, strength)
        self._parents = parents.first

    def by_pareto_rank(self) -> BaseSearch:
        return ParetoSearch(self.settings, self.variation.inner, self.seed, self.genomes, self.generation)

    def forget_scores(self) -> None:
        self._species["best"], self._species["improved"] = -np.inf, self.generation

    def recode(self, settings: Any, variation: Any, convert: Callable[[Any], Any]) -> None:
        super().recode(settings, variation, convert)
        self._dissolve_species()

    def report(self, page: Page) -> None:
        page.species()

    def _speciate(self) -> np.ndarray:
        """Each genome's row of the species table, which gains the species that are founded and loses the empty."""
        while True:
            rows = self.variation.speciate(self.genomes, self._representatives, self.threshold)
            occupied = np.bincount(rows) > 0
            if not occupied.sum() > TOO_MANY * self._target > 0 or self.threshold >= THRESHOLD_RANGE[1]:
                break
            self._adapt_threshold(int(occupied.sum()))
        if founded := max(len(occupied) - len(self._species), 0):
            new = [(self._next_species + number, -np.inf, self.generation) for number in range(founded)]
            self._species, self._next_species = np.append(self._species, np.array(new, SPECIES)), new[-1][0] + 1
        self._species = self._species[np.flatnonzero(occupied)]
        return (occupied.cumsum() - 1)[rows]

    def _fertile(self, fitness: np.ndarray, membership: np.ndarray) -> np.ndarray:
        """Note each species' progress, and say which may breed. The one with the best genome always may."""
        best = np.full(len(self._species), -np.inf)
        np.maximum.at(best, membership, fitness)
        self._species["improved"][best > self._species["best"]] = self.generation
        self._species["best"] = np.maximum(best, self._species["best"])
        # Novelty is relative to its own generation, so it cannot show whether a species still improves.
        patience = np.inf if self.settings.novelty else self.settings.stagnation or np.inf
        fertile = self.generation - self._species["improved"] < patience
        fertile[membership[fitness.argmax()]] = True
        return fertile

    @property
    def _target(self) -> int:
        return min(self.settings.target_species, max(self.settings.population // 4, 1))

    def _adapt_threshold(self, count: int) -> None:
        """Steps are proportional, so that the threshold finds the scale of any genome's distances."""
        if self._target:
            step = (count / self._target) ** THRESHOLD_GAIN
            self.threshold = min(max(self.threshold * step, THRESHOLD_RANGE[0]), THRESHOLD_RANGE[1])

    def state(self) -> Arrays:
        return super().state() | {
            "counters": np.array([self.generation, self._next_species]),
            "threshold": np.array(self.threshold),
            "species": self._species.copy(),
            "parents": self._parents,
            **nest("representatives", self._representatives.arrays()),
        }

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.generation, self._next_species = state["counters"].tolist()
        self.threshold = float(state["threshold"])
        self._species, self._parents = state["species"].astype(SPECIES), state["parents"]
        self._representatives = self.variation.load(unnest("representatives", state))
        if len(self._representatives) != len(self._species):
            raise ValueError("a species has no representative")
