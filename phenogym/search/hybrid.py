"""HybrID (Clune et al. 2009): search indirectly at first, then refine the decoded weights directly."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phenogym.genomes.labelled import Labelled
from phenogym.genomes.vectors import Vectors
from phenogym.genomes.weights import VectorVariation
from phenogym.search.base import BaseSearch, SearchWrapper
from phenogym.search.genetic import GeneticSearch
from phenogym.search.settings import SpeciesSettings
from phenogym.storage.archives import Arrays


class HybridSearch(SearchWrapper):
    inner: Any

    def __init__(
        self, inner: GeneticSearch, switch: int, settings: SpeciesSettings, direct: VectorVariation, decode: Callable
    ) -> None:
        """After `switch` generations, `decode` turns the genomes into those that `direct` varies, under `settings`."""
        super().__init__(inner)
        self._switch, self._settings, self._direct, self._decode = switch, settings, direct, decode

    @property
    def _is_direct(self) -> bool:
        return self.inner.variation.inner is self._direct

    def _go_direct(self, due: bool) -> None:
        if due and not self._is_direct:
            self.inner.recode(self._settings, self._direct, lambda own: Labelled(self._decode(own.genomes), own.labels))

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        summary = self.inner.tell(fitness, behaviours) | {"encoding": "direct" if self._is_direct else "indirect"}
        self._go_direct(self.inner.generation >= self._switch)
        return summary

    def breed(self, chosen: np.ndarray, strength: float) -> None:
        super().breed(chosen, strength)
        self._go_direct(self.inner.generation >= self._switch)

    def start(self, genomes: Labelled) -> None:
        self._go_direct(isinstance(genomes.genomes, Vectors))
        super().start(genomes)

    def by_pareto_rank(self) -> BaseSearch:
        self.inner = self.inner.by_pareto_rank()
        return self

    def state(self) -> Arrays:
        return self.inner.state() | {"direct": np.array(self._is_direct)}

    def restore(self, state: Arrays) -> None:
        self._go_direct(bool(state["direct"]))
        self.inner.restore(state)
