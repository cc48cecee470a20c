"""CPPNs, queried a block of points at a time."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field

from phenogym.agents.neat.programs import compile_graphs
from phenogym.compiled import inline, kernel
from phenogym.compiled.maths import clamp, exp, signed_sigmoid, sine
from phenogym.compiled.simd import WIDTH, absolute, if_greater, load, muladd, splat, store
from phenogym.search.neat.graphs import Graphs, GraphShape
from phenogym.search.neat.settings import NeatSettings, Positive
from phenogym.settings import Probability

Function = Literal["sigmoid", "gaussian", "sine", "abs", "linear", "ramp", "step"]
FUNCTIONS = get_args(Function)
SIGMOID, GAUSSIAN, SINE, ABS, LINEAR, RAMP, STEP = range(len(FUNCTIONS))
BLOCK = 128  # points in a row of the values array


class CppnSettings(NeatSettings):
    functions: Annotated[tuple[Function, ...], Field(min_length=1, max_length=32)] = FUNCTIONS[:5]
    """A new node's function is drawn from these: sigmoid, gaussian, sine, abs and linear; ramp and step if listed."""
    weight_share: Probability = 0.5
    weight_power: Positive = 0.5
    weight_limit: Positive = 5.0


class Cppns:
    """Some compiled CPPNs. Outputs have the function `output`; a signed sigmoid runs from -1 to 1."""

    def __init__(
        self, graphs: Graphs, shape: GraphShape, functions: Sequence[str], output: Function = "sigmoid"
    ) -> None:
        self.shape = shape
        self._starts, operations, self._terms, slots = compile_graphs(graphs, shape)
        self._operations = operations[: self._starts[-1]]
        codes = np.array([FUNCTIONS.index(name) for name in functions])[self._operations["function"]]
        is_output = self._operations["slot"] < shape.first_hidden
        self._operations["function"] = np.where(is_output, FUNCTIONS.index(output), codes)
        self._values = np.zeros((slots, BLOCK), np.float32)
        self._values[shape.inputs] = 1

    def program(self, member: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first three arguments of `run`."""
        return self._operations[self._starts[member] : self._starts[member + 1]], self._terms, self._values

    def query(self, member: int, points: np.ndarray) -> np.ndarray:
        """One CPPN's outputs (outputs, n) for `points` (inputs, n)."""
        if np.ndim(points) != 2 or len(points) != self.shape.inputs:
            raise ValueError(f"points must have a row for each of {self.shape.inputs} inputs")
        result = np.empty((self.shape.outputs, points.shape[1]), np.float32)
        _query(*self.program(member), np.ascontiguousarray(points, np.float32), result)
        return result


@kernel
def _query(
    operations: np.ndarray, terms: np.ndarray, values: np.ndarray, points: np.ndarray, result: np.ndarray
) -> None:
    for start in range(0, points.shape[1], BLOCK):
        count = min(BLOCK, points.shape[1] - start)
        for slot in range(len(points)):
            for point in range(count):
                values[slot, point] = points[slot, start + point]
        run(operations, terms, values, count)
        for output in range(len(result)):
            for point in range(count):
                result[output, start + point] = values[len(points) + 1 + output, point]


@kernel
def run(operations: np.ndarray, terms: np.ndarray, values: np.ndarray, count: int) -> None:
    """Compute every node for the first `count` columns of `values` (slots, BLOCK), whose input rows are set."""
    for operation in operations:
        for column in range(0, count, WIDTH):
            total = splat(0.0)
            for term in range(operation["start"], operation["end"]):
                total = muladd(terms[term]["weight"], load(values, terms[term]["slot"] * BLOCK + column), total)
            store(values, operation["slot"] * BLOCK + column, _apply(operation["function"], total))


@inline
def _apply(function: int, x: Any) -> Any:
    """The first four are Risi and Stanley's."""
    if function == SIGMOID:
        return signed_sigmoid(x)
    if function == GAUSSIAN:
        return muladd(exp(x * x * -6.25), 2.0, -1.0)
    if function == SINE:
        return sine(x * 2.0)
    if function == ABS:
        return absolute(x)
    if function == LINEAR:
        return x
    if function == RAMP:
        return clamp(x, 0.0, 1.0)
    return if_greater(x, 0.0, 1.0, -1.0)
