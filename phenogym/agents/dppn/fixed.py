"""The agent ``cppn-es``."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from phenogym.agents.abilities import Requeryable
from phenogym.agents.dppn.agent import Dppn, DppnSettings
from phenogym.agents.dppn.layers import Widths, layered_template
from phenogym.agents.families import StrategyAgent
from phenogym.genomes.graphs.functions import FunctionNames
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.genomes.vectors import Vectors, VectorSpace
from phenogym.interface import Interface
from phenogym.networks.base import Networks
from phenogym.networks.diagrams import Diagram
from phenogym.search.strategies.settings import StrategySettings


class FixedCppnSettings(StrategySettings):
    hidden: Widths = (12, 6)
    """The nodes in each hidden layer."""
    functions: FunctionNames = DppnSettings().functions
    """Each hidden node's function is drawn from these, once."""
    function_seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Fixes that draw."""
    population: Annotated[int, Field(ge=4, le=100_000)] = 32


class FixedCppn(StrategyAgent[FixedCppnSettings], Requeryable):
    """A CPPN of fixed layers with random functions, whose weights an evolution strategy finds."""

    Settings = FixedCppnSettings
    remembers = False

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        self._painter = Dppn(DppnSettings(hidden=settings.hidden, functions=settings.functions), interface)

    @cached_property
    def _graph(self) -> Graphs:
        return self._painter.variation().initial(1, np.random.default_rng(self.settings.function_seed))

    @property
    def size(self) -> int:
        return len(self._graph.links)

    @property
    def batch_limit(self) -> int:
        return self._painter.batch_limit

    def search_space(self) -> VectorSpace:
        return VectorSpace(layered_template(self._painter.shape, self.settings.hidden).links["weight"].astype(float))

    def _graphs(self, genomes: Vectors) -> Graphs:
        graphs = self._graph.take([0] * len(genomes))
        links = graphs.links.copy()
        links["weight"] = genomes.weights.ravel()
        return replace(graphs, links=links)

    def networks(self, genomes: Vectors) -> Networks:
        return self._painter.networks(self._graphs(genomes))

    def decode_actions(self, outputs: np.ndarray) -> Any:
        return self._painter.decode_actions(outputs)

    def diagrams(self, genome: Vectors) -> list[Diagram]:
        return self._painter.diagrams(self._graphs(genome))

    def requeried(self, genome: Vectors, interface: Interface, substrate: Any = None) -> "FixedCppn":
        self._painter.requeried(self._graph, interface, substrate)
        return FixedCppn(self.settings, interface)
