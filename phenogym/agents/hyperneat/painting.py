"""Asking a CPPN for the weights of links."""

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.compiled.simd import WIDTH, load, muladd, splat, square_root, store
from phenogym.networks.graphs.programs import BLOCK, run

NO_OUTPUT = -1


def input_names(dimensions: int, length: bool) -> list[str]:
    return [f"{axis}{end}" for end in "12" for axis in "xyz"[:dimensions]] + ["length"] * length


@inline
def set_constant(values: np.ndarray, slot: int, value: float | np.float32, count: int) -> None:
    for column in range(0, count, WIDTH):
        store(values, slot * BLOCK + column, splat(value))


@inline
def set_length(values: np.ndarray, dimensions: int, count: int) -> None:
    """Fill the input after the two ends' coordinates with the distance between them."""
    for column in range(0, count, WIDTH):
        total = splat(0.0)
        for axis in range(dimensions):
            gap = load(values, axis * BLOCK + column) - load(values, (dimensions + axis) * BLOCK + column)
            total = muladd(gap, gap, total)
        store(values, 2 * dimensions * BLOCK + column, square_root(total))


@kernel
def paint(
    operations: np.ndarray, terms: np.ndarray, values: np.ndarray, sources: np.ndarray, targets: np.ndarray,
    length: bool, weight_slot: int, expression_slot: int, threshold: float, max_weight: float, weights: np.ndarray,
    first: int,
) -> None:  # fmt: skip
    """Fill `weights` (sources, targets), from its column `first` on. Coordinates are (dimensions, neurons).

    An output within ±`threshold` makes no link, and the rest of its range is stretched to ±`max_weight`.
    With an `expression_slot`, a link also needs that output to be positive.
    """
    dimensions = len(sources)
    dead_zone, gain = np.float32(threshold), np.float32(max_weight / (1 - threshold))
    for start in range(0, targets.shape[1], BLOCK):
        count = min(BLOCK, targets.shape[1] - start)
        together = min(BLOCK // count, sources.shape[1])  # a small layer's links would not fill a block by one source
        for axis in range(dimensions):
            for place in range(together):
                part = values[dimensions + axis, place * count :]
                for point in range(count):
                    part[point] = targets[axis, start + point]
        for source in range(0, sources.shape[1], together):
            rows = min(together, sources.shape[1] - source)
            for axis in range(dimensions):
                for place in range(rows):
                    values[axis, place * count : (place + 1) * count] = sources[axis, source + place]
            if length:
                set_length(values, dimensions, rows * count)
            run(operations, terms, values, rows * count)
            for place in range(rows):
                row = weights[source + place, first + start : first + start + count]
                outputs, expressions = values[weight_slot, place * count :], values[expression_slot, place * count :]
                for point in range(count):
                    row[point] = (outputs[point] - min(max(outputs[point], -dead_zone), dead_zone)) * gain
                if expression_slot != NO_OUTPUT:
                    for point in range(count):
                        row[point] *= expressions[point] > 0


@kernel
def normalise(weights: np.ndarray, total: float) -> None:
    """Scale each column so that its positive weights add up to `total`, and its negative ones to −`total`."""
    zero = np.float32(0)
    positive, negative = np.zeros(weights.shape[1], np.float32), np.zeros(weights.shape[1], np.float32)
    for row in range(len(weights)):
        for column in range(weights.shape[1]):
            positive[column] += max(weights[row, column], zero)
            negative[column] -= min(weights[row, column], zero)
    for column in range(weights.shape[1]):
        positive[column], negative[column] = total / max(positive[column], 1e-20), total / max(negative[column], 1e-20)
    for row in range(len(weights)):
        for column in range(weights.shape[1]):
            weight = weights[row, column]
            weights[row, column] = max(weight, zero) * positive[column] + min(weight, zero) * negative[column]
