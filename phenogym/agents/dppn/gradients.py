"""Backpropagation through a compiled graph, and Adam, on `BLOCK` points at a time."""

from typing import Any, NamedTuple, Self

import numpy as np

from phenogym.compiled import Int, inline, kernel
from phenogym.compiled.maths import STEEPNESS, clamp, sine
from phenogym.compiled.simd import WIDTH, aligned_zeros, if_greater, load, muladd, splat, store, total_of
from phenogym.genomes.graphs import functions
from phenogym.networks.graphs.activations import apply
from phenogym.networks.graphs.programs import BLOCK

MOMENTUM, SMOOTHING, EPSILON = 0.9, 0.999, 1e-8  # Adam's β₁, β₂ and ε (Kingma and Ba 2015)
NUDGE = np.float32(2**-8)  # half the width of a central difference
_QUARTER_TURN = np.float32(np.pi / 2)


class Tape(NamedTuple):
    """What a pass over one block leaves. The first three are (slots, BLOCK)."""

    values: np.ndarray
    slopes: np.ndarray  # of each node's function, at its sum
    deltas: np.ndarray  # the loss's gradient for each value
    sums: np.ndarray  # (terms, WIDTH): the gradient for each weight, before a vector's elements are added up

    @classmethod
    def of(cls, slots: int, terms: int) -> Self:
        values, slopes, deltas = aligned_zeros(3, slots, BLOCK)
        return cls(values, slopes, deltas, aligned_zeros(terms, WIDTH))


class Blocks(NamedTuple):
    """A table, as (blocks, columns, BLOCK). The last block is filled up with points that do not count."""

    inputs: np.ndarray  # with a last column that is the bias: 1 at a point that counts, and else 0
    wanted: np.ndarray  # the targets; or the loss's gradient for each output

    @classmethod
    def of(cls, inputs: np.ndarray, wanted: np.ndarray) -> Self:
        return cls(in_blocks(np.column_stack([inputs, np.ones(len(inputs), np.float32)])), in_blocks(wanted))


