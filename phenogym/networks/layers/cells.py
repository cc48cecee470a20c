"""Dense, recurrent and LSTM layers, with PyTorch's equations and two biases where it has two.

Parameters are row-major. A dense layer has its bias, then its weights. A recurrent one has the hidden bias, the input
bias, the hidden weights and the input weights; an LSTM's gates are in the order i, f, g, o.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from phenogym.compiled import Bound, bound, kernel, lean_kernel
from phenogym.compiled.linear import copy_rows, product
from phenogym.compiled.maths import clamp, logistic, tanh
from phenogym.compiled.simd import WIDTH, load, muladd, padded, store
from phenogym.networks.base import BindableNetworks, SweepingNetworks
from phenogym.networks.tracing import Trace

Kind = Literal["mlp", "rnn", "lstm", "output", "relu", "linear", "clipped"]
"""The last four are dense. An output's tanh is rescaled to run from 0 to 1, and so is a clipped layer's [-1, 1]."""
KINDS = get_args(Kind)
_, _, LSTM, OUTPUT, RELU, LINEAR, CLIPPED = range(len(KINDS))


@dataclass(frozen=True)
class Cell:
    kind: Kind
    inputs: int
    outputs: int

    @property
    def gates(self) -> int:
        return 4 if self.kind == "lstm" else 1

    @property
    def recurrent(self) -> bool:
        return self.kind in ("rnn", "lstm")

    def blocks(self) -> list[tuple[int, int]]:
        rows = self.gates * self.outputs
        if self.recurrent:
            return [(length, self.outputs) for length in (rows, rows, rows * self.outputs, rows * self.inputs)]
        return [(rows, self.inputs), (rows * self.inputs, self.inputs)]

    def bind(self, blocks: list[np.ndarray]) -> "Cells":
        return Cells(self, blocks)


class Cells(BindableNetworks, SweepingNetworks):
    def __init__(self, cell: Cell, blocks: list[np.ndarray]) -> None:
        bias, matrices = (blocks[0] + blocks[1], [blocks[3], blocks[2]]) if cell.recurrent else (blocks[0], blocks[1:])
        width = cell.gates * cell.outputs
        columns = np.concatenate([part.reshape(len(bias), width, -1) for part in (*matrices, bias)], 2)
        # A row for each input, each state and the bias. It has one gate after another, padded to whole vectors.
        self._weights = np.zeros((len(bias), columns.shape[2], padded(width)), np.float32)
        self._weights[..., :width] = columns.swapaxes(1, 2)
        self.cell, self._kind = cell, KINDS.index(cell.kind)
        self._sums = np.zeros(padded(width) + WIDTH, np.float32)  # the last gate's last vector may run over

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self._memory = np.zeros((len(members), padded(self.cell.outputs)), np.float32)
        self._outputs = np.zeros((len(members), self.cell.outputs), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        _activate(lanes, self._members, self._weights, self._kind, inputs, self._sums, self._memory, self._outputs)
        return self._outputs

    def bound_calls(self, inputs: np.ndarray) -> Bound:
        arrays = (self._members, self._weights, self._kind, inputs, self._sums, self._memory, self._outputs)
        return Bound([bound(_activate, *arrays)], self._outputs)

    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        self.reset(np.full(inputs.shape[1], member))
        return _sweep(self._members, self._weights, self._kind, inputs, self._sums, self._memory, self._outputs)

    def dense(self, member: int) -> tuple[np.ndarray, np.ndarray]:
        """A dense layer's weights (outputs, inputs), and its bias."""
        own = self._weights[member, :, : self.cell.outputs]
        return own[:-1].T.copy(), own[-1].copy()

    def trace(self, graph: Trace, inputs: str) -> str:
        """For the kinds that evolved agents have."""
        cell = self.cell
        own = [graph.recall(cell.outputs)] if cell.recurrent else []
        gates = np.split(self._weights[0, :, : cell.gates * cell.outputs], cell.gates, 1)
        sums = [graph.dense([inputs, *own], gate[:-1], gate[-1]) for gate in gates]
        if cell.kind == "output":
            return graph.sigmoid(sums[0], 2.0)
        if cell.kind in ("linear", "clipped"):
            return (
                sums[0] if cell.kind == "linear" else graph.rescaled(graph.apply("Clip", sums[0], -1.0, 1.0), 0.5, 0.5)
            )
        if cell.kind == "lstm":
            before = graph.recall(cell.outputs)
            written = graph.apply("Mul", graph.sigmoid(sums[0]), graph.apply("Tanh", sums[2]))
            memory = graph.apply("Add", graph.apply("Mul", graph.sigmoid(sums[1]), before), written)
            graph.keep(before, memory)
            outputs = graph.apply("Mul", graph.sigmoid(sums[3]), graph.apply("Tanh", memory))
        else:
            outputs = graph.function("relu" if cell.kind == "relu" else "tanh", sums[0])
        if own:
            graph.keep(own[0], outputs)
        return outputs


@kernel
def _sweep(
    members: np.ndarray, weights: np.ndarray, kind: int, inputs: np.ndarray,
    sums: np.ndarray, memory: np.ndarray, outputs: np.ndarray,
) -> np.ndarray:  # fmt: skip
    lanes, results = np.arange(len(members)), np.empty((len(inputs), *outputs.shape), np.float32)
    for step in range(len(inputs)):
        _activate(lanes, members, weights, kind, inputs[step], sums, memory, outputs)
        copy_rows(outputs, results[step])
    return results


@lean_kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, weights: np.ndarray, kind: int, inputs: np.ndarray,
    sums: np.ndarray, memory: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    _, rows, width = weights.shape
    fed, units, kept = inputs.shape[1], outputs.shape[1], memory.shape[1]
    for lane in lanes:
        start, own_inputs, own_outputs = members[lane] * rows * width, inputs[lane], outputs[lane]
        for column in range(0, width, WIDTH):
            total = product(own_inputs, 0, fed, weights, start + column, width)
            total += product(own_outputs, 0, rows - 1 - fed, weights, start + fed * width + column, width)
            store(sums, column, total + load(weights, start + (rows - 1) * width + column))
        for unit in range(0, units, WIDTH):  # only the last vector reaches into the next gate, by then spent
            if kind >= RELU:
                limit = 1.0 if kind == CLIPPED else 1e30
                value = clamp(load(sums, unit), 0.0 if kind == RELU else -limit, limit)
            elif kind != LSTM:
                value = tanh(load(sums, unit))
            else:
                written = logistic(load(sums, unit)) * tanh(load(sums, 2 * units + unit))
                cell = muladd(logistic(load(sums, units + unit)), load(memory, lane * kept + unit), written)
                store(memory, lane * kept + unit, cell)
                value = logistic(load(sums, 3 * units + unit)) * tanh(cell)
            store(sums, unit, muladd(value, 0.5, 0.5) if kind in (OUTPUT, CLIPPED) else value)
        for unit in range(units):
            own_outputs[unit] = sums[unit]
