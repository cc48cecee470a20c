"""A small space of AttentionAgents to search in, whose points expand to all the usual parameters.

Where returns are noisy, thousands of free weights are more than a laptop's episodes can steer. Here attention is one
smooth filter. The controller sees the kept patches' mean position, measured from the middle of the image, and has no
hidden-to-hidden weights, though an LSTM's cells still remember.
"""

from dataclasses import dataclass

import numpy as np

from phenogym.agents.attention.selection import DIMENSIONS, Selection
from phenogym.agents.layers.cells import Cell

WAVES = np.array([1, 0.5, 0.5])  # the sizes of a filter's first three cosines along each axis
# How far one unit of a coordinate moves the parameters that it stands for.
FILTER_STEP, POSITION_STEP, BIAS_STEP, OUTPUT_BIAS_STEP, OUTPUT_STEP = 0.1, 3.0, 0.5, 0.2, 0.7


@dataclass(frozen=True)
class CoarseSpace:
    selection: Selection
    controller: Cell
    outputs: int

    @property
    def lengths(self) -> list[int]:
        rows = self.controller.gates * self.controller.outputs
        filters = len(WAVES) ** 2 * self.selection.patches.image[2]
        return [filters, 2 * rows, rows, self.outputs, self.outputs * self.controller.outputs]

    def expand(self, points: np.ndarray) -> np.ndarray:
        """Parameters (genomes, size) from coordinates (genomes, sum(lengths))."""
        count, patches, top = len(points), self.selection.patches, self.selection.top
        waves, gains, biases, output_biases, output_weights = np.split(points, np.cumsum(self.lengths)[:-1], axis=1)

        # Every patch asks the same question, so its votes rise with the first dimension of its key.
        query, key = np.zeros((2, count, DIMENSIONS * (1 + patches.values)))
        query[:, 0] = 1
        angles = np.pi * np.arange(len(WAVES))[:, None] * (np.arange(patches.side) + 0.5) / patches.side
        cosines = WAVES[:, None] * np.cos(angles)
        smooth = np.einsum("nuvc,uy,vx->nyxc", waves.reshape(count, len(WAVES), len(WAVES), -1), cosines, cosines)
        key[:, DIMENSIONS : DIMENSIONS + patches.values] = FILTER_STEP * smooth.reshape(count, -1)

        weights = np.tile(gains.reshape(count, -1, 2), top) * POSITION_STEP / top
        controller = [BIAS_STEP * biases - 0.5 * weights.sum(axis=2), weights.reshape(count, -1)]
        if self.controller.recurrent:
            hidden_bias, _, hidden_weights, _ = (np.zeros((count, length)) for length, _ in self.controller.blocks())
            controller = [hidden_bias, controller[0], hidden_weights, controller[1]]
        return np.hstack([query, key, *controller, OUTPUT_BIAS_STEP * output_biases, OUTPUT_STEP * output_weights])
