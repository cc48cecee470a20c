"""ES-HyperNEAT's search of one neuron's weight pattern for the points worth a link (Risi and Stanley 2012).

Cells are numbered as in a heap: the root, which covers [-1, 1]², is 0, and the children of ``c`` are ``4c + 1`` to
``4c + 4``. Cells of a level are queried together, and the band test reuses those answers where it can.
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from phenogym.agents.hyperneat.painting import set_constant, set_length
from phenogym.compiled import inline, kernel
from phenogym.networks.graphs.programs import BLOCK, run

_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))  # left, right, up, down


class Criteria(NamedTuple):
    """The `EsHyperNeatSettings` of the same names."""

    initial_depth: int
    max_depth: int
    iterations: int
    division_threshold: float
    variance_threshold: float
    band_threshold: float
    max_weight: float
    length_input: bool


class Tree(NamedTuple):
    """A full quadtree's geometry and work space. Points are the cells' centres, then neighbours outside the root."""

    points: np.ndarray  # (2, points)
    neighbours: np.ndarray  # (cells, 4): the points one cell-width away
    outputs: np.ndarray  # the CPPN's answer at each point; NaN until asked
    moments: np.ndarray  # (cells, 3): the count, sum and sum of squares of the leaves' outputs
    queue: np.ndarray  # the cells that exist, parents first
    candidates: np.ndarray
    wanted: np.ndarray

    @classmethod
    def of_depth(cls, depth: int) -> Self:
        points, neighbours = _geometry(depth)
        count = points.shape[1]
        lists = (np.zeros(count, np.int64) for _ in range(3))
        return cls(points, neighbours, np.zeros(count, np.float32), np.zeros((len(neighbours), 3)), *lists)


def cell_count(depth: int) -> int:
    return (4 ** (depth + 1) - 1) // 3


@cache
def _geometry(depth: int) -> tuple[np.ndarray, np.ndarray]:
    cells = [(0.0, 0.0, 2.0)]
    for parent in range(cell_count(depth - 1)):
        x, y, side = cells[parent]
        cells += [(x + dx * side / 4, y + dy * side / 4, side / 2) for dx in (-1, 1) for dy in (-1, 1)]
    places = {(x, y): cell for cell, (x, y, _) in enumerate(cells)}
    neighbours = [
        [places.setdefault((x + dx * side, y + dy * side), len(places)) for dx, dy in _STEPS] for x, y, side in cells
    ]
    return np.ascontiguousarray(np.array(list(places), np.float32).T), np.array(neighbours)


@kernel
def explore(
    operations: np.ndarray, terms: np.ndarray, values: np.ndarray, neuron: np.ndarray, outward: np.bool_,
    criteria: Criteria, tree: Tree, weights: np.ndarray,
) -> None:  # fmt: skip
    """Set ``weights[cell]`` for each cell that `neuron` should link to, or from if not `outward`."""
    points, neighbours, outputs, moments, queue, candidates, wanted = tree
    for point in range(len(outputs)):
        outputs[point] = np.nan

    # Divide, a level at a time. Each run of four in the queue is one parent's children.
    for child in range(4):
        queue[child] = child + 1
    start, end = 0, 4
    for level in range(1, criteria.max_depth + 1):
        _ask(operations, terms, values, neuron, outward, criteria.length_input, points, queue[start:end], outputs)
        for place in range(start, end):
            output = np.float64(outputs[queue[place]])
            moments[queue[place], 0], moments[queue[place], 1], moments[queue[place], 2] = 1, output, output * output
        grown = end
        for family in range(start, end if level < criteria.max_depth else start, 4):
            parent = (queue[family] - 1) // 4
            _pool_children(moments, parent)
            if level < criteria.initial_depth or _variance(moments, parent) > criteria.division_threshold:
                for grandchild in range(16):
                    queue[grown + grandchild] = 4 * queue[family] + 1 + grandchild
                grown += 16
        start, end = end, grown
    for family in range(end - 4, -1, -4):
        _pool_children(moments, (queue[family] - 1) // 4)

    # Prune: go down while the leaves below still vary. The queue's first four entries are reused.
    found, place, end = 0, 0, 4
    while place < end:
        cell = queue[place]
        if moments[cell, 0] > 1 and _variance(moments, cell) >= criteria.variance_threshold:
            for child in range(4):
                queue[end + child] = 4 * cell + 1 + child
            end += 4
        else:
            candidates[found] = cell
            found += 1
        place += 1

    # Keep the points that lie in a band: unlike both neighbours along at least one axis.
    missing = 0
    for cell in candidates[:found]:
        for side in range(4):
            point = neighbours[cell, side]
            if np.isnan(outputs[point]):
                wanted[missing], outputs[point] = point, 0
                missing += 1
    _ask(operations, terms, values, neuron, outward, criteria.length_input, points, wanted[:missing], outputs)
    for cell in candidates[:found]:
        own = outputs[cell]
        across = min(abs(own - outputs[neighbours[cell, 0]]), abs(own - outputs[neighbours[cell, 1]]))
        along = min(abs(own - outputs[neighbours[cell, 2]]), abs(own - outputs[neighbours[cell, 3]]))
        weights[cell] = own * criteria.max_weight * (max(across, along) > criteria.band_threshold)


@inline
def _pool_children(moments: np.ndarray, parent: int) -> None:
    for moment in range(3):
        total = 0.0
        for child in range(4 * parent + 1, 4 * parent + 5):
            total += moments[child, moment]
        moments[parent, moment] = total


@inline
def _variance(moments: np.ndarray, cell: int) -> float:
    return moments[cell, 2] / moments[cell, 0] - (moments[cell, 1] / moments[cell, 0]) ** 2


@inline
def _ask(
    operations: np.ndarray, terms: np.ndarray, values: np.ndarray, neuron: np.ndarray, outward: np.bool_, length: bool,
    points: np.ndarray, which: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    """Query the links between the neuron and some points, which lie at z = 0."""
    dimensions = len(neuron)
    fixed, free = (0, dimensions) if outward else (dimensions, 0)
    for start in range(0, len(which), BLOCK):
        count = min(BLOCK, len(which) - start)
        for axis in range(dimensions):
            set_constant(values, fixed + axis, neuron[axis], count)
        if dimensions == 3:
            set_constant(values, free + 2, np.float32(0), count)
        for column in range(count):
            point = np.uint64(which[start + column])
            values[free, column], values[free + 1, column] = points[0, point], points[1, point]
        if length:
            set_length(values, dimensions, count)
        run(operations, terms, values, count)
        for column in range(count):
            outputs[np.uint64(which[start + column])] = values[2 * dimensions + length + 1, column]
