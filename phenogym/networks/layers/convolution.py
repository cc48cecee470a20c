"""A convolution of eight filters with ReLU. Parameters are the biases, then each filter by row, column and channel."""

from dataclasses import dataclass

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.networks.layers.patches import FILTERS, Patches, filter_table, project


@dataclass(frozen=True)
class Convolution:
    patches: Patches
    scale: float = 1.0
    """What inputs are multiplied by."""
    recurrent = False

    @property
    def outputs(self) -> int:
        return self.patches.count * FILTERS

    def blocks(self) -> list[tuple[int, int]]:
        return [(FILTERS, self.patches.values), (FILTERS * self.patches.values, self.patches.values)]

    def bind(self, blocks: list[np.ndarray]) -> "Convolutions":
        return Convolutions(self, filter_table(blocks[0], blocks[1], self.scale))


class Convolutions:
    def __init__(self, layer: Convolution, tables: np.ndarray) -> None:
        self._layer, self._tables, self._work = layer, tables, layer.patches.work_space()

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self._outputs = np.zeros((len(members), self._layer.outputs), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        images = inputs.reshape(len(inputs), -1)
        _activate(lanes, self._members, self._tables, images, *self._work, self._outputs)
        return self._outputs


@lean_kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, tables: np.ndarray, images: np.ndarray,
    corners: np.ndarray, offsets: np.ndarray, pixels: np.ndarray, responses: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        project(images[lane], tables[members[lane]], corners, offsets, pixels, responses)
        for patch in range(outputs.shape[1] // FILTERS):
            for channel in range(FILTERS):
                outputs[lane, patch * FILTERS + channel] = max(responses[patch, channel], np.float32(0))
