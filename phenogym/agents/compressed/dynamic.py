"""The agent ``hyper-rnn``, after Ha, Dai and Le (2016)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from phenogym.agents.layers.agent import Layered, LayeredSettings
from phenogym.networks.layers.cells import Cell
from phenogym.networks.layers.stack import Layer


@dataclass(frozen=True)
class HyperCell:
    """A small RNN sees the input x and the state h, and gives three numbers a, b and c for each unit.

    The next state is tanh((1 + a)(Wx + w) + (1 + b)(Uh + u) + c), so a and b scale the rows of the weights.
    """

    inputs: int
    outputs: int
    hyper: int
    recurrent = True

    @property
    def parts(self) -> tuple[Cell, ...]:
        return (
            Cell("rnn", self.inputs + self.outputs, self.hyper),
            Cell("linear", self.hyper, 3 * self.outputs),
            Cell("linear", self.inputs, self.outputs),
            Cell("linear", self.outputs, self.outputs),
        )

    def blocks(self) -> list[tuple[int, int]]:
        return [block for part in self.parts for block in part.blocks()]

    def bind(self, blocks: list[np.ndarray]) -> "HyperCells":
        return HyperCells(self, blocks)


class HyperCells:
    def __init__(self, cell: HyperCell, blocks: list[np.ndarray]) -> None:
        remaining, self._width = iter(blocks), cell.outputs
        self._parts = [part.bind([next(remaining) for _ in part.blocks()]) for part in cell.parts]

    def reset(self, members: np.ndarray) -> None:
        self._state = np.zeros((len(members), self._width), np.float32)
        for part in self._parts:
            part.reset(members)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        watcher, modulator, fed, looped = self._parts
        inputs = inputs[: len(self._state)]  # a last, smaller batch leaves lanes over
        a, b, c = np.hsplit(modulator.activate(lanes, watcher.activate(lanes, np.hstack([inputs, self._state]))), 3)
        total = (1 + a) * fed.activate(lanes, inputs) + (1 + b) * looped.activate(lanes, self._state) + c
        self._state = np.tanh(total)
        return self._state


class HyperRnnSettings(LayeredSettings):
    hidden: Annotated[int, Field(ge=1, le=4_096)] = 16
    """Units in the recurrent layer."""
    hyper_hidden: Annotated[int, Field(ge=1, le=256)] = 4
    """Units in the small network that modulates it."""


class HyperRnn(Layered):
    """A recurrent layer whose weights a smaller one modulates at each step."""

    Settings = HyperRnnSettings
    settings: HyperRnnSettings

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return HyperCell(inputs, units, self.settings.hyper_hidden)
