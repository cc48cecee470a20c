"""Protecting innovation (Cheney, Bongard, SunSpiral and Lipson 2018), for any genome of parts.

A new body makes its brain worse, so selection would drop it before the brain had caught up. Here a genome has an age,
which is 0 when its protected part has changed, and one that is young need only beat those that are no older.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from phenogym.errors import InputError, unknown
from phenogym.genomes.labelled import Labelled, LabelledVariation
from phenogym.genomes.parts import Parts
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.search.base import BaseSearch, one_each
from phenogym.search.genetic import GeneticSearch
from phenogym.search.pareto import ParetoSearch, pareto_ranks
from phenogym.search.settings import ProtectionSettings
from phenogym.storage.archives import Arrays

SETTLING_STEP = 0.5
Expression = Callable[[Any], Sequence[Hashable]]
"""From the protected part of some genomes, to what each makes. A mutation that leaves that alone is no innovation."""


class ProtectedSearch(GeneticSearch):
    """A generation is the survivors, which are scored again so that luck wears off, and then their offspring."""

    def __init__(self, settings: ProtectionSettings, parts: BatchVariation, seed: int, expression: Expression) -> None:
        if not isinstance(parts, Parts):
            raise InputError("Only a genome of Parts can have one that is protected. Leave that setting out.")
        if settings.protected not in parts.names:
            raise unknown("part", settings.protected, parts.names)
        super().__init__(settings, parts, seed)
        others = [name for name in parts.names if name != settings.protected]
        self._changes = [LabelledVariation(parts.only(names)) for names in ([settings.protected], others)]
        self._rate = settings.protected_rate if others else 1.0
        self._until = settings.protected_until if others else 0
        self._expression = expression
        self._ages, self._parents = np.zeros(settings.population, np.int64), np.full(settings.population, -1)

    @property
    def parents(self) -> np.ndarray | None:
        return self._parents if self._parents.min() >= 0 else None

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        count = self.settings.population
        fitness = one_each(fitness, count)
        is_settling = 0 < self._until <= self.generation + 1
        youth = -self._ages * (self.settings.protection and not is_settling)
        ranks = np.where(np.isfinite(fitness), pareto_ranks(np.column_stack([fitness, youth])), count)
        kept = np.lexsort((-fitness, ranks))[: min(math.ceil(self.settings.survival * count), count - 1)]
        summary = {"age": self._ages[fitness.argmax()], "kinds": len(set(self._made(self.genomes.take(kept))))}
        self._replace(kept, len(kept), *((0, SETTLING_STEP) if is_settling else (self._rate, 1.0)))
        return summary

    def breed(self, chosen: np.ndarray, strength: float) -> None:
        self._replace(chosen, 0, self._rate, strength)

    def _replace(self, chosen: np.ndarray, survivors: int, rate: float, strength: float) -> None:
        self.generation += 1
        rng, count = self.generator(), self.settings.population - survivors
        parents, varied = rng.permutation(np.resize(chosen, count)), rng.binomial(count, rate)
        groups = [self.genomes.take(chosen[:survivors])]
        mates = np.concatenate([parents[:varied], self._mates(parents[varied:], chosen, rng)])
        for change, own in zip(self._changes, (slice(varied), slice(varied, None)), strict=True):
            if len(parents[own]):
                pairs = Parents(parents[own], mates[own], np.zeros(len(parents[own]), bool))
                groups.append(change.breed(self.genomes, pairs, rng, strength))
        genomes, self._parents = Labelled.join(groups), np.concatenate([chosen[:survivors], parents])
        self._ages, new = self._ages[self._parents] + 1, np.arange(survivors, survivors + varied)
        before, after = self._made(self.genomes.take(parents[:varied])), self._made(genomes.take(new))
        self._ages[new[np.array([one != other for one, other in zip(before, after, strict=True)], bool)]] = 0
        self.genomes = genomes

    def _mates(self, parents: np.ndarray, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each parent, itself or one of the chosen whose protected part makes the same."""
        made = dict(zip(chosen.tolist(), self._made(self.genomes.take(chosen)), strict=True))
        alike = [rng.choice([other for other in made if made[other] == made[one]]) for one in parents.tolist()]
        return np.where(rng.random(len(parents)) < self.settings.crossover, np.array(alike, np.int64), parents)

    def _made(self, genomes: Labelled) -> Sequence[Hashable]:
        return self._expression(genomes.genomes.parts[self.settings.protected]) if len(genomes) else ()

    def by_pareto_rank(self) -> BaseSearch:
        return ParetoSearch(self.settings, self.variation.inner, self.seed, self.genomes, self.generation)

    def state(self) -> Arrays:
        return super().state() | {"generation": np.array(self.generation), "ages": self._ages, "parents": self._parents}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.generation = int(state["generation"])
        self._ages, self._parents = (state[name].astype(np.int64) for name in ("ages", "parents"))
        if not self._ages.shape == self._parents.shape == (len(self.genomes),):
            raise ValueError("the ages have the wrong size")
