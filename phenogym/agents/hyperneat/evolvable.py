"""The agent ``es-hyperneat``."""

from functools import cached_property

import numpy as np

from phenogym.agents.hyperneat.base import CppnAgent
from phenogym.agents.hyperneat.diagram import layered_diagram
from phenogym.agents.hyperneat.discovery import Discoverer
from phenogym.agents.hyperneat.networks import LayeredNetworks
from phenogym.agents.hyperneat.quadtree import Criteria, cell_count
from phenogym.agents.hyperneat.settings import EsHyperNeatSettings
from phenogym.agents.hyperneat.substrate import Wiring
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.geometry import Geometry
from phenogym.networks.diagrams import Diagram, PlacementDiagram

PATTERN_PIXELS = 64


class EsHyperNeat(CppnAgent[EsHyperNeatSettings]):
    """ES-HyperNEAT: the CPPN also decides where hidden neurons lie, and how many."""

    Settings = EsHyperNeatSettings

    def adapted(self, geometry: Geometry) -> Geometry:
        """It has one CPPN output, so only their places can tell input sheets apart."""
        return geometry.model_copy(update={"separate_sheets": False})

    @cached_property
    def wiring(self) -> Wiring:
        return self._wiring(cell_count(self.settings.max_depth))

    def _wiring(self, hidden: int) -> Wiring:
        return Wiring((self.observations.size, hidden, self.actions.size), recurrent=True, bias=False)

    def output_names(self) -> list[str]:
        return ["w"]

    def decode(self, genomes: Graphs) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each genome's hidden positions and weights."""
        inputs, *_, outputs = self.coordinates()
        criteria = Criteria(*(getattr(self.settings, name) for name in Criteria._fields))
        discoverer, cppns = Discoverer(inputs, outputs, criteria, self.settings.normalise), self.cppns(genomes)
        return [discoverer.discover(cppns.program(member)) for member in range(len(genomes))]

    def networks(self, genomes: Graphs) -> LayeredNetworks:
        hidden, weights = zip(*self.decode(genomes), strict=True)
        return self.assemble(weights, [(self.observations.size, len(own), self.actions.size) for own in hidden])

    def diagrams(self, genome: Graphs) -> list[Diagram]:
        [(hidden, weights)] = self.decode(genome)
        inputs, *_, outputs = self.coordinates()
        wiring = self._wiring(len(hidden))
        network = layered_diagram([inputs[:2].T, hidden, outputs[:2].T], wiring, weights)
        busiest = np.count_nonzero(next(wiring.blocks()).of(weights), axis=1).argmax()
        return [self.cppn_diagram(genome), network, self._placement(genome, inputs[:, busiest], hidden)]

    def _placement(self, genome: Graphs, source: np.ndarray, hidden: np.ndarray) -> PlacementDiagram:
        centres = (np.arange(PATTERN_PIXELS) + 0.5) * 2 / PATTERN_PIXELS - 1
        targets = np.zeros((len(source), PATTERN_PIXELS**2))
        targets[:2] = np.reshape(np.meshgrid(centres, centres), (2, -1))
        sources = np.broadcast_to(source[:, None], targets.shape)
        points = np.vstack([sources, targets, np.linalg.norm(targets - sources, axis=0)])[: self.shape.inputs]
        pattern = self.cppns(genome).query(0, points).reshape(PATTERN_PIXELS, PATTERN_PIXELS)
        return PlacementDiagram(f"The {len(hidden)} hidden neurons that the CPPN placed", hidden, pattern, source[:2])
