"""A population of NEAT networks, stepped in one kernel call."""

import numpy as np

from phenogym.agents.neat.programs import compile_graphs
from phenogym.agents.tracing import Trace
from phenogym.compiled import kernel
from phenogym.compiled.maths import STEEPNESS, sigmoid
from phenogym.compiled.simd import muladd
from phenogym.search.neat.graphs import Graphs, GraphShape


class GraphNetworks:
    """Feed-forward and recurrent genomes run alike; see `programs` for the timing."""

    def __init__(self, graphs: Graphs, shape: GraphShape) -> None:
        self._shape = shape
        self._programs = compile_graphs(graphs, shape)

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self._values = np.zeros((len(members), self._programs.slots), np.float32)
        self._values[:, self._shape.inputs] = 1
        self._outputs = np.zeros((len(members), self._shape.outputs), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        starts, operations, terms, _ = self._programs
        _activate(lanes, self._members, starts, operations, terms, inputs, self._values, self._outputs)
        return self._outputs

    def trace(self, graph: Trace, inputs: str) -> str:
        (starts, operations, terms, _), shape = self._programs, self._shape
        values: dict[int, str] = {}
        earlier: dict[int, str] = {}  # the sources of links that close a cycle
        for operation in operations[: starts[1]]:
            own = terms[operation["start"] : operation["end"]]
            direct, linked = np.zeros(shape.first_output), own[own["slot"] >= shape.first_output]
            np.add.at(direct, *(own[name][own["slot"] < shape.first_output] for name in ("slot", "weight")))
            for slot in linked["slot"].tolist():
                if slot not in values and slot not in earlier:
                    earlier[slot] = graph.recall(1)
            sources = [inputs, *((earlier | values)[slot] for slot in linked["slot"].tolist())]
            total = graph.dense(sources, np.append(direct[:-1], linked["weight"])[:, None], direct[-1])
            values[int(operation["slot"])] = graph.sigmoid(total, STEEPNESS)
        for slot, recalled in earlier.items():
            graph.keep(recalled, values[slot])
        return graph.apply("Concat", *(values[slot] for slot in range(shape.first_output, shape.first_hidden)), axis=1)


@kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, starts: np.ndarray, operations: np.ndarray, terms: np.ndarray,
    inputs: np.ndarray, values: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    first_output = inputs.shape[1] + 1
    for lane in lanes:
        for slot in range(inputs.shape[1]):
            values[lane, slot] = inputs[lane, slot]
        for index in range(starts[members[lane]], starts[members[lane] + 1]):
            operation = operations[index]
            total = np.float32(0)
            for term in range(operation["start"], operation["end"]):
                total = muladd(terms[term]["weight"], values[lane, terms[term]["slot"]], total)
            values[lane, operation["slot"]] = sigmoid(total)
        for output in range(outputs.shape[1]):
            outputs[lane, output] = values[lane, first_output + output]
