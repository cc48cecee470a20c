"""A plug-in in plain NumPy against ``mlp``, which is the same network in compiled kernels."""

from functools import partial

import numpy as np

from benchmarks.foreign import in_turns, trained
from benchmarks.measure import row
from phenogym.plugins import VectorAgent

INPUTS, HIDDEN, OUTPUTS = 9, 16, 3
PARTS = np.cumsum([INPUTS * HIDDEN, HIDDEN, HIDDEN * OUTPUTS, OUTPUTS])


class Single(VectorAgent):
    size = int(PARTS[-1])

    def network(self, genes):
        first, bias, second, last_bias = np.split(genes, PARTS[:-1])
        first, second = first.reshape(INPUTS, -1), second.reshape(HIDDEN, -1)
        return lambda inputs: (np.tanh(np.tanh(inputs @ first + bias) @ second + last_bias) + 1) / 2


class Batched(VectorAgent):
    size = int(PARTS[-1])

    def batched_network(self, genes):
        first, bias, second, last_bias = np.split(genes[:, None], PARTS[:-1], axis=2)
        first, second = first.reshape(-1, INPUTS, HIDDEN), second.reshape(-1, HIDDEN, OUTPUTS)
        return lambda inputs: (np.tanh(np.tanh(inputs[:, None] @ first + bias) @ second + last_bias)[:, 0] + 1) / 2


def main() -> None:
    sides = {Batched: 1_000_000, Single: 100_000, "mlp": 1_000_000}
    *rates, peer = in_turns([partial(trained, "phenogym/HardMaze-v0", *side) for side in sides.items()], 3)
    for name, rate in zip(("`batched_network`", "`network`"), rates, strict=True):
        row(f"A plug-in with {name}, on the maze", f"{rate:,.0f} steps/s", f"`mlp`: {peer:,.0f}", rate / peer)
