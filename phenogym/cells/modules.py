"""Cells as PyTorch modules. Importing this needs PyTorch."""

import operator

import numpy as np
import torch

from phenogym.cells.learning import CellNetwork
from phenogym.cells.trees import STATES, Cell

_FUNCTIONS = (operator.add, operator.sub, operator.mul, torch.tanh, torch.sigmoid, torch.relu)
_BINARY = 3


class CellLayer(torch.nn.Module):
    def __init__(self, cell: Cell, weights: np.ndarray) -> None:
        super().__init__()
        program, self.formula = cell.program, cell.formula
        self.steps, self.results = program.steps.tolist(), program.results.tolist()
        self.units = len(weights) // len(program.projections)
        self.weight = torch.nn.Parameter(torch.tensor(weights))
        self.register_buffer("mask", torch.tensor(cell.mask(weights.shape[1] - self.units - 1, self.units)))

    def extra_repr(self) -> str:
        return f"{self.formula}, units={self.units}"

    def forward(
        self, inputs: torch.Tensor, state: tuple[torch.Tensor, ...] | None = None
    ) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        """From (sequences, steps, inputs): the outputs (sequences, steps, units), and the last h, c and d."""
        ones, weight, outputs = inputs.new_ones(len(inputs), self.units), self.weight * self.mask, []
        state = state or (0 * ones,) * len(STATES)
        for now in inputs.unbind(1):
            projections = torch.nn.functional.linear(torch.cat([now, state[0]], 1), weight[:, :-1], weight[:, -1])
            slots = [*projections.split(self.units, 1), *state, ones]
            for operation, one, other in self.steps:
                arguments = (slots[one], slots[other]) if operation < _BINARY else (slots[one],)
                slots.append(_FUNCTIONS[operation](*arguments))
            state = tuple(slots[slot] for slot in self.results)
            outputs.append(state[0])
        return torch.stack(outputs, 1), state


class CellModel(torch.nn.Module):
    def __init__(self, network: CellNetwork) -> None:
        super().__init__()
        sequences, reader = network.sequences, network.sequences.reader
        self.symbols, self.layer = reader.symbols, CellLayer(network.cell, network.weights)
        self.readout = torch.nn.Parameter(torch.tensor(network.readout))
        self.register_buffer("input_moments", torch.tensor(np.array([reader.shift, reader.scale])))
        self.register_buffer(
            "target_moments", torch.tensor(np.array([sequences.shift, sequences.scale]), dtype=torch.float32)
        )

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = torch.as_tensor(inputs)
        rows = torch.nn.functional.one_hot(inputs.long(), self.symbols) if self.symbols else torch.atleast_3d(inputs)
        states, _ = self.layer(((rows - self.input_moments[0]) / self.input_moments[1]).to(self.readout.dtype))
        outputs = torch.nn.functional.linear(states, self.readout[:, :-1], self.readout[:, -1])
        return outputs * self.target_moments[1] + self.target_moments[0]
