"""MAP-Elites (Mouret and Clune 2015): keep the best genome of each kind of behaviour, and breed from them all."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.genomes.labelled import Labelled
from phenogym.genomes.variation import BatchVariation, Parents, filled
from phenogym.search.base import BaseSearch, Kept, Page, one_each
from phenogym.search.genetic import GeneticSearch
from phenogym.search.novelty import checked_behaviours
from phenogym.storage.archives import Arrays, nest, unnest

MOST_ELITES = 20_000  # beyond this the least fit are dropped: many descriptors give each genome a cell of its own
UNIT_RANGE = (0.0, 1.0)
FENCE = 3  # times the span of the middle 80%; a first behaviour further than this from those is an outlier


class EliteSearch(GeneticSearch):
    """Only the cells that are filled are stored, so the grid may have any number of descriptors."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.elites, self.fitness, self.behaviours = self.genomes.take([]), np.zeros(0), np.zeros((0, 0))
        self._ranges = np.array(self.settings.elite_ranges, float).reshape(-1, 2)
        self._waiting = self.genomes.take([])  # to be scored before anything is bred

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        fitness = one_each(fitness, len(self.genomes))
        behaviours = checked_behaviours(behaviours, self.behaviours, "MAP-Elites", "map_elites")
        self._check_grid(behaviours.shape[1])
        sound = np.flatnonzero(np.isfinite(fitness) & np.isfinite(behaviours).all(axis=1))
        if len(sound):
            self._settle_ranges(behaviours[sound])
            self._keep_best(
                type(self.elites).join([self.elites, self.genomes.take(sound)]),
                np.concatenate([self.fitness, fitness[sound]]),
                np.concatenate([self.behaviours.reshape(-1, behaviours.shape[1]), behaviours[sound]]),
            )
        self.generation += 1
        rng, count = self.generator(), self.settings.population
        if len(self._waiting):
            self._score_next(self._waiting)
        elif len(self.elites):
            one, other = rng.integers(len(self.elites), size=(2, count))
            other = np.where(rng.random(count) < self.settings.crossover, other, one)
            first, second = np.where(self.fitness[other] > self.fitness[one], (other, one), (one, other))
            self._breed(self.elites, Parents(first, second, np.zeros(count, np.bool_)), rng)
        else:
            self._breed(self.genomes, Parents.among(np.arange(count), count, 0, rng), rng)
        return {"elites": len(self.elites), "qd_score": float(self.fitness.sum())}

    def _check_grid(self, descriptors: int) -> None:
        for name in ("elite_cells", "elite_ranges"):
            given = getattr(self.settings, name)
            if isinstance(given, tuple) and len(given) not in (descriptors, *[0] * (name == "elite_ranges")):
                raise InputError(f"{name} has {len(given)} entries, for {descriptors} descriptors. Give one for each.")

    def _settle_ranges(self, behaviours: np.ndarray) -> None:
        """A range that was not given is that of the first behaviours that differ, or 0 to 1 if they lie in that.

        It never changes afterwards, since wider cells would make elites compete that had a cell each.
        """
        if not len(self._ranges):
            self._ranges = np.repeat(behaviours[:1].T, 2, axis=1)
        self._ranges = self._ranges.copy()
        for descriptor in np.flatnonzero(self._ranges[:, 0] == self._ranges[:, 1]):
            values = np.append(behaviours[:, descriptor], self.behaviours[:1, descriptor : descriptor + 1])
            low, high = np.quantile(values, (0.1, 0.9), method="nearest")
            if high > low:
                values = values[(values >= low - FENCE * (high - low)) & (values <= high + FENCE * (high - low))]
            low, high = values.min(), values.max()
            self._ranges[descriptor] = UNIT_RANGE if low >= 0 and high <= 1 else (low, high)

    def cells(self, behaviours: np.ndarray | None = None) -> np.ndarray:
        """Where each behaviour lies in the grid; by default each elite's.

        One beyond a range that was given is in the last cell. Beyond any other range the grid goes on, in cells that
        widen with their distance from it, so that even a huge value adds few.
        """
        (low, high), counts = self._ranges.T, np.array(self.settings.elite_cells)
        shares = ((self.behaviours if behaviours is None else behaviours) - low) / np.where(high > low, high - low, 1)
        inside = shares.clip(0, 1)
        cells = (inside * counts + 1e-6).clip(0, counts - 1).astype(np.int64)  # a value on an edge goes above it
        if self.settings.elite_ranges:
            return cells
        beyond = np.nan_to_num(shares - inside)
        return cells + (np.sign(beyond) * np.ceil(counts * np.log1p(np.abs(beyond)) - 1e-6)).astype(np.int64)

    def _edges(self, descriptor: int, first: int, last: int) -> np.ndarray:
        """Of the cells from `first` to `last` along a descriptor."""
        low, high = self._ranges[descriptor]
        places = np.arange(first, last + 2) / np.broadcast_to(self.settings.elite_cells, len(self._ranges))[descriptor]
        inside = places.clip(0, 1)
        return low + (high - low or 1) * (inside + np.sign(places - inside) * np.expm1(np.abs(places - inside)))

    def _keep_best(self, genomes: Any, fitness: np.ndarray, behaviours: np.ndarray) -> None:
        ranked = np.argsort(-fitness, kind="stable")
        firsts = np.unique(self.cells(behaviours[ranked]), axis=0, return_index=True)[1]
        kept = np.sort(ranked[np.sort(firsts)[:MOST_ELITES]])
        self.elites, self.fitness, self.behaviours = genomes.take(kept), fitness[kept], behaviours[kept]

    def _score_next(self, genomes: Any) -> None:
        count = self.settings.population
        self.genomes = filled(genomes, count, self.variation, self.generator())
        self._waiting = genomes.take(range(count, len(genomes)))

    def start(self, genomes: Labelled) -> None:
        self._score_next(self.variation.adopt(genomes))

    def forget_scores(self) -> None:
        """The elites are scored again, and fill the archive anew."""
        if len(self.elites):
            self._score_next(type(self.elites).join([self.elites, self._waiting]))
        self.elites, self.fitness, self.behaviours = self.elites.take([]), self.fitness[:0], self.behaviours[:0]

    def by_pareto_rank(self) -> BaseSearch:
        raise InputError("MAP-Elites ranks by one fitness, not several objectives. Give one, or set map_elites=false.")

    def recode(self, settings: Any, variation: BatchVariation, convert: Callable[[Any], Any]) -> None:
        super().recode(settings, variation, convert)
        self.elites, self._waiting = convert(self.elites), convert(self._waiting)

    def kept(self) -> Kept:
        order = np.argsort(-self.fitness, kind="stable")
        elites = self.elites.take(order)
        return Kept(elites.genomes, self.fitness[order, None], self.behaviours[order], elites.labels)

    def report(self, page: Page) -> None:
        if len(self.elites):
            kept = self.kept()
            cells = self.cells(kept.behaviours)
            first, last = (
                cells.min(axis=0).clip(max=0),
                np.maximum(cells.max(axis=0) + 1, self.settings.elite_cells) - 1,
            )
            page.archive(kept, cells - first, list(map(self._edges, range(len(first)), first, last)))

    def state(self) -> Arrays:
        return super().state() | {
            "generation": np.array(self.generation),
            "fitness": self.fitness,
            "behaviours": self.behaviours,
            "ranges": self._ranges,
            **nest("elites", self.elites.arrays()),
            **nest("waiting", self._waiting.arrays()),
        }

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.generation, self.fitness, self.behaviours = int(state["generation"]), state["fitness"], state["behaviours"]
        self.elites, waiting = self.variation.load(unnest("elites", state)), unnest("waiting", state)
        self._waiting = self.variation.load(waiting) if waiting else self.elites.take([])
        self._ranges = state["ranges"]
        if not len(self.elites) == len(self.fitness) == len(self.behaviours):
            raise ValueError("the archive has the wrong size")
