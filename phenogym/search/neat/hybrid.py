"""HybrID (Clune et al. 2009): search indirectly at first, then refine the decoded weights directly."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phenogym.search.neat.population import SpeciatedSearch
from phenogym.storage import Arrays


class HybridSearch:
    def __init__(self, indirect: SpeciatedSearch, direct: SpeciatedSearch, switch: int, decode: Callable) -> None:
        """`indirect` runs the first `switch` generations. `decode` turns its genomes into those of `direct`."""
        self._current, self._direct, self._switch, self._decode = indirect, direct, switch, decode

    @property
    def parents(self) -> np.ndarray:
        return self._current.parents

    def ask(self) -> Any:
        return self._current.ask()

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        summary = self._current.tell(fitness, behaviours)
        summary["encoding"] = "direct" if self._current is self._direct else "indirect"
        if self._current.generation == self._switch:
            self._direct.take_over(self._current, self._decode(self._current.genomes))
            self._current = self._direct
        return summary

    def state(self) -> Arrays:
        return self._current.state() | {"direct": np.array(self._current is self._direct)}

    def restore(self, state: Arrays) -> None:
        if state["direct"]:
            self._current = self._direct
        self._current.restore(state)
