"""NEAT's population: species that form, improve, stagnate and die."""

from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.search.base import generator_for, rankable
from phenogym.search.neat.selection import choose_parents, offspring_quotas
from phenogym.search.neat.settings import PopulationSettings
from phenogym.search.neat.variation import Variation
from phenogym.storage import Arrays, nest, unnest

SPECIES = np.dtype([("id", "<i8"), ("best", "<f8"), ("improved", "<i8")])
THRESHOLD_GAIN = 0.15
THRESHOLD_RANGE = (1e-3, 1e6)


class SpeciatedSearch:
    """A `BreedingSearch` over the genomes of any `Variation`."""

    def __init__(self, settings: PopulationSettings, variation: Variation, seed: int) -> None:
        self.settings, self.variation, self.seed = settings, variation, seed
        self.generation = 0
        self.threshold = settings.species_threshold
        self.genomes = variation.initial(settings.population, generator_for(seed, 0))
        self.parents = np.arange(settings.population)
        self._species = np.zeros(0, SPECIES)
        self._representatives = self.genomes.take([])
        self._next_species = 0

    def ask(self) -> Any:
        return self.genomes

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        if np.shape(fitness) != (len(self.genomes),):
            raise InputError(f"Give one fitness for each of {len(self.genomes)} genomes, not {np.shape(fitness)}.")
        fitness = rankable(fitness)
        self.generation += 1
        rng = generator_for(self.seed, self.generation)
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
        self.genomes, self.parents = self.variation.breed(self.genomes, parents, rng), parents.first
        return summary

    def take_over(self, other: "SpeciatedSearch", genomes: Any) -> None:
        """Go on from another search, with its population in another encoding. Species form anew."""
        self.generation, self.parents, self._next_species = other.generation, other.parents, other._next_species
        self.genomes = genomes

    def _speciate(self) -> np.ndarray:
        """Put each genome in the oldest species that is near enough. Returns its row of the species table."""
        membership = np.empty(len(self.genomes), np.int64)
        homeless = np.arange(len(self.genomes))
        known, row = len(self._species), 0
        while len(homeless):
            source, index = (self._representatives, row) if row < known else (self.genomes, homeless[0])
            near = self.variation.distances(self.genomes, homeless, source, index) < self.threshold
            membership[homeless[near]] = row
            homeless = homeless[~near]
            row += 1
        founded = [(self._next_species + new, -np.inf, self.generation) for new in range(row - known)]
        self._next_species += len(founded)
        occupied, membership = np.unique(membership, return_inverse=True)
        self._species = np.concatenate([self._species, np.array(founded, SPECIES)])[occupied]
        return membership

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

    def _adapt_threshold(self, count: int) -> None:
        """Steps are proportional, so that the threshold finds the scale of any genome's distances."""
        if target := min(self.settings.target_species, max(self.settings.population // 4, 1)):
            self.threshold = float(np.clip(self.threshold * (count / target) ** THRESHOLD_GAIN, *THRESHOLD_RANGE))

    def state(self) -> Arrays:
        return {
            "counters": np.array([self.generation, self._next_species]),
            "threshold": np.array(self.threshold),
            "species": self._species.copy(),
            "parents": self.parents,
            **nest("genomes", self.genomes.arrays()),
            **nest("representatives", self._representatives.arrays()),
            **nest("variation", self.variation.state()),
        }

    def restore(self, state: Arrays) -> None:
        self.generation, self._next_species = state["counters"].tolist()
        self.threshold = float(state["threshold"])
        self._species, self.parents = state["species"].astype(SPECIES), state["parents"]
        self.genomes = self.variation.load(unnest("genomes", state))
        self._representatives = self.variation.load(unnest("representatives", state))
        self.variation.restore(unnest("variation", state))
        if (len(self.genomes), len(self._representatives)) != (self.settings.population, len(self._species)):
            raise ValueError("the population has the wrong size")
