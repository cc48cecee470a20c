"""An agent in a package of its own. After ``pip install examples/plugin``: ``phenogym train CartPole-v1 low-rank``."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from phenogym.plugins import StrategySettings, VectorAgent


class LowRankSettings(StrategySettings):
    rank: int = Field(2, ge=1)
    """The rank of the weight matrix."""


class LowRank(VectorAgent):
    """One layer, whose weights are the product of two thin matrices."""

    Settings = LowRankSettings

    @property
    def size(self) -> int:
        return self.settings.rank * (self.observations.size + 1 + self.actions.size)

    def network(self, genes: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        reads, writes = np.split(genes.reshape(-1, self.settings.rank), [self.observations.size + 1])
        weights = reads @ writes.T
        return lambda inputs: (np.tanh(inputs @ weights[:-1] + weights[-1]) + 1) / 2
