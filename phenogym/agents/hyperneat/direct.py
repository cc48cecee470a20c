"""The agents ``ft-neat`` and ``hybrid``, which evolve a substrate's weights one by one."""

from typing import Any

from phenogym.agents.abilities import Recoding, not_requeryable
from phenogym.agents.hyperneat.base import SubstrateAgent
from phenogym.agents.hyperneat.diagram import substrate_diagram
from phenogym.agents.hyperneat.fixed import HyperNeat
from phenogym.agents.hyperneat.networks import LayeredNetworks
from phenogym.agents.hyperneat.settings import FtNeatSettings, HybridSettings
from phenogym.agents.neat.settings import PopulationSettings
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.genomes.variation import BatchVariation
from phenogym.genomes.vectors import Vectors, check_population
from phenogym.genomes.weights import VectorVariation
from phenogym.interface import Interface
from phenogym.networks.diagrams import Diagram
from phenogym.search.base import BaseSearch
from phenogym.search.choice import with_novelty
from phenogym.search.genetic import GeneticSearch
from phenogym.search.hybrid import HybridSearch
from phenogym.storage.archives import Arrays


class FtNeat(SubstrateAgent[FtNeatSettings, Vectors]):
    """Fixed-topology NEAT: HyperNEAT's substrate, with a gene for each weight."""

    Settings = FtNeatSettings

    def variation(self) -> VectorVariation:
        return VectorVariation(self.settings, self.wiring.size)

    def genetic_search(self, seed: int) -> GeneticSearch:
        check_population(self.settings.population, self.wiring.size)
        return super().genetic_search(seed)

    def networks(self, genomes: Vectors) -> LayeredNetworks:
        return self.assemble(list(genomes.weights), [self.wiring.sizes] * len(genomes))

    def diagrams(self, genome: Vectors) -> list[Diagram]:
        return [substrate_diagram(self.geometry, self.wiring, genome.weights[0])]


class Hybrid(HyperNeat, Recoding):
    """HybrID: HyperNEAT, then FT-NEAT on the weights that it found."""

    Settings = HybridSettings
    settings: HybridSettings

    def search(self, seed: int) -> BaseSearch:
        own = self.settings
        check_population(own.population, self.wiring.size)
        direct = self._direct_settings()
        variation = VectorVariation(direct, self.wiring.size)
        return with_novelty(own, HybridSearch(self.genetic_search(seed), own.switch, direct, variation, self.decode))

    def variation_of(self, genomes: Graphs | Vectors) -> BatchVariation:
        is_direct = isinstance(genomes, Vectors)
        return VectorVariation(self._direct_settings(), self.wiring.size) if is_direct else self.variation()

    def recoded(self, genomes: Any, kind: type) -> Any:
        return self.decode(genomes) if kind is Vectors else genomes if type(genomes) is kind else None

    def _direct_settings(self) -> FtNeatSettings:
        own = self.settings
        shared = {name: getattr(own, name) for name in PopulationSettings.model_fields if not name.startswith("weight")}
        del shared["species_threshold"]
        return FtNeatSettings(
            **shared,
            weight_mutation_rate=own.direct_weight_share,
            weight_power=own.direct_weight_power,
            weight_limit=own.direct_weight_limit or own.max_weight,
        )

    def load(self, arrays: Arrays) -> Any:
        return Vectors.from_arrays(arrays, self.wiring.size) if "weights" in arrays else super().load(arrays)

    def decode(self, genomes: Any) -> Vectors:
        return genomes if isinstance(genomes, Vectors) else super().decode(genomes)

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> Any:
        if isinstance(genome, Vectors):
            raise not_requeryable()
        return super().requeried(genome, interface, substrate)
