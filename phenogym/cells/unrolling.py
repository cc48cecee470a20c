"""A cell's program over the steps of some sequences, and back-propagation through those steps.

A slot holds one value for each unit and sequence, with the sequences side by side. They come in whole vectors.
"""

import numpy as np

from phenogym.cells.trees import OPERATIONS, STATES
from phenogym.compiled import inline, kernel
from phenogym.compiled.maths import logistic, tanh
from phenogym.compiled.simd import WIDTH, if_greater, load, splat, store

SUM, DIFFERENCE, PRODUCT, TANH, SIGMOID, RELU = range(len(OPERATIONS))
KEPT = len(STATES)


@kernel
def forward(steps: np.ndarray, results: np.ndarray, weights: np.ndarray, fed: np.ndarray, values: np.ndarray) -> None:
    """Fills `values` (time, slots, units, sequences), and the last outputs in `fed`.

    `fed` is (time, inputs + units + 1, sequences): each step's input, room for the last output, and ones.
    """
    length, slots, units, sequences = values.shape
    projections, inputs, size = len(weights) // units, fed.shape[1] - units - 1, units * sequences
    for time in range(length):
        now, before = values[time], values[time - 1]
        for place in range(0, size, WIDTH):
            for state in range(KEPT):
                kept = load(before[results[state]], place) if time else splat(0.0)
                store(now[projections + state], place, kept)
            store(now[projections + KEPT], place, splat(1.0))
            store(fed[time], inputs * sequences + place, load(now[projections], place))
        np.dot(weights, fed[time], now[:projections].reshape(len(weights), sequences))
        for step in range(len(steps)):
            _apply(steps[step, 0], now[steps[step, 1]], now[steps[step, 2]], now[slots - len(steps) + step])


@inline
def _apply(operation: int, one: np.ndarray, other: np.ndarray, into: np.ndarray) -> None:
    for place in range(0, into.size, WIDTH):
        a, b = load(one, place), load(other, place)
        if operation <= PRODUCT:
            value = a + b if operation == SUM else a - b if operation == DIFFERENCE else a * b
        elif operation == RELU:
            value = if_greater(a, 0.0, a, 0.0)
        else:
            value = tanh(a) if operation == TANH else logistic(a)
        store(into, place, value)


@kernel
def backward(
    steps: np.ndarray, results: np.ndarray, weights: np.ndarray, fed: np.ndarray, values: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """After `forward`: the gradient for `weights`, from that for the outputs, which is (time, units, sequences)."""
    length, slots, units, sequences = values.shape
    projections, inputs = len(weights) // units, fed.shape[1] - units - 1
    gradient, part = np.zeros_like(weights), np.empty_like(weights)
    slopes, carried = np.zeros_like(values[0]), np.zeros((KEPT, units, sequences), np.float32)
    recurrent = np.ascontiguousarray(weights[:, inputs : inputs + units].T)
    by_projection = slopes[:projections].reshape(len(weights), sequences)
    for time in range(length - 1, -1, -1):
        now = values[time]
        slopes.fill(0)
        _add(errors[time], slopes[results[0]])
        for state in range(KEPT):
            _add(carried[state], slopes[results[state]])
        for step in range(len(steps) - 1, -1, -1):
            own, one, other = slots - len(steps) + step, steps[step, 1], steps[step, 2]
            _pass_back(steps[step, 0], now[one], now[other], now[own], slopes[own], slopes[one], slopes[other])
        np.dot(by_projection, fed[time].T, part)
        gradient += part
        carried.fill(0)
        np.dot(recurrent, by_projection, carried[0])
        for state in range(KEPT):
            _add(slopes[projections + state], carried[state])
    return gradient


@inline
def _add(source: np.ndarray, into: np.ndarray) -> None:
    for place in range(0, into.size, WIDTH):
        store(into, place, load(into, place) + load(source, place))


@inline
def _pass_back(
    operation: int, one: np.ndarray, other: np.ndarray, result: np.ndarray, slopes: np.ndarray,
    of_one: np.ndarray, of_other: np.ndarray,
) -> None:  # fmt: skip
    for place in range(0, slopes.size, WIDTH):
        slope, value = load(slopes, place), load(result, place)
        if operation <= PRODUCT:
            second = slope if operation == SUM else -slope if operation == DIFFERENCE else slope * load(one, place)
            store(of_other, place, load(of_other, place) + second)
            first = slope * load(other, place) if operation == PRODUCT else slope
        elif operation == RELU:
            first = if_greater(value, 0.0, slope, 0.0)
        else:
            first = slope - slope * value * value if operation == TANH else slope * (value - value * value)
        store(of_one, place, load(of_one, place) + first)
