"""What the agents with a substrate share, and what those with a CPPN share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from phenogym.agents.abilities import GraphEncoded, Requeryable
from phenogym.agents.families import SpeciatedAgent
from phenogym.agents.hyperneat.networks import LayeredNetworks
from phenogym.agents.hyperneat.painting import input_names
from phenogym.agents.hyperneat.settings import FixedSubstrateSettings, FtNeatSettings, PaintingSettings
from phenogym.agents.hyperneat.substrate import Wiring, check_fits, check_size, default_geometry
from phenogym.compiled.linear import weight_buffer
from phenogym.errors import InputError
from phenogym.genomes.base import G
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.functions import NodeFunctions
from phenogym.genomes.graphs.graphs import Graphs, GraphShape, starts_of
from phenogym.genomes.graphs.variation import GraphVariation
from phenogym.geometry import Geometry
from phenogym.interface import Interface
from phenogym.networks.codec import Leaf
from phenogym.networks.diagrams import Diagram
from phenogym.networks.graphs.cppn import Cppns
from phenogym.networks.graphs.diagram import graph_diagram
from phenogym.storage.archives import Arrays

WEIGHTS_IN_A_BATCH = 500_000  # every step reads them all, so they should stay in the CPU's cache
OnSubstrate = TypeVar("OnSubstrate", bound=PaintingSettings | FtNeatSettings)
Painting = TypeVar("Painting", bound=PaintingSettings)


class SubstrateAgent(SpeciatedAgent[OnSubstrate, G]):
    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        sizes = (self.observations.size, self.actions.size)
        geometry = settings.substrate or interface.geometry or default_geometry(interface, *sizes)
        check_fits(geometry, *sizes)
        self.geometry = self.adapted(geometry)
        check_size(self.wiring.size)

    def adapted(self, geometry: Geometry) -> Geometry:
        """The substrate that this agent makes of the one that it is given."""
        return geometry

    @cached_property
    def wiring(self) -> Wiring:
        """The largest network that a genome can decode to."""
        own, has_bias = self.geometry, isinstance(self.settings, FixedSubstrateSettings) and self.settings.bias
        return Wiring(tuple(layer.size for layer in own.layers), own.recurrent, has_bias, own.skip_links)

    def scales_alike(self, part: Leaf) -> bool:
        """A pattern of weights over an image needs its pixels to mean the same everywhere.

        Separate sheets mark where things are. Each cell has its own mean, so that what never moves reads as zero.
        """
        is_image = bool(self.geometry.inputs.sheet) and len(part.space.shape) > 2
        return not self.geometry.separate_sheets and (is_image or super().scales_alike(part))

    @property
    def batch_limit(self) -> int:
        return min(max(WEIGHTS_IN_A_BATCH // self.wiring.size, 1), super().batch_limit)

    @property
    def remembers(self) -> bool:
        return self.wiring.recurrent

    def coordinates(self) -> list[np.ndarray]:
        return self.geometry.coordinates()

    def assemble(self, weights: Sequence[np.ndarray], sizes: Sequence[Sequence[int]]) -> LayeredNetworks:
        """Networks from each one's weights and layer sizes."""
        starts = starts_of([len(own) for own in weights])
        buffer = weight_buffer(starts[-1])
        np.concatenate(weights, out=buffer[: starts[-1]])
        return LayeredNetworks(
            buffer, starts, np.array(sizes), recurrent=self.wiring.recurrent, bias=self.wiring.bias,
            updates=self.settings.updates, activation=self.settings.activation, raw_outputs=self.actions.only_ranks,
            skips=self.wiring.skips, sparse_inputs=self.geometry.separate_sheets,
        )  # fmt: skip


class CppnAgent(SubstrateAgent[Painting, Graphs], GraphEncoded, Requeryable):
    keeps_lineage = True

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        self.functions = NodeFunctions.named(settings.functions, signed=True)

    @abstractmethod
    def output_names(self) -> list[str]: ...

    def template(self) -> Graphs | None:
        """Genes that every first CPPN has."""
        return None

    def input_names(self) -> list[str]:
        return input_names(self.geometry.dimensions, self.settings.length_input)

    @cached_property
    def shape(self) -> GraphShape:
        return GraphShape(len(self.input_names()), len(self.output_names()), functions=len(self.settings.functions))

    @property
    def anatomy(self) -> Anatomy:
        return Anatomy(self.shape, self.input_names(), self.output_names(), self.functions, "functions")

    def variation(self) -> GraphVariation:
        return GraphVariation(self.settings, self.shape, self.template())

    def load(self, arrays: Arrays) -> Graphs:
        return Graphs.from_arrays(arrays, self.shape)

    def cppns(self, genomes: Graphs) -> Cppns:
        return Cppns(genomes, self.shape, self.functions)

    def cppn_diagram(self, genome: Graphs) -> Diagram:
        return graph_diagram("CPPN", genome, self.anatomy)

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> "CppnAgent":
        settings = self.Settings.parse(self.settings.model_dump() | ({"substrate": substrate} if substrate else {}))
        other = type(self)(settings, interface)
        if (other.input_names(), other.output_names()) != (self.input_names(), self.output_names()):
            raise InputError(
                f"This CPPN maps {self.input_names()} to {self.output_names()}, which does not fit the new substrate. "
                "Keep the layers, dimensions and recurrence that it was evolved with."
            )
        return other
