"""The agents ``ft-neat`` and ``hybrid``, which evolve a substrate's weights one by one."""

from typing import Any

from phenogym.agents.base import Agent
from phenogym.agents.diagrams import Diagram
from phenogym.agents.hyperneat.base import SubstrateAgent
from phenogym.agents.hyperneat.diagram import substrate_diagram
from phenogym.agents.hyperneat.fixed import HyperNeat
from phenogym.agents.hyperneat.networks import LayeredNetworks
from phenogym.agents.hyperneat.settings import FtNeatSettings, HybridSettings
from phenogym.interface import Interface
from phenogym.search.base import BaseSearch
from phenogym.search.choice import with_novelty
from phenogym.search.genetic import GeneticSearch
from phenogym.search.neat.fixed import VectorVariation
from phenogym.search.neat.hybrid import HybridSearch
from phenogym.search.neat.settings import PopulationSettings
from phenogym.search.vectors import Vectors, check_population
from phenogym.storage import Arrays


class FtNeat(SubstrateAgent):
    """Fixed-topology NEAT: HyperNEAT's substrate, with a gene for each weight."""

    Settings = FtNeatSettings
    settings: FtNeatSettings

    def variation(self, genomes: Any = None) -> VectorVariation:
        return VectorVariation(self.settings, self.wiring.size)

    def genetic_search(self, seed: int) -> GeneticSearch:
        check_population(self.settings.population, self.wiring.size)
        return super().genetic_search(seed)

    def networks(self, genomes: Vectors) -> LayeredNetworks:
        return self.assemble(list(genomes.weights), [self.wiring.sizes] * len(genomes))

    def diagrams(self, genome: Vectors) -> list[Diagram]:
        return [substrate_diagram(self.geometry, self.wiring, genome.weights[0])]


class Hybrid(HyperNeat):
    """HybrID: HyperNEAT, then FT-NEAT on the weights that it found."""

    Settings = HybridSettings
    settings: HybridSettings

    def search(self, seed: int) -> BaseSearch:
        own = self.settings
        check_population(own.population, self.wiring.size)
        return with_novelty(own, HybridSearch(self.genetic_search(seed), own.switch, self._direct(), self.decode))

    def variation(self, genomes: Any = None) -> Any:
        return self._direct() if isinstance(genomes, Vectors) else super().variation()

    def recoded(self, genomes: Any, kind: type) -> Any:
        return self.decode(genomes) if kind is Vectors else super().recoded(genomes, kind)

    def _direct(self) -> VectorVariation:
        own = self.settings
        shared = {name: getattr(own, name) for name in PopulationSettings.model_fields if not name.startswith("weight")}
        del shared["species_threshold"]
        direct = FtNeatSettings(
            **shared,
            weight_share=own.direct_weight_share,
            weight_power=own.direct_weight_power,
            weight_limit=own.max_weight,
        )
        return VectorVariation(direct, self.wiring.size)

    def load(self, arrays: Arrays) -> Any:
        return Vectors.from_arrays(arrays, self.wiring.size) if "weights" in arrays else super().load(arrays)

    def decode(self, genomes: Any) -> Vectors:
        return genomes if isinstance(genomes, Vectors) else super().decode(genomes)

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> Any:
        return (Agent if isinstance(genome, Vectors) else HyperNeat).requeried(self, genome, interface, substrate)
