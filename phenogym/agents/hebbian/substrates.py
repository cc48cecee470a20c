"""The agent ``adaptive-hyperneat``."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from phenogym.agents.hebbian.rule import keep_winner, learned, winner_takes_all
from phenogym.agents.hyperneat.fixed import HyperNeat, Patch
from phenogym.agents.hyperneat.settings import HyperNeatSettings
from phenogym.agents.hyperneat.substrate import check_size
from phenogym.compiled import kernel
from phenogym.compiled.maths import sigmoid
from phenogym.genomes.graphs.plastic import RuleSettings
from phenogym.geometry import Geometry, Layer
from phenogym.interface import Interface

COPIES = 4  # of a substrate's size: the weights at birth, those of a lane, α and β


class AdaptiveSettings(HyperNeatSettings, RuleSettings):
    pass


class AdaptiveHyperNeat(HyperNeat):
    """HyperNEAT whose CPPN also paints a Hebbian learning rate and decay for each weight."""

    Settings = AdaptiveSettings
    settings: AdaptiveSettings
    remembers = True

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        check_size(COPIES * self.wiring.size)

    def adapted(self, geometry: Geometry) -> Geometry:
        """A modulatory neuron is one more output, in the middle of the others."""
        if not self.settings.modulated:
            return geometry
        places = geometry.outputs.coordinates(geometry.outputs.dimensions).T
        return geometry.model_copy(update={"outputs": Layer(points=[*places.tolist(), places.mean(axis=0).tolist()])})

    def patches(self) -> Iterator[Patch]:
        """Links to the modulatory neuron have outputs of their own, whose names end in m."""
        for patch in super().patches():
            if self.settings.modulated and patch.block.target == len(self.wiring.sizes) - 1:
                yield patch._replace(columns=slice(0, self.actions.size))
                yield patch._replace(name=f"{patch.name}m", columns=slice(self.actions.size, None))
            else:
                yield patch

    @property
    def batch_limit(self) -> int:
        return max(super().batch_limit // COPIES, 1)

    def output_names(self) -> list[str]:
        """The outputs for weights, then as many for α, then for β."""
        names = super().output_names()
        return [*names, *(f"{symbol}{name.removeprefix('w')}" for symbol in "αβ" for name in names)]

    def networks(self, genomes: Any) -> "AdaptiveNetworks":
        """A link that is not expressed never learns, and a negative output for β means no decay."""
        own, blocks, born = self.settings, self.shape.outputs // 3, self.decode(genomes).weights
        rates = self.painted(genomes, blocks, own.expression_threshold, own.max_rate) * (born != 0)
        decays = self.painted(genomes, 2 * blocks, own.expression_threshold, own.max_decay).clip(min=0)
        return AdaptiveNetworks(self, born, rates, decays)


class AdaptiveNetworks:
    """HyperNEAT's networks with weights of their own in each lane, which learn from each step's final values."""

    def __init__(self, agent: AdaptiveHyperNeat, born: np.ndarray, rates: np.ndarray, decays: np.ndarray) -> None:
        self._agent, self._born, self._rules = agent, born, (rates, decays, agent.settings.max_weight)
        self._blocks = np.array(
            [
                (-1 if block.source is None else block.source, block.target, *block.shape)
                for block in agent.wiring.blocks()
            ]
        )

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self._networks = self._agent.assemble(list(self._born[members]), [self._agent.wiring.sizes] * len(members))
        self._networks.reset(np.arange(len(members)))

    @property
    def _weights(self) -> np.ndarray:
        """A view, so it is not stored: a copy of the policy would part it from the networks."""
        size = self._born.shape[1]
        return self._networks.weights[: len(self._members) * size].reshape(-1, size)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        agent, outputs = self._agent, self._networks.activate(lanes, inputs)
        kinds = agent.actions.only_ranks, agent.settings.modulated, winner_takes_all(agent)
        _learn(lanes, self._members, self._blocks, *self._rules, *kinds, inputs, self._networks.values, self._weights)
        return np.ascontiguousarray(outputs[:, : agent.actions.size])

    def weights_of(self, lane: int) -> np.ndarray:
        return self._weights[lane].copy()


@kernel
def _learn(
    lanes: np.ndarray, members: np.ndarray, blocks: np.ndarray, rates: np.ndarray, decays: np.ndarray, limit: float,
    raw_outputs: bool, modulated: bool, choices: int, inputs: np.ndarray, values: np.ndarray, weights: np.ndarray,
) -> None:  # fmt: skip
    """A block is its source layer (−1 for biases), its target layer, and their sizes."""
    for lane in lanes:
        member, place = np.uint64(members[lane]), np.uint64(0)
        outputs = values[lane, -1, : blocks[-1, 3]]  # they have been copied out, and nothing else reads them
        keep_winner(outputs[:choices])
        for column in range(choices, len(outputs) if raw_outputs else 0):
            outputs[column] = sigmoid(outputs[column])
        modulation = np.float32(2 * outputs[-1] - 1 if modulated else 1)
        for block in range(len(blocks)):
            source, target, rows, columns = blocks[block, 0], blocks[block, 1] - 1, blocks[block, 2], blocks[block, 3]
            for row in range(rows):
                value = np.float32(1) if source < 0 else values[lane, source - 1, row] if source else inputs[lane, row]
                for column in range(columns):
                    rule = modulation * rates[member, place], decays[member, place]
                    weights[lane, place] = learned(
                        weights[lane, place], rule[0], rule[1], value, values[lane, target, column], limit
                    )
                    place += np.uint64(1)
