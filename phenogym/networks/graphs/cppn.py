"""CPPNs, queried a block of points at a time."""

from typing import Self

import numpy as np

from phenogym.compiled import kernel
from phenogym.genomes.graphs.functions import NodeFunctions
from phenogym.genomes.graphs.graphs import Graphs, GraphShape
from phenogym.networks.graphs.programs import BLOCK, Programs, leading_to, run


class Cppns:
    """Some compiled CPPNs."""

    def __init__(self, graphs: Graphs, shape: GraphShape, functions: NodeFunctions) -> None:
        self._bind(Programs(graphs, shape, functions), shape)

    @classmethod
    def of(cls, programs: Programs, shape: GraphShape) -> Self:
        """They follow any change to the programs' weights."""
        cppns = cls.__new__(cls)
        cppns._bind(programs, shape)
        return cppns

    def _bind(self, programs: Programs, shape: GraphShape) -> None:
        self.shape, self._programs = shape, programs
        self._values = np.zeros((self._programs.slots, BLOCK), np.float32)
        self._values[shape.inputs] = 1

    def program(self, member: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first three arguments of `run`."""
        return self._programs.of(member), self._programs.terms, self._values

    def program_for(self, member: int, slots: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The same, with only the operations that those outputs need."""
        (operations, terms, values), wanted = self.program(member), np.zeros(self._programs.slots, np.bool_)
        wanted[slots] = True
        return operations[leading_to(operations, terms, wanted)], terms, values

    def query(self, member: int, points: np.ndarray, nodes: int | None = None) -> np.ndarray:
        """One CPPN's outputs (outputs, n) for `points` (inputs, n); or its first `nodes`, of which the outputs lead."""
        if np.ndim(points) != 2 or len(points) != self.shape.inputs:
            raise ValueError(f"points must have a row for each of {self.shape.inputs} inputs")
        result = np.empty((nodes or self.shape.outputs, points.shape[1]), np.float32)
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
