"""A stack of layers. A genome is their parameters, one layer after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phenogym.compiled import Bound, Call
from phenogym.networks.base import BindableNetworks, Networks, SweepingNetworks, bound_calls, sweep
from phenogym.networks.tracing import Trace, traced


class Layer(Protocol):
    @property
    def outputs(self) -> int: ...

    @property
    def recurrent(self) -> bool: ...

    def blocks(self) -> list[tuple[int, int]]:
        """The length of each block of parameters, and the number of inputs that scales its initial values."""

    def bind(self, blocks: list[np.ndarray]) -> Networks:
        """The layer for some genomes, from each block as an array (genomes, length)."""


class Stack(BindableNetworks, SweepingNetworks):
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

    def bound_calls(self, inputs: np.ndarray) -> Bound | None:
        calls: list[Call] = []
        for stage in self.stages:
            if not (own := bound_calls(stage, inputs)):
                return None
            calls, inputs = calls + own.calls, own.outputs
        return Bound(calls, inputs)

    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        for stage in self.stages:
            inputs = sweep(stage, member, inputs)
        return inputs

    def trace(self, graph: Trace, inputs: str) -> str:
        for stage in self.stages:
            inputs = traced(stage, graph, inputs)
        return inputs


@dataclass(frozen=True)
class Beside:
    """Layers for an observation's image, beside any for its other values. The image's outputs come first."""

    for_rest: tuple[Layer, ...]
    for_image: tuple[Layer, ...]
    rest_size: int
    recurrent = False

    @property
    def outputs(self) -> int:
        return self.for_image[-1].outputs + self.rest_size

    def blocks(self) -> list[tuple[int, int]]:
        return [block for layer in (*self.for_rest, *self.for_image) for block in layer.blocks()]

    def bind(self, blocks: list[np.ndarray]) -> "_Joined":
        weights, split = np.hstack(blocks), sum(length for layer in self.for_rest for length, _ in layer.blocks())
        return _Joined(Stack(self.for_image, weights[:, split:]), Stack(self.for_rest, weights[:, :split]))


@dataclass(frozen=True)
class _Joined:
    image: Stack
    rest: Stack

    def reset(self, members: np.ndarray) -> None:
        self.image.reset(members)
        self.rest.reset(members)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """`inputs` has a record for each lane: see `paired`."""
        seen = self.image.activate(lanes, np.ascontiguousarray(inputs["image"]))
        return np.hstack([seen, self.rest.activate(lanes, inputs["rest"][: len(seen)])])
