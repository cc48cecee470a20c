"""The agents ``cppn`` and ``direct``. They share their search, and differ only in the encoding."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from phenogym.agents.abilities import GraphEncoded, Requeryable
from phenogym.agents.families import Bred, SpeciatedAgent
from phenogym.agents.neat.settings import CppnSettings, PopulationSettings
from phenogym.agents.patterns.canvas import Canvas
from phenogym.errors import InputError
from phenogym.genomes.base import G
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.functions import NodeFunctions
from phenogym.genomes.graphs.graphs import Graphs, GraphShape
from phenogym.genomes.graphs.variation import GraphVariation
from phenogym.genomes.vectors import Vectors, check_population
from phenogym.genomes.weights import VectorVariation
from phenogym.interface import Interface
from phenogym.networks.base import SweepingNetworks
from phenogym.networks.diagrams import Diagram
from phenogym.networks.graphs.cppn import Cppns
from phenogym.networks.graphs.diagram import graph_diagram
from phenogym.settings import Positive, Probability

VALUES_IN_A_BATCH = 4_000_000


class Patterns:
    """`Networks` whose outputs are (lanes, points, outputs). `paint` takes a genome's place and (points, inputs)."""

    def __init__(self, canvas: Canvas, paint: Callable[[int, np.ndarray], np.ndarray]) -> None:
        self._canvas, self._paint = canvas, paint

    def reset(self, members: np.ndarray) -> None:
        self._members = members

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        canvas = self._canvas
        values = np.zeros((len(self._members), canvas.points, canvas.outputs), np.float32)
        for lane in lanes:
            values[lane] = self._paint(self._members[lane], inputs[lane].reshape(canvas.points, canvas.inputs))
        return values


class CppnPatterns(Patterns, SweepingNetworks):
    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        values = self._paint(member, inputs.reshape(-1, self._canvas.inputs))
        return values.reshape(*inputs.shape[:2], self._canvas.points, self._canvas.outputs)


class PatternAgent(SpeciatedAgent[Bred, G]):
    keeps_lineage = True
    remembers = False

    def __init__(self, settings: Any, interface: Interface) -> None:
        self.canvas = Canvas(interface)
        super().__init__(settings, interface)

    @property
    def batch_limit(self) -> int:
        return min(max(VALUES_IN_A_BATCH // self.actions.size, 1), super().batch_limit)

    def decode_actions(self, outputs: np.ndarray) -> Any:
        if self.canvas.chooses:
            return self.canvas.choices(outputs)
        if self.canvas.is_open:
            return outputs.reshape(len(outputs), -1)
        return self.actions.decode(self.levels(outputs).reshape(len(outputs), -1))

    def levels(self, outputs: np.ndarray) -> np.ndarray:
        """From 0 to 1, for outputs (..., outputs)."""
        return (np.fmin(np.fmax(outputs, -1), 1) + 1) / 2  # a linear output may be NaN


class Cppn(PatternAgent[CppnSettings, Graphs], GraphEncoded, Requeryable):
    """CPPN-NEAT: a network that maps each point's coordinates to what is there."""

    Settings = CppnSettings

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        # Saturated sigmoids would tie, and the first material would win.
        output = "linear" if self.canvas.chooses or self.canvas.is_open else "sigmoid"
        self.functions = NodeFunctions.named(settings.functions, output, True)

    @cached_property
    def shape(self) -> GraphShape:
        return GraphShape(self.canvas.inputs, self.canvas.outputs, functions=len(self.settings.functions))

    @property
    def anatomy(self) -> Anatomy:
        return Anatomy(self.shape, self.canvas.input_names(), self.canvas.output_names(), self.functions, "functions")

    def variation(self) -> GraphVariation:
        return GraphVariation(self.settings, self.shape)

    def networks(self, genomes: Graphs) -> Patterns:
        cppns = Cppns(genomes, self.shape, self.functions)
        return CppnPatterns(
            self.canvas, lambda member, points: cppns.query(member, self.coordinates(points, self.canvas.side).T).T
        )

    def coordinates(self, points: np.ndarray, side: int) -> np.ndarray:
        """What the CPPN is given for the task's points (n, inputs), on a grid that has that longest side."""
        return points

    def diagrams(self, genome: Graphs) -> list[Diagram]:
        return [graph_diagram("CPPN", genome, self.anatomy)]

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> "Cppn":
        other = type(self)(self.settings, interface)
        if substrate or other.shape != self.shape:
            raise InputError("This CPPN can be queried on a grid of another size, but with no other change.")
        return other


class DirectSettings(PopulationSettings):
    weight_mutation_rate: Probability = 0.01
    weight_limit: Positive = 3.0


class Direct(PatternAgent[DirectSettings, Vectors]):
    """The direct encoding of a body or a picture: genes of its own for each point."""

    Settings = DirectSettings

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        if not self.canvas.dimensions:
            raise InputError("direct has genes for each point of a grid, so it cannot map inputs to outputs. Use cppn.")

    def variation(self) -> VectorVariation:
        size = self.canvas.points * self.canvas.outputs
        check_population(self.settings.population, size)
        return VectorVariation(self.settings, size)

    def networks(self, genomes: Vectors) -> Patterns:
        return Patterns(self.canvas, lambda member, points: genomes.weights[member].reshape(len(points), -1))
