"""The agents ``cppn`` and ``direct``. They share their search, and differ only in the encoding."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from phenogym.agents.cppn.cppn import Cppns, CppnSettings
from phenogym.agents.diagrams import Diagram
from phenogym.agents.neat.diagram import cppn_diagram
from phenogym.agents.neat.family import NeatFamily
from phenogym.agents.patterns.canvas import Canvas
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.search.elites import EliteSearch, EliteSettings
from phenogym.search.neat.fixed import VectorVariation
from phenogym.search.neat.graphs import Graphs, GraphShape
from phenogym.search.neat.population import SpeciatedSearch
from phenogym.search.neat.settings import Positive
from phenogym.search.neat.variation import GraphVariation, Variation
from phenogym.search.vectors import Vectors, check_population
from phenogym.settings import Probability
from phenogym.storage import Arrays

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


class PatternAgent(NeatFamily):
    def __init__(self, settings: Any, interface: Interface) -> None:
        self.canvas = Canvas(interface)
        super().__init__(settings, interface)
        self.keeps_lineage = not settings.map_elites

    @abstractmethod
    def variation(self) -> Variation: ...

    def population(self, seed: int) -> Any:
        return (EliteSearch if self.settings.map_elites else SpeciatedSearch)(self.settings, self.variation(), seed)

    def load(self, arrays: Arrays) -> Any:
        return self.variation().load(arrays)

    @property
    def batch_limit(self) -> int:
        return min(max(VALUES_IN_A_BATCH // self.actions.size, 1), super().batch_limit)

    def decode_actions(self, outputs: np.ndarray) -> Any:
        if self.canvas.chooses:
            return self.canvas.choices(outputs)
        return self.actions.decode((outputs.clip(-1, 1) + 1).reshape(len(outputs), -1) / 2)


class PatternCppnSettings(CppnSettings, EliteSettings):
    pass


class Cppn(PatternAgent):
    """CPPN-NEAT: a network that maps each point's coordinates to what is there."""

    Settings = PatternCppnSettings

    @cached_property
    def shape(self) -> GraphShape:
        return GraphShape(self.canvas.inputs, self.canvas.outputs, functions=len(self.settings.functions))

    def variation(self) -> GraphVariation:
        return GraphVariation(self.settings, self.shape)

    def networks(self, genomes: Graphs) -> Patterns:
        # Saturated sigmoids would tie, and the first material would win.
        cppns = Cppns(genomes, self.shape, self.settings.functions, "linear" if self.canvas.chooses else "sigmoid")
        return Patterns(self.canvas, lambda member, points: cppns.query(member, points.T).T)

    def diagrams(self, genome: Graphs) -> list[Diagram]:
        names = self.canvas.input_names(), self.canvas.output_names()
        return [cppn_diagram(genome, self.shape, *names, self.settings.functions)]

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> "Cppn":
        other = type(self)(self.settings, interface)
        if substrate or other.shape != self.shape:
            raise InputError("This CPPN can be queried on a grid of another size, but with no other change.")
        return other


class DirectSettings(EliteSettings):
    weight_share: Probability = 0.01
    weight_limit: Positive = 3.0


class Direct(PatternAgent):
    """The direct encoding of a body or a picture: genes of its own for each point."""

    Settings = DirectSettings

    def variation(self) -> VectorVariation:
        size = self.canvas.points * self.canvas.outputs
        check_population(self.settings.population, size)
        return VectorVariation(self.settings, size)

    def networks(self, genomes: Vectors) -> Patterns:
        return Patterns(self.canvas, lambda member, points: genomes.weights[member].reshape(len(points), -1))
