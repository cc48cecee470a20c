"""What all agents that search with NEAT share."""

from abc import abstractmethod

from phenogym.agents.base import Agent
from phenogym.search.base import BreedingSearch


class NeatFamily(Agent):
    """Its settings extend `PopulationSettings`."""

    @abstractmethod
    def population(self, seed: int) -> BreedingSearch:
        """The search, before any choice between fitness and novelty."""

    def search(self, seed: int) -> BreedingSearch:
        if not self.settings.novelty:
            return self.population(seed)
        from phenogym.search.novelty import NoveltySearch  # SciPy is slow to import

        return NoveltySearch(self.population(seed), self.settings.novelty_neighbours, self.settings.novelty_threshold)
