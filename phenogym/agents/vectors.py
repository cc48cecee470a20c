"""What all agents that an evolution strategy searches share."""

from abc import abstractmethod
from typing import Any, ClassVar

from phenogym.agents.base import Agent
from phenogym.search.base import Search
from phenogym.search.choice import with_novelty
from phenogym.search.elites import EliteSearch
from phenogym.search.strategies.search import StrategySearch
from phenogym.search.strategies.settings import StrategySettings
from phenogym.search.vectors import GaussianVariation, Vectors, VectorSpace, check_population
from phenogym.settings import Settings as AnySettings
from phenogym.storage import Arrays


class StrategyAgent(Agent):
    Settings: ClassVar[type[AnySettings]] = StrategySettings

    @property
    @abstractmethod
    def size(self) -> int:
        """Genes in a genome."""

    @abstractmethod
    def search_space(self) -> VectorSpace: ...

    def variation(self, genomes: Any = None) -> GaussianVariation:
        own = self.settings if isinstance(self.settings, StrategySettings) else StrategySettings()
        return GaussianVariation(self.search_space(), own.sigma, own.initial_scale)

    def search(self, seed: int) -> Search:
        check_population(self.settings.population, self.size)
        kind = EliteSearch if self.settings.map_elites is True else StrategySearch
        return with_novelty(self.settings, kind(self.settings, self.variation(), seed))

    def load(self, arrays: Arrays) -> Vectors:
        return Vectors.from_arrays(arrays, self.size)
