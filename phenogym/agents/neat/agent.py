"""The agents ``neat`` and ``neat-recurrent``."""

from functools import cached_property
from typing import ClassVar

from phenogym.agents.base import Networks
from phenogym.agents.diagrams import Diagram
from phenogym.agents.neat.diagram import graph_diagram
from phenogym.agents.neat.family import NeatFamily
from phenogym.agents.neat.networks import GraphNetworks
from phenogym.search.neat.graphs import Graphs, GraphShape
from phenogym.search.neat.population import SpeciatedSearch
from phenogym.search.neat.settings import NeatSettings
from phenogym.search.neat.variation import GraphVariation
from phenogym.storage import Arrays


class Neat(NeatFamily):
    """NEAT with feed-forward networks."""

    Settings: ClassVar[type[NeatSettings]] = NeatSettings
    recurrent: ClassVar[bool] = False

    @cached_property
    def shape(self) -> GraphShape:
        return GraphShape(self.observations.size, self.actions.size, self.recurrent)

    def variation(self) -> GraphVariation:
        return GraphVariation(self.settings, self.shape)

    def population(self, seed: int) -> SpeciatedSearch:
        return SpeciatedSearch(self.settings, self.variation(), seed)

    def load(self, arrays: Arrays) -> Graphs:
        return self.variation().load(arrays)

    def networks(self, genomes: Graphs) -> Networks:
        return GraphNetworks(genomes, self.shape)

    def diagrams(self, genome: Graphs) -> list[Diagram]:
        inputs, outputs = (list(map(str, range(count))) for count in (self.shape.inputs, self.shape.outputs))
        return [graph_diagram("Network", genome, self.shape, inputs, outputs, [""])]


class RecurrentNeat(Neat):
    """NEAT with cycles allowed, which give a network memory."""

    recurrent = True
