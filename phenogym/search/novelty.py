"""Novelty search (Lehman and Stanley 2011): select for behaviour unlike any seen before, and ignore fitness."""

from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.search.base import BaseSearch, Page, SearchWrapper, one_each
from phenogym.storage.archives import Arrays, nest, unnest

# The archive's threshold follows Lehman's rule, with a generation as the period.
CROWDED, RAISE = 4, 1.2
PATIENCE, LOWER = 10, 0.95
FLOOR = 0.25 / 6  # of the first threshold
MOST_ARCHIVED = 10_000
MOST_VISITS = 4_000


class NoveltySearch(SearchWrapper):
    """Tells another search each genome's novelty in place of its fitness."""

    def __init__(self, inner: BaseSearch, neighbours: int, threshold: float) -> None:
        super().__init__(inner)
        self._neighbours, self._floor = neighbours, threshold * FLOOR
        self._threshold = threshold
        self._generation = self._idle = 0
        self._stride = 1
        self.archive = np.zeros((0, 0))
        self.visits = np.zeros((0, 3), np.float32)
        """An even sample of all behaviours so far, for pictures: generation and the first two coordinates."""

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        fitness = one_each(fitness, len(self.ask()))
        behaviours = checked_behaviours(behaviours, self.archive, "Novelty search", "novelty")
        self._generation += 1
        sound = np.isfinite(fitness) & np.isfinite(behaviours).all(axis=1)
        self.archive = self.archive.reshape(len(self.archive), behaviours.shape[1])
        novelty = np.full(len(fitness), -np.inf)
        novelty[sound] = sparseness(behaviours[sound], self.archive, self._neighbours)
        self._archive(behaviours[novelty > self._threshold])
        self._sample(behaviours[sound])
        return self.inner.tell(novelty) | {"archive": len(self.archive)}

    def _archive(self, newcomers: np.ndarray) -> None:
        self.archive = np.concatenate([self.archive, newcomers])[-MOST_ARCHIVED:]
        self._idle = 0 if len(newcomers) else self._idle + 1
        if len(newcomers) > CROWDED:
            self._threshold *= RAISE
        elif self._idle == PATIENCE:
            self._threshold, self._idle = max(self._threshold * LOWER, self._floor), 0

    def _sample(self, behaviours: np.ndarray) -> None:
        kept = behaviours[self._generation % self._stride :: self._stride, :2]
        rows = np.zeros((len(kept), 3), np.float32)
        rows[:, 0], rows[:, 1 : 1 + kept.shape[1]] = self._generation, kept
        self.visits = np.concatenate([self.visits, rows])
        while len(self.visits) > MOST_VISITS:
            self.visits, self._stride = self.visits[::2], 2 * self._stride

    def by_pareto_rank(self) -> BaseSearch:
        raise InputError("Novelty search takes one fitness, not several objectives. Give one, or set novelty=false.")

    def report(self, page: Page) -> None:
        if len(self.visits):
            page.behaviours(self.visits, self.archive)
        super().report(page)

    def state(self) -> Arrays:
        return {
            "counters": np.array([self._generation, self._idle, self._stride]),
            "threshold": np.array(self._threshold),
            "archive": self.archive,
            "visits": self.visits,
            **nest("inner", self.inner.state()),
        }

    def restore(self, state: Arrays) -> None:
        self._generation, self._idle, self._stride = state["counters"].tolist()
        self._threshold, self.archive, self.visits = float(state["threshold"]), state["archive"], state["visits"]
        self.inner.restore(unnest("inner", state))


def checked_behaviours(behaviours: np.ndarray | None, earlier: np.ndarray, search: str, setting: str) -> np.ndarray:
    """A generation's behaviours, which must have as many descriptors as the `earlier` ones."""
    if behaviours is None or not behaviours.size:
        raise InputError(
            f'{search} needs a behaviour descriptor, and got none. Report info["behaviour"] at the end of an episode, '
            f"return (fitness, behaviour) from a fitness function, or give tell behaviours=. Or set {setting}=false."
        )
    if len(earlier) and behaviours.shape[1] != earlier.shape[1]:
        raise InputError(
            f"These behaviours have {behaviours.shape[1]} descriptors, and earlier ones had {earlier.shape[1]}. "
            "Give the same number throughout."
        )
    return behaviours


def sparseness(behaviours: np.ndarray, archive: np.ndarray, neighbours: int) -> np.ndarray:
    """Each behaviour's mean distance to its nearest others, in the generation and the archive."""
    from scipy.spatial import KDTree  # slow to import

    known = np.concatenate([behaviours, archive])
    neighbours = min(neighbours, len(known) - 1)
    if neighbours < 1 or not len(behaviours):
        return np.zeros(len(behaviours))
    distances, _ = KDTree(known).query(behaviours, neighbours + 1)
    return distances[:, 1:].mean(axis=1)  # the nearest is itself
