"""Several short starts of an evolution strategy, one after another. The run goes on from the best of them."""

from collections.abc import Callable

import numpy as np

from phenogym.search.strategies.base import Strategy, recombination
from phenogym.search.strategies.settings import StrategySettings
from phenogym.storage.archives import Arrays, nest, unnest


class Starts:
    """A start is judged by its parents' fitness over the second half of its generations."""

    def __init__(self, settings: StrategySettings, fresh: Callable[[], Strategy]) -> None:
        self._settings, self._fresh = settings, fresh
        self._score, self._best_score = 0.0, -np.inf
        self._best: Arrays = {}

    def after(self, generation: int, strategy: Strategy, fitness: np.ndarray) -> Strategy:
        """The strategy that follows a generation, counted from the first start's first."""
        length, starts = self._settings.start_generations, self._settings.starts
        number, place = divmod(generation, length)
        if starts == 1 or number >= starts:
            return strategy
        if place >= length // 2:
            is_sound = np.isfinite(fitness).any()
            self._score += (
                fitness[recombination(fitness, self._settings.parent_share)[0]].mean() if is_sound else -np.inf
            )
        if place < length - 1:
            return strategy
        if self._score > self._best_score or not self._best:
            self._best, self._best_score = strategy.state(), self._score
        following, self._score = self._fresh(), 0.0
        if number == starts - 1:
            following.restore(self._best)
            self._best = {}
        return following

    def state(self) -> Arrays:
        scores = {"scores": np.array([self._score, self._best_score])}
        return scores | nest("best", self._best) if self._settings.starts > 1 else {}

    def restore(self, state: Arrays) -> None:
        if state:
            (self._score, self._best_score), self._best = state["scores"].tolist(), unnest("best", state)
