"""The agent ``codesign``."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.agents.abilities import Requeryable
from phenogym.agents.codesign import brain
from phenogym.agents.families import SpeciatedAgent
from phenogym.agents.neat.settings import CppnSettings
from phenogym.errors import InputError
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.functions import NodeFunctions
from phenogym.genomes.graphs.graphs import Graphs, GraphShape
from phenogym.genomes.graphs.variation import GraphVariation
from phenogym.genomes.parts import PartedGenomes, Parts
from phenogym.genomes.variation import BatchVariation
from phenogym.genomes.vectors import Weights
from phenogym.interface import Interface
from phenogym.networks.diagrams import Diagram
from phenogym.networks.graphs.cppn import Cppns
from phenogym.networks.graphs.diagram import graph_diagram
from phenogym.search.settings import ProtectionSettings
from phenogym.settings import Positive, Probability

BODY, BRAIN = "body", "brain"
OUTPUTS = ["present", "soft", "stiff", "muscle", "counter-muscle"]


class CodesignSettings(CppnSettings, ProtectionSettings):
    protected: Literal["body", "brain", ""] = "body"
    """The part that the other gets time to adapt to. Its search has no species, unless this is empty."""
    least_fill: Probability = 0.0
    """A body fills at least this share of the grid."""
    passive: bool = True
    """Whether a body may have soft and stiff tissue, beside its muscles."""
    bilateral: bool = False
    """The body's left half is the mirror image of its right, and so is what the brain is told there."""
    brain: bool = True
    """Without one, each muscle follows the beat."""
    hidden: Annotated[int, Field(ge=0, le=13)] = 8
    """Units in the brain's hidden layer."""
    sigma: Positive = 0.1
    """The standard deviation of the change to each of the brain's weights."""
    brain_spread: Positive = 0.2
    """A fresh brain's weights are uniform within ± this."""


class Codesign(SpeciatedAgent[CodesignSettings, PartedGenomes], Requeryable):
    """A soft robot's body, grown by a CPPN, with one small network in every muscle."""

    Settings = CodesignSettings
    keeps_lineage = True

    def __init__(self, settings: Any, interface: Interface) -> None:
        seen, acted = interface.observation_space, interface.action_space
        is_grid = isinstance(seen, spaces.Box) and isinstance(acted, spaces.Box) and len(seen.shape) == 4
        if not (is_grid and seen.shape and seen.shape[:3] == acted.shape and seen.shape[3] >= 4):
            raise InputError(
                "This agent needs senses and an action for each voxel of a grid, as in phenogym/SoftBotRun-v0. Here "
                f"observations have the shape {seen.shape} and actions {acted.shape}. Use cppn, neat or mlp."
            )
        if settings.scale_observations:
            raise InputError("codesign tells muscles from empty places by their senses. Set scale_observations=false.")
        if settings.bilateral and seen.shape[3] != brain.COURSE_SENSES:
            raise InputError("codesign can mirror only the senses of phenogym/SoftBotRun-v0. Set bilateral=false.")
        super().__init__(settings, interface)
        self.grid, self.senses = seen.shape[:3], seen.shape[3]
        self.functions = NodeFunctions.named(settings.functions, "linear", True)
        self.shape = GraphShape(4, len(OUTPUTS), functions=len(settings.functions))

    @cached_property
    def wiring(self) -> brain.Wiring:
        return brain.Wiring.of(self.grid, self.senses, self.settings.bilateral)

    def variation(self) -> Parts:
        own, parts = self.settings, dict[str, BatchVariation]()
        parts[BODY] = GraphVariation(own, self.shape)
        if own.brain:
            parts[BRAIN] = Weights(brain.gene_count(self.senses, own.hidden), own.sigma, own.brain_spread)
        return Parts(parts)

    def bodies(self, genomes: Graphs) -> np.ndarray:
        """(genomes, places): 0 where the CPPN's first output is too low, and elsewhere its largest other."""
        cppns, coordinates = Cppns(genomes, self.shape, self.functions), self.wiring.extras[:, :3]
        points = np.vstack([coordinates.T, np.linalg.norm(coordinates, axis=1)])
        values = np.stack([cppns.query(member, points) for member in range(len(genomes))])
        if not self.settings.passive:
            values[:, 1 : OUTPUTS.index("muscle")] = -np.inf
        least, bar = math.ceil(self.settings.least_fill * len(coordinates)), np.zeros((len(genomes), 1))
        if least:
            bar = np.minimum(np.sort(values[:, 0])[:, [-least]], bar)
        return np.where(values[:, 0] >= bar, values[:, 1:].argmax(axis=1) + 1, 0)

    def expressed(self, part: Any) -> Sequence[Hashable]:
        return [body.tobytes() for body in self.bodies(part)] if isinstance(part, Graphs) else super().expressed(part)

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> Self:
        other = type(self)(self.settings, interface)
        if substrate or other.senses != self.senses:
            raise InputError("codesign can grow its body in a grid of another size, but takes no other change.")
        return other

    def networks(self, genomes: PartedGenomes) -> "Robots":
        return Robots(self, genomes)

    def diagrams(self, genome: PartedGenomes) -> list[Diagram]:
        anatomy = Anatomy(self.shape, [*"xyzd"], OUTPUTS, self.functions, "functions")
        return [graph_diagram("The body's CPPN", genome.parts[BODY], anatomy)]


class Robots:
    """`Networks` whose outputs are a body while the task shows none, and from then on its muscles' sizes."""

    def __init__(self, agent: Codesign, genomes: PartedGenomes) -> None:
        self._designs, self._senses = agent.bodies(genomes.parts[BODY]) / (len(OUTPUTS) - 1), agent.senses
        self._wiring, self._brains = agent.wiring, None
        if agent.settings.brain:
            inputs = brain.input_count(agent.senses)
            self._brains = brain.Brains.of(genomes.parts[BRAIN].weights, inputs, agent.settings.hidden)

    def reset(self, members: np.ndarray) -> None:
        self._members, places = np.asarray(members, np.int64), len(self._wiring.extras)
        self._signals = np.zeros((len(members), 2, places + 1), np.float32)
        self._outputs = np.zeros((len(members), places), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        senses, outputs = inputs.reshape(len(inputs), -1, self._senses), self._outputs
        if self._brains:
            think = self._members, self._brains, self._wiring, senses, self._signals, outputs
            brain.think(np.asarray(lanes, np.int64), *think)
        else:
            outputs[lanes] = (senses[lanes, :, brain.SINE].clip(-1, 1) + 1) / 2
        unbuilt = lanes[senses[lanes, :, brain.PRESENT].max(axis=1) < brain.TRUE]
        if len(unbuilt):
            outputs[unbuilt] = self._designs[self._members[unbuilt]]
        return outputs
