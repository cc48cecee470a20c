"""A small space of AttentionAgents to search in, whose points expand to all the usual parameters.

Where returns are noisy, thousands of free weights are more than a laptop's episodes can steer. Here attention is one
smooth filter, and the controller sees the kept patches' mean position, measured from the middle of the image.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from phenogym.agents.attention.selection import Selection
from phenogym.agents.attention.voting import DIMENSIONS
from phenogym.networks.layers.cells import Cell

Mirror = Literal["none", "filter", "policy"]
WAVES = np.array([1, 0.5, 0.5])  # the sizes of a filter's first three cosines along each axis
# How far one unit of a coordinate moves the parameters that it stands for.
FILTER_STEP, POSITION_STEP, BIAS_STEP, FEEDBACK_STEP, OUTPUT_BIAS_STEP, OUTPUT_STEP = 0.1, 3.0, 0.5, 2.0, 0.2, 0.7
TREND = 1.5  # what a trend adds to the first patch's gain, and takes from the last's
ROW, COLUMN = 0, 1


class Parts(NamedTuple):
    """The coordinates by kind, in their order. As masks they say which are searched; the others are zero."""

    waves: np.ndarray  # (down, across, channels)
    gains: np.ndarray  # (gates, units, row or column)
    biases: np.ndarray  # (gates, units)
    feedback: np.ndarray  # (gates, units): from each unit to itself
    output_biases: np.ndarray
    output_weights: np.ndarray  # (outputs, units)
    trends: np.ndarray  # as the gains are: how much more the first patches count than the last


@dataclass(frozen=True)
class CoarseSpace:
    selection: Selection
    controller: Cell
    outputs: int
    """Of the layer after the controller; 0 if the controller is the last."""
    units: int
    """How many of the controller's are searched."""
    mirror: Mirror
    is_fine: bool = False
    """Whether a patch's rank matters too, and every unit may feed itself."""

    @cached_property
    def searched(self) -> Parts:
        gates, units = self.controller.gates, self.controller.outputs
        filters = (len(WAVES), len(WAVES), self.selection.patches.image[2])
        shapes = (filters, (gates, units, 2), (gates, units), (gates, units), self.outputs, (self.outputs, units))
        masks = Parts(*(np.ones(shape, bool) for shape in (*shapes, (gates, units, 2))))
        masks.feedback[:] = self.is_fine and self.controller.recurrent and self.mirror != "policy"
        if self.mirror != "none":
            masks.waves[:, 1::2] = False
        if self.mirror == "policy":
            # A unit's value follows the column alone, and an LSTM's gates the row. So the outputs change sign with the
            # image. Such a unit has no bias to lean on, so it may feed itself, and keep to a side once it has chosen.
            value = 2 if self.controller.kind == "lstm" else 0
            masks.gains[..., COLUMN] = masks.biases[value] = masks.output_biases[:] = False
            masks.gains[value] = ~masks.gains[value]
            masks.feedback[value] = self.controller.recurrent
        for by_unit in (masks.gains, masks.biases, masks.feedback, masks.output_weights):
            by_unit[:, self.units :] = False
        masks.trends[:] = masks.gains & self.is_fine
        return masks

    @property
    def size(self) -> int:
        return sum(int(mask.sum()) for mask in self.searched)

    def expand(self, points: np.ndarray) -> np.ndarray:
        """Parameters (genomes, weights) from coordinates (genomes, size)."""
        parts, start = Parts(*(np.zeros((len(points), *mask.shape)) for mask in self.searched)), 0
        for part, mask in zip(parts, self.searched, strict=True):
            part[:, mask], start = points[:, start : start + mask.sum()], start + mask.sum()
        few = (self.controller.outputs / self.units) ** 0.5  # so that the outputs vary as much with fewer units
        last = (few * OUTPUT_BIAS_STEP * parts.output_biases, OUTPUT_STEP * few * parts.output_weights)
        blocks = (*self._attention(parts.waves), *self._controller(parts), *last)
        return np.hstack([block.reshape(len(points), -1) for block in blocks])

    def _attention(self, waves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every patch asks the same question, so its votes rise with the first dimension of its key."""
        count, patches = len(waves), self.selection.patches
        query, key = np.zeros((2, count, DIMENSIONS * (1 + patches.values)))
        query[:, 0] = 1
        angles = np.pi * np.arange(len(WAVES))[:, None] * (np.arange(patches.side) + 0.5) / patches.side
        cosines = WAVES[:, None] * np.cos(angles)
        smooth = np.einsum("nuvc,uy,vx->nyxc", waves, cosines, cosines)
        key[:, DIMENSIONS : DIMENSIONS + patches.values] = FILTER_STEP * smooth.reshape(count, -1)
        return query, key

    def _controller(self, parts: Parts) -> tuple[np.ndarray, ...]:
        top, step = self.selection.top, POSITION_STEP * (2 if self.mirror == "policy" else 1)  # each has one gain
        weights = np.tile(parts.gains, top) * step / top
        biases = BIAS_STEP * parts.biases - 0.5 * weights.sum(axis=-1)
        ranks = np.arange(top).mean() - np.arange(top)  # they add up to zero, and so leave the biases as they are
        weights += np.tile(parts.trends, top) * np.repeat(ranks, 2) * TREND / max(ranks[0], 0.5) * step / top
        if not self.controller.recurrent:
            return biases, weights
        feedback = FEEDBACK_STEP * parts.feedback[..., None] * np.eye(self.controller.outputs)
        return np.zeros_like(biases), biases, feedback, weights
