"""The two families of evolved agents: those that breed in species, and those that an evolution strategy searches."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from phenogym.agents.base import Agent
from phenogym.genomes.base import G
from phenogym.genomes.variation import BatchVariation
from phenogym.genomes.vectors import GaussianVariation, Vectors, VectorSpace, check_population
from phenogym.search.aging import AgingSearch
from phenogym.search.base import BaseSearch, Search
from phenogym.search.choice import with_novelty
from phenogym.search.elites import EliteSearch
from phenogym.search.genetic import GeneticSearch
from phenogym.search.protection import ProtectedSearch
from phenogym.search.settings import ProtectionSettings, SpeciesSettings, search_settings
from phenogym.search.species import SpeciatedSearch
from phenogym.search.strategies.search import StrategySearch
from phenogym.search.strategies.settings import StrategySettings
from phenogym.settings import Settings
from phenogym.storage.archives import Arrays

Bred = TypeVar("Bred", bound=SpeciesSettings)
Sampled = TypeVar("Sampled", bound=StrategySettings)


class SpeciatedAgent(Agent[Bred, G]):
    """Its variation is all that species, novelty search, MAP-Elites and Pareto rank need."""

    @abstractmethod
    def variation(self) -> BatchVariation[G]: ...

    def genetic_search(self, seed: int) -> GeneticSearch:
        settings = self.settings
        if settings.is_on("aging"):
            return AgingSearch(settings, self.variation(), seed)
        if isinstance(settings, ProtectionSettings) and settings.protected and not settings.map_elites:
            return ProtectedSearch(settings, self.variation(), seed, self.expressed)
        return (EliteSearch if settings.map_elites else SpeciatedSearch)(settings, self.variation(), seed)

    def expressed(self, part: Any) -> Sequence[Hashable]:
        """What each genome of a protected part makes, so that a neutral mutation is told from a new body."""
        return [b"".join(map(np.ndarray.tobytes, part.take([one]).arrays().values())) for one in range(len(part))]

    def search(self, seed: int) -> BaseSearch:
        return with_novelty(self.settings, self.genetic_search(seed))

    def load(self, arrays: Arrays) -> G:
        return self.variation().load(arrays)


class StrategyAgent(Agent[Sampled, Vectors]):
    Settings: ClassVar[type[Settings]] = StrategySettings

    @property
    @abstractmethod
    def size(self) -> int:
        """Genes in a genome."""

    @abstractmethod
    def search_space(self) -> VectorSpace: ...

    def variation(self) -> GaussianVariation:
        own = self.settings if isinstance(self.settings, StrategySettings) else StrategySettings()
        return GaussianVariation(self.search_space(), own.sigma, own.initial_scale)

    def search(self, seed: int) -> Search:
        check_population(self.settings.population, self.size)
        if search_settings(self.settings).is_on("aging"):
            return AgingSearch(self.settings, self.variation(), seed)
        kind = EliteSearch if self.settings.map_elites is True else StrategySearch
        return with_novelty(self.settings, kind(self.settings, self.variation(), seed))

    def load(self, arrays: Arrays) -> Vectors:
        return Vectors.from_arrays(arrays, self.size)