def in_blocks(table: np.ndarray) -> np.ndarray:
    rows = np.zeros((-(-len(table) // BLOCK) * BLOCK, table.shape[1]), np.float32)
    rows[: len(table)] = table
    return np.ascontiguousarray(rows.reshape(-1, BLOCK, table.shape[1]).swapaxes(1, 2))


@inline
def slope(code: int, x: Any, y: Any) -> Any:
    """The derivative of a node's function at `x`, where its value is `y`."""
    if code == functions.LINEAR:
        return splat(1.0)
    if code == functions.SIGNED_SIGMOID:
        return muladd(y, -y, 1.0) * np.float32(STEEPNESS / 2)
    if code == functions.GAUSSIAN:
        return muladd(x, y, x) * np.float32(-12.5)
    if code == functions.SINE:
        return sine(x + x + _QUARTER_TURN) * np.float32(2)
    if code == functions.COSINE:
        return sine(x + x) * np.float32(-2)
    if code == functions.TANH:
        return muladd(y, -y, 1.0)
    if code == functions.ABS:
        return if_greater(x, 0.0, 1.0, if_greater(0.0, x, -1.0, 0.0))
    if code == functions.RELU:
        return if_greater(x, 0.0, 1.0, 0.0)
    if code == functions.RAMP:
        return if_greater(x, 0.0, if_greater(1.0, x, 1.0, 0.0), 0.0)
    if code == functions.STEP:
        return splat(0.0)
    return (apply(code, x + NUDGE) - apply(code, x - NUDGE)) / (NUDGE + NUDGE)  # a user's own


@inline
def _forward(operations: np.ndarray, terms: np.ndarray, tape: Tape) -> None:
    for operation in operations:
        for column in range(0, BLOCK, WIDTH):
            total, at = splat(0.0), operation["slot"] * BLOCK + column
            for term in range(operation["start"], operation["end"]):
                total = muladd(terms[term]["weight"], load(tape.values, terms[term]["slot"] * BLOCK + column), total)
            value = apply(operation["function"], total)
            store(tape.values, at, value)
            store(tape.slopes, at, slope(operation["function"], total, value))
            store(tape.deltas, at, splat(0.0))


@inline
def _backward(operations: np.ndarray, terms: np.ndarray, tape: Tape, first_output: int) -> None:
    """From the outputs' deltas, add to each weight's gradient. A node comes before all that feed it."""
    for index in range(len(operations) - 1, -1, -1):
        operation = operations[index]
        own = operation["slot"] * BLOCK
        for at in range(own, own + BLOCK, WIDTH):
            store(tape.deltas, at, load(tape.deltas, at) * load(tape.slopes, at))
        for term in range(operation["start"], operation["end"]):
            source, gradient = terms[term]["slot"] * BLOCK, load(tape.sums, term * WIDTH)
            for column in range(0, BLOCK, WIDTH):
                delta = load(tape.deltas, own + column)
                gradient = muladd(delta, load(tape.values, source + column), gradient)
                if terms[term]["slot"] >= first_output:
                    passed = muladd(terms[term]["weight"], delta, load(tape.deltas, source + column))
                    store(tape.deltas, source + column, passed)
            store(tape.sums, term * WIDTH, gradient)


@kernel
def backpropagate(
    operations: np.ndarray, terms: np.ndarray, tape: Tape, table: Blocks, first: Int, count: int,
    has_targets: bool | np.bool_, gradient: np.ndarray,
) -> float:  # fmt: skip
    """Fill `gradient` (terms,) from `count` blocks, beginning at `first` and wrapping round.

    With targets, the loss is half the sum of squared errors. What is returned is the sum of squared errors once the
    outputs are held to ±1, as those of a policy are.
    """
    first_output, outputs, squares = table.inputs.shape[1], table.wanted.shape[1], 0.0
    for term in range(len(gradient)):
        store(tape.sums, term * WIDTH, splat(0.0))
    for turn in range(count):
        block = (first + turn) % len(table.inputs)
        for at in range(0, first_output * BLOCK, WIDTH):
            store(tape.values, at, load(table.inputs, block * first_output * BLOCK + at))
        _forward(operations, terms, tape)
        for at in range(0, outputs * BLOCK, WIDTH):
            delta = load(table.wanted, block * outputs * BLOCK + at)
            if has_targets:
                value = load(tape.values, first_output * BLOCK + at)
                counts = load(tape.values, (first_output - 1) * BLOCK + at % BLOCK)
                seen = (clamp(value, -1.0, 1.0) - delta) * counts
                delta, squares = (value - delta) * counts, squares + total_of(seen * seen)
            store(tape.deltas, first_output * BLOCK + at, delta)
        _backward(operations, terms, tape, first_output)
    for term in range(len(gradient)):
        gradient[term] = total_of(load(tape.sums, term * WIDTH))
    return squares


@kernel
def adam(
    terms: np.ndarray, gradient: np.ndarray, moments: np.ndarray, step: int, steps: int, rate: float, limit: float
) -> None:
    """Move the weights, within ±`limit`. `moments` is (2, terms). The rate falls in a line over the `steps`."""
    size = rate * (1 - step / steps) * np.sqrt(1 - SMOOTHING ** (step + 1)) / (1 - MOMENTUM ** (step + 1))
    for term in range(len(gradient)):
        moments[0, term] += (1 - MOMENTUM) * (gradient[term] - moments[0, term])
        moments[1, term] += (1 - SMOOTHING) * (gradient[term] ** 2 - moments[1, term])
        moved = terms[term]["weight"] - size * moments[0, term] / (np.sqrt(moments[1, term]) + EPSILON)
        terms[term]["weight"] = min(max(moved, -limit), limit)


@kernel
def fit(
    operations: np.ndarray, terms: np.ndarray, tape: Tape, table: Blocks, steps: int, batch: int, rate: float,
    limit: float,
) -> bool:  # fmt: skip
    """Take `steps` steps of Adam toward the targets, each on the next `batch` blocks. Says whether the error fell."""
    gradient, moments, blocks = np.zeros(len(terms)), np.zeros((2, len(terms))), len(table.inputs)
    zero, yes = np.int64(0), np.bool_(True)
    before = backpropagate(operations, terms, tape, table, zero, blocks, yes, gradient)
    for step in range(steps):
        backpropagate(operations, terms, tape, table, step * batch, min(batch, blocks), yes, gradient)
        adam(terms, gradient, moments, step, steps, rate, limit)
    return backpropagate(operations, terms, tape, table, zero, blocks, yes, gradient) < before
