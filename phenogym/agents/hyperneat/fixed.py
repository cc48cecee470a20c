"""The agents ``hyperneat`` and ``hyperneat-leo``, whose neurons stay where the substrate puts them."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from phenogym.agents.hyperneat.base import CppnAgent
from phenogym.agents.hyperneat.diagram import substrate_diagram
from phenogym.agents.hyperneat.painting import NO_OUTPUT, normalise, paint
from phenogym.agents.hyperneat.settings import HyperNeatSettings, LeoSettings
from phenogym.agents.hyperneat.substrate import Block
from phenogym.errors import InputError
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.genomes.vectors import Vectors
from phenogym.networks.base import Networks
from phenogym.networks.diagrams import Diagram

# The locality seed, as in Huizinga, Mouret and Clune (2014): a Gaussian of the offset, against a negative bias.
SEED_SLOPE, SEED_WEIGHT = 0.6, 2.0
MANY_LINKS = 10_000  # in a block; with more, it pays to leave out the CPPN's other outputs


class Patch(NamedTuple):
    """The part of a block of weights that one output of the CPPN paints."""

    name: str
    block: Block
    rows: slice
    columns: slice = slice(0, None)


class HyperNeat(CppnAgent[HyperNeatSettings]):
    """HyperNEAT: a CPPN paints the weights of a fixed substrate."""

    Settings: ClassVar[type[HyperNeatSettings]] = HyperNeatSettings

    def output_names(self) -> list[str]:
        return [patch.name for patch in self.patches()]

    def patches(self) -> Iterator[Patch]:
        """w01 paints the links from layer 0 to 1, or w01.2 those from its sheet 2; and b1 the biases of layer 1."""
        for block in self.wiring.blocks():
            name = f"b{block.target}" if block.source is None else f"w{block.source}{block.target}"
            sheets = self.geometry.sheets if block.source == 0 else 1
            size = block.shape[0] // sheets
            for sheet in range(sheets):
                yield Patch(f"{name}.{sheet}" if sheets > 1 else name, block, slice(sheet * size, (sheet + 1) * size))

    def decode(self, genomes: Any) -> Vectors:
        """The substrate's weights."""
        settings, wiring = self.settings, self.wiring
        weights = self.painted(genomes, 0, settings.expression_threshold, settings.max_weight)
        if settings.normalise:
            for target in range(1, len(wiring.sizes)):
                blocks = [block for block in wiring.blocks() if block.target == target and block.source is not None]
                span = slice(blocks[0].start, blocks[-1].start + math.prod(blocks[-1].shape))
                for own in weights:
                    normalise(own[span].reshape(-1, wiring.sizes[target]), settings.max_weight)
        return Vectors(weights)

    def painted(self, genomes: Graphs, first_output: int, threshold: float, limit: float) -> np.ndarray:
        """A value within ±`limit` for each weight, from the CPPN outputs that begin at `first_output`."""
        cppns, coordinates = self.cppns(genomes), self.coordinates()
        slots = {name: self.shape.first_output + place for place, name in enumerate(self.output_names())}
        origin = np.zeros((self.geometry.dimensions, 1), np.float32)
        values = np.empty((len(genomes), self.wiring.size), np.float32)
        for slot, (name, block, rows, columns) in enumerate(self.patches(), self.shape.first_output + first_output):
            sources, dead_zone = (origin, 0.0) if block.source is None else (coordinates[block.source], threshold)
            outputs = (slot, NO_OUTPUT if block.source is None else slots.get(f"e{name[1:]}", NO_OUTPUT))
            ends = sources[:, rows].copy(), coordinates[block.target][:, columns].copy(), self.settings.length_input
            wanted, is_large = [one for one in outputs if one != NO_OUTPUT], math.prod(block.shape) > MANY_LINKS
            for member, own in enumerate(values):
                program = cppns.program_for(member, wanted) if is_large else cppns.program(member)
                paint(*program, *ends, *outputs, dead_zone, limit, block.of(own)[rows], columns.start)
        return values

    def networks(self, genomes: Any) -> Networks:
        return self.assemble(list(self.decode(genomes).weights), [self.wiring.sizes] * len(genomes))

    def diagrams(self, genome: Any) -> list[Diagram]:
        substrate = substrate_diagram(self.geometry, self.wiring, self.decode(genome).weights[0])
        return [self.cppn_diagram(genome), substrate] if isinstance(genome, Graphs) else [substrate]


class HyperNeatLeo(HyperNeat):
    """HyperNEAT with a link expression output, seeded to favour short links."""

    Settings = LeoSettings
    settings: LeoSettings

    def output_names(self) -> list[str]:
        """e01 says which of the links of w01 exist."""
        painted = super().output_names()
        return painted + [f"e{name[1:]}" for name in painted if name.startswith("w")]

    def template(self) -> Graphs | None:
        axes, shape = {"x": 1, "xy": 2, "none": 0}[self.settings.locality], self.shape
        if not axes:
            return None
        if "gaussian" not in self.settings.functions:
            raise InputError('The locality seed is a Gaussian. Add "gaussian" to functions, or set locality = "none".')
        gaussians = range(shape.first_hidden, shape.first_hidden + axes)
        links = []
        for axis, node in enumerate(gaussians):
            links += [(axis, node, -SEED_SLOPE), (self.geometry.dimensions + axis, node, SEED_SLOPE)]
        for output, name in enumerate(self.output_names(), shape.first_output):
            if name.startswith("e"):
                links += [(node, output, SEED_WEIGHT) for node in gaussians]
                links.append((shape.inputs, output, 1 - SEED_WEIGHT * axes))
        return Graphs.single(
            [(node, self.settings.functions.index("gaussian")) for node in gaussians],
            [(number, source, target, 1, weight) for number, (source, target, weight) in enumerate(links)],
        )
