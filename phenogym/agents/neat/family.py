"""What all agents that search with NEAT share."""

from abc import abstractmethod
from typing import Any

from phenogym.agents.base import Agent
from phenogym.search.base import BaseSearch
from phenogym.search.choice import with_novelty
from phenogym.search.elites import EliteSearch
from phenogym.search.genetic import GeneticSearch
from phenogym.search.neat.population import SpeciatedSearch
from phenogym.search.variation import MeasuredVariation
from phenogym.storage import Arrays


class NeatFamily(Agent):
    """Its settings extend `PopulationSettings`."""

    @abstractmethod
    def variation(self, genomes: Any = None) -> MeasuredVariation: ...

    def genetic_search(self, seed: int) -> GeneticSearch:
        return (EliteSearch if self.settings.map_elites else SpeciatedSearch)(self.settings, self.variation(), seed)

    def search(self, seed: int) -> BaseSearch:
        return with_novelty(self.settings, self.genetic_search(seed))

    def load(self, arrays: Arrays) -> Any:
        return self.variation().load(arrays)
