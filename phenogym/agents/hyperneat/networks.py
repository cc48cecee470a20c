"""Dense layered networks, a population in one kernel call. `substrate` gives the layout of their weights.

Layers are computed in order, so inputs reach the outputs in the same step. A recurrent layer is updated a set number
of times a step, each time from its own last values, which it keeps from step to step.
"""

from itertools import pairwise
from typing import Literal

import numpy as np

from phenogym.compiled import Bound, bound, inline, kernel, lean_kernel
from phenogym.compiled.linear import copy_rows, product
from phenogym.compiled.maths import STEEPNESS, sigmoid
from phenogym.compiled.simd import WIDTH, load, muladd, padded, store
from phenogym.networks.base import BindableNetworks, SweepingNetworks
from phenogym.networks.tracing import Trace

Activation = Literal["sigmoid", "signed"]
_Form = tuple[np.ndarray, np.ndarray, np.ndarray, bool, bool, int, bool, bool, bool, bool]
_State = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class LayeredNetworks(BindableNetworks, SweepingNetworks):
    def __init__(
        self, weights: np.ndarray, starts: np.ndarray, sizes: np.ndarray, *,
        recurrent: bool, bias: bool, updates: int, activation: Activation, raw_outputs: bool,
        skips: bool = False, sparse_inputs: bool = False,
    ) -> None:  # fmt: skip
        """Network ``n`` has layers of ``sizes[n]`` neurons, and its weights begin at ``weights[starts[n]]``.

        `raw_outputs` skips the last sigmoid, whose saturation would turn a choice of the largest output into a tie.
        `sparse_inputs` keeps the first layer's sums, and reads only the weights of inputs that have changed since.
        """
        self.weights = weights
        signed = activation == "signed"
        self._form = (weights, starts, sizes, recurrent, bias, updates, signed, raw_outputs, skips, sparse_inputs)
        self._layers, self._output_count = sizes.shape[1] - 1, sizes[0, -1]
        self._kept_inputs = sizes[0, 0] if sparse_inputs else 0
        self._spare = np.zeros(padded(sizes[:, 1:].max()), np.float32)

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self.values = np.zeros((len(members), self._layers, len(self._spare)), np.float32)
        self._outputs = np.zeros((len(members), self._output_count), np.float32)
        last_inputs, sums = np.zeros((len(members), self._kept_inputs), np.float32), self.values[:, 0].copy()
        self._state = (self.values, last_inputs, sums, self._spare, self._outputs)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        _activate(lanes, self._members, *self._form, inputs, *self._state)
        return self._outputs

    def bound_calls(self, inputs: np.ndarray) -> Bound:
        arrays = (self._members, *self._form, inputs, *self._state)
        return Bound([bound(_activate, *arrays)], self._outputs)

    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        self.reset(np.full(inputs.shape[1], member))
        return _sweep(self._members, self._form, inputs, self._state)

    def trace(self, graph: Trace, inputs: str) -> str:
        weights, starts, sizes, recurrent, bias, updates, signed, raw_outputs, skips, _ = self._form
        start, earlier = starts[0], list[str]()
        for layer, (rows, width) in enumerate(pairwise(sizes[0].tolist()), 1):
            last = layer == self._layers
            own = [graph.recall(width)] if recurrent and width and not last else []
            rows += width * len(own) + sizes[0, layer - 2] * len(earlier)
            matrix = weights[start : start + (rows + bias) * width].reshape(rows + bias, width)
            start, recalled = start + matrix.size, own
            for _ in range(updates if own else 1):
                values = graph.dense([inputs, *earlier, *own], matrix[:rows], matrix[rows] if bias else 0.0)
                values = values if last and raw_outputs else graph.sigmoid(values, STEEPNESS)
                values = graph.rescaled(values, 2.0, -1.0) if signed and not last else values
                own = [values]
            if recalled:
                graph.keep(recalled[0], values)
            inputs, earlier = values, [inputs] * skips
        return inputs


@kernel
def _sweep(members: np.ndarray, form: _Form, inputs: np.ndarray, state: _State) -> np.ndarray:
    outputs = state[-1]
    lanes, results = np.arange(len(members)), np.empty((len(inputs), *outputs.shape), np.float32)
    for step in range(len(inputs)):
        _activate(lanes, members, *form, inputs[step], *state)
        copy_rows(outputs, results[step])
    return results


@lean_kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, weights: np.ndarray, starts: np.ndarray, sizes: np.ndarray,
    recurrent: bool, bias: bool, updates: int, signed: bool, raw_outputs: bool, skips: bool, sparse_inputs: bool,
    inputs: np.ndarray, values: np.ndarray, last_inputs: np.ndarray, sums: np.ndarray, spare: np.ndarray,
    outputs: np.ndarray,
) -> None:  # fmt: skip
    layers, stride = values.shape[1], values.shape[2]
    flat_inputs, flat_values = inputs.reshape(-1), values.reshape(-1)
    for lane in lanes:
        start = starts[members[lane]]
        for layer in range(layers):
            rows, width = sizes[members[lane], layer], sizes[members[lane], layer + 1]
            own = (lane * layers + layer) * stride
            last = layer == layers - 1
            skip_rows = sizes[members[lane], layer - 1] if skips and layer else 0
            loop_rows = width if recurrent and not last else 0
            skip_start, loop_start = start + rows * width, start + (rows + skip_rows) * width
            for _ in range(updates if loop_rows else 1):
                if layer == 0 and sparse_inputs:
                    _add_changes(inputs[lane], last_inputs[lane], weights, start, width, sums[lane])
                for column in range(0, width, WIDTH):
                    if layer:
                        total = product(flat_values, own - stride, rows, weights, start + column, width)
                    elif sparse_inputs:
                        total = load(sums[lane], column)
                    else:
                        total = product(flat_inputs, lane * inputs.shape[1], rows, weights, start + column, width)
                    if skip_rows and layer == 1:
                        total += product(flat_inputs, lane * skip_rows, skip_rows, weights, skip_start + column, width)
                    elif skip_rows:
                        total += product(flat_values, own - 2 * stride, skip_rows, weights, skip_start + column, width)
                    total += product(flat_values, own, loop_rows, weights, loop_start + column, width)
                    if bias:
                        total += load(weights, loop_start + loop_rows * width + column)
                    if not (last and raw_outputs):
                        total = sigmoid(total)
                    store(spare, column, muladd(total, 2.0, -1.0) if signed and not last else total)
                for column in range(0, width, WIDTH):
                    store(flat_values, own + column, load(spare, column))
            start = loop_start + (loop_rows + bias) * width
        for output in range(outputs.shape[1]):
            outputs[lane, output] = values[lane, layers - 1, output]


@inline
def _add_changes(
    inputs: np.ndarray, last_inputs: np.ndarray, weights: np.ndarray, start: int, width: int, sums: np.ndarray
) -> None:
    for row in range(len(inputs)):
        change = inputs[row] - last_inputs[row]
        if change != 0:
            last_inputs[row] = inputs[row]
            for column in range(0, width, WIDTH):
                own = load(weights, start + row * width + column)
                store(sums, column, muladd(change, own, load(sums, column)))
