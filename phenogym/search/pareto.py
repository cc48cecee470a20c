"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002): several objectives, ranked by Pareto dominance."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phenogym.compiled import kernel
from phenogym.genomes.variation import BatchVariation, Parents, filled
from phenogym.search.base import BaseSearch, Kept, Page
from phenogym.search.genetic import GeneticSearch
from phenogym.storage.archives import Arrays, nest, unnest


class ParetoSearch(GeneticSearch):
    """The best of the parents and their offspring survive, by front and then by crowding distance."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._survivors, self._objectives = self.genomes.take([]), np.zeros((0, 0))  # the best first

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        """A genome that failed on any objective does not survive."""
        sound = np.flatnonzero(np.isfinite(fitness).all(axis=1))
        # Offspring come first, so that of two equals the newer survives, and the search can drift over a plateau.
        pool = type(self.genomes).join([self.genomes.take(sound), self._survivors])
        objectives = np.concatenate([fitness[sound], self._objectives.reshape(-1, fitness.shape[1])])
        order = crowded_order(objectives)[: self.settings.population]
        self._survivors, self._objectives = pool.take(order), objectives[order]

        self.generation += 1
        rng, count = self.generator(), self.settings.population
        pool = self._survivors if len(order) else self.genomes
        one, other = rng.integers(len(pool), size=(2, 2, count)).min(axis=0)  # two tournaments of two
        other = np.where(rng.random(count) < self.settings.crossover, other, one)
        self._breed(pool, Parents(np.minimum(one, other), np.maximum(one, other), np.zeros(count, np.bool_)), rng)
        return {"front": len(self._front())}

    def _front(self) -> np.ndarray:
        """The survivors that no other dominates or equals, the fittest first."""
        if not len(self._objectives):
            return np.zeros(0, np.int64)
        front = np.flatnonzero(pareto_ranks(self._objectives) == 0)
        return front[np.argsort(-self._objectives[front, 0], kind="stable")]

    def kept(self) -> Kept:
        front = self._front()
        survivors = self._survivors.take(front)
        return Kept(survivors.genomes, self._objectives[front], labels=survivors.labels)

    def by_pareto_rank(self) -> BaseSearch:
        return self

    def forget_scores(self) -> None:
        """The survivors are the next generation, so they are scored again."""
        if len(self._survivors):
            self.genomes = filled(self._survivors, self.settings.population, self.variation, self.generator())
        self._survivors, self._objectives = self.genomes.take([]), self._objectives[:0]

    def recode(self, settings: Any, variation: BatchVariation, convert: Callable[[Any], Any]) -> None:
        super().recode(settings, variation, convert)
        self._survivors = convert(self._survivors)

    def report(self, page: Page) -> None:
        if len(self._survivors):
            page.front(self.kept())

    def state(self) -> Arrays:
        own = {"generation": np.array(self.generation), "objectives": self._objectives}
        return super().state() | own | nest("survivors", self._survivors.arrays())

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.generation, self._objectives = int(state["generation"]), state["objectives"].astype(float)
        self._survivors = self.variation.load(unnest("survivors", state))
        if self._objectives.ndim != 2 or len(self._objectives) != len(self._survivors):
            raise ValueError("the survivors have the wrong size")


def crowded_order(objectives: np.ndarray) -> np.ndarray:
    """The rows of `objectives` (genomes, objectives), from best to worst."""
    ranks = pareto_ranks(objectives)
    return np.lexsort((-objectives[:, 0], -crowding_distances(objectives, ranks), ranks))


def pareto_ranks(objectives: np.ndarray) -> np.ndarray:
    """Each row's front, from 0. Repeats go behind all the rest, or copies of one genome would fill the population."""
    order, ranks = np.lexsort(-objectives.T[::-1]), np.zeros(len(objectives), np.int64)
    rows, repeats = objectives[order], np.zeros(len(order), np.bool_)
    repeats[1:] = (rows[1:] == rows[:-1]).all(axis=1)
    ranks[order[~repeats]] = _sorted_ranks(rows[~repeats])
    ranks[order[repeats]] = ranks.max(initial=0) + 1
    return ranks


@kernel
def _sorted_ranks(objectives: np.ndarray) -> np.ndarray:
    """For distinct rows in falling lexicographic order, where only an earlier row can dominate a later one.

    A row that one front dominates is dominated by all fronts before it, so its own is found by bisection. With two
    objectives, a front's latest row is its best in the second, and no other need be looked at. That takes n log n.
    """
    count, width = objectives.shape
    ranks, fronts = np.zeros(count, np.int64), 0
    latest, before = np.full(count, -1), np.full(count, -1)  # each front's last row, and each row's forerunner there
    for row in range(count):
        low, high = 0, fronts
        while low < high:
            middle = (low + high) // 2
            other, dominates = latest[middle], False
            while other >= 0 and not dominates:
                dominates = True
                for column in range(1, width):
                    dominates &= objectives[other, column] >= objectives[row, column]
                other = before[other] if width > 2 else -1
            low, high = (middle + 1, high) if dominates else (low, middle)
        ranks[row], before[row], latest[low], fronts = low, latest[low], row, max(fronts, low + 1)
    return ranks


def crowding_distances(objectives: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The gap between each row's neighbours in its front, as a share of the front's span, summed over objectives."""
    distances, sizes = np.zeros(len(objectives)), np.unique(ranks, return_counts=True)[1]
    firsts, lasts = sizes.cumsum() - sizes, sizes.cumsum() - 1
    for values in objectives.T / 2:  # halved, so that no difference overflows
        order = np.lexsort((values, ranks))
        ordered, gaps = values[order], np.zeros(len(values))
        gaps[1:-1] = ordered[2:] - ordered[:-2]
        gaps[firsts] = gaps[lasts] = np.inf
        spans = np.repeat(ordered[lasts] - ordered[firsts], sizes)
        distances[order] += np.divide(gaps, spans, out=np.zeros(len(gaps)), where=spans > 0)
    return distances
