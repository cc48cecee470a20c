"""A stack of layers. A genome is their parameters, one layer after another."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from phenogym.agents.base import Networks
from phenogym.agents.tables import sweep
from phenogym.agents.tracing import Trace, traced


class Layer(Protocol):
    @property
    def outputs(self) -> int: ...

    @property
    def recurrent(self) -> bool: ...

    def blocks(self) -> list[tuple[int, int]]:
        """The length of each block of parameters, and the number of inputs that scales its initial values."""

    def bind(self, blocks: list[np.ndarray]) -> Networks:
        """The layer for some genomes, from each block as an array (genomes, length)."""


class Stack:
    def __init__(self, layers: Sequence[Layer], weights: np.ndarray) -> None:
        self.stages, start = [], 0
        for layer in layers:
            blocks = []
            for length, _ in layer.blocks():
                blocks.append(weights[:, start : start + length])
                start += length
            self.stages.append(layer.bind(blocks))

    def reset(self, members: np.ndarray) -> None:
        for stage in self.stages:
            stage.reset(members)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        for stage in self.stages:
            inputs = stage.activate(lanes, inputs)
        return inputs

    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        for stage in self.stages:
            inputs = sweep(stage, member, inputs)
        return inputs

    def trace(self, graph: Trace, inputs: str) -> str:
        for stage in self.stages:
            inputs = traced(stage, graph, inputs)
        return inputs
