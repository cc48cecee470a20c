"""The agents ``neat`` and ``neat-recurrent``."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from phenogym.agents.abilities import GraphEncoded, Rescalable
from phenogym.agents.families import SpeciatedAgent
from phenogym.agents.neat.settings import NetworkSettings
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.editing import with_inputs_mapped
from phenogym.genomes.graphs.functions import NodeFunctions
from phenogym.genomes.graphs.graphs import Graphs, GraphShape
from phenogym.genomes.graphs.variation import GraphVariation
from phenogym.interface import Interface
from phenogym.networks.actions import ActionCodec
from phenogym.networks.base import Networks
from phenogym.networks.diagrams import Diagram
from phenogym.networks.graphs.diagram import graph_diagram
from phenogym.networks.graphs.networks import GraphNetworks


class Neat(SpeciatedAgent[NetworkSettings, Graphs], GraphEncoded, Rescalable):
    """NEAT with feed-forward networks."""

    Settings: ClassVar[type[NetworkSettings]] = NetworkSettings
    recurrent: ClassVar[bool] = False

    def __init__(self, settings: NetworkSettings, interface: Interface) -> None:
        super().__init__(settings, interface)
        # Two saturated outputs would tie, and the first choice would win. In a cycle, a linear one could grow for ever.
        is_bare = settings.output_activation == "tanh" and self.actions.only_ranks and not self.recurrent
        self.functions = NodeFunctions.named(settings.activations, "linear" if is_bare else settings.output_activation)
        self.actions = ActionCodec.of(interface, self.functions.output_span)

    @cached_property
    def shape(self) -> GraphShape:
        return GraphShape(self.observations.size, self.actions.size, self.recurrent, len(self.functions.names))

    @property
    def anatomy(self) -> Anatomy:
        inputs, outputs = (list(map(str, range(count))) for count in (self.shape.inputs, self.shape.outputs))
        if schema := self.interface.schema:
            inputs, outputs = schema.input_names() or inputs, schema.output_names() or outputs
        return Anatomy(self.shape, inputs, outputs, self.functions, "activations", reads_observations=True)

    @property
    def remembers(self) -> bool:
        return self.shape.recurrent

    def variation(self) -> GraphVariation:
        return GraphVariation(self.settings, self.shape)

    def networks(self, genomes: Graphs) -> Networks:
        return GraphNetworks(genomes, self.shape, self.functions)

    def rescaled(self, genome: Graphs, gain: np.ndarray, shift: np.ndarray) -> Graphs | None:
        return with_inputs_mapped(genome, self.shape, gain, shift)

    def diagrams(self, genome: Graphs) -> list[Diagram]:
        return [graph_diagram("Network", genome, self.anatomy)]


class RecurrentNeat(Neat):
    """NEAT with cycles allowed, which give a network memory."""

    recurrent = True
