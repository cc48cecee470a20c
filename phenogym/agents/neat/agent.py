"""The agents ``neat`` and ``neat-recurrent``."""

from functools import cached_property
from typing import Any, ClassVar

from phenogym.agents.base import Networks
from phenogym.agents.diagrams import Diagram
from phenogym.agents.neat.anatomy import Anatomy
from phenogym.agents.neat.diagram import graph_diagram
from phenogym.agents.neat.family import NeatFamily
from phenogym.agents.neat.functions import FunctionNames, NodeFunctions
from phenogym.agents.neat.networks import GraphNetworks
from phenogym.interface import Interface
from phenogym.search.neat.graphs import Graphs, GraphShape
from phenogym.search.neat.settings import NeatSettings
from phenogym.search.neat.variation import GraphVariation


class NetworkSettings(NeatSettings):
    activations: FunctionNames = ("sigmoid",)
    """A new hidden node's function is drawn from these, such as sigmoid, tanh and relu. Outputs are sigmoids."""


class Neat(NeatFamily):
    """NEAT with feed-forward networks."""

    Settings: ClassVar[type[NetworkSettings]] = NetworkSettings
    settings: NetworkSettings
    recurrent: ClassVar[bool] = False

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        self.functions = NodeFunctions.named(settings.activations)

    @cached_property
    def shape(self) -> GraphShape:
        return GraphShape(self.observations.size, self.actions.size, self.recurrent, len(self.functions.names))

    @property
    def anatomy(self) -> Anatomy:
        inputs, outputs = (list(map(str, range(count))) for count in (self.shape.inputs, self.shape.outputs))
        return Anatomy(self.shape, inputs, outputs, self.functions, "activations")

    @property
    def remembers(self) -> bool:
        return self.shape.recurrent

    def variation(self, genomes: Any = None) -> GraphVariation:
        return GraphVariation(self.settings, self.shape)

    def networks(self, genomes: Graphs) -> Networks:
        return GraphNetworks(genomes, self.shape, self.functions)

    def diagrams(self, genome: Graphs) -> list[Diagram]:
        return [graph_diagram("Network", genome, self.anatomy)]


class RecurrentNeat(Neat):
    """NEAT with cycles allowed, which give a network memory."""

    recurrent = True
