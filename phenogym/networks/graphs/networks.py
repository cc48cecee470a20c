"""A population of NEAT networks, stepped in one kernel call."""

import numpy as np

from phenogym.compiled import Bound, bound, kernel, lean_kernel
from phenogym.compiled.simd import WIDTH, muladd, splat, store
from phenogym.genomes.graphs.functions import NodeFunctions
from phenogym.genomes.graphs.graphs import Graphs, GraphShape
from phenogym.networks.base import BindableNetworks, JointlySweepingNetworks
from phenogym.networks.graphs.activations import apply
from phenogym.networks.graphs.programs import BLOCK, Programs, run
from phenogym.networks.tracing import Trace


class GraphNetworks(BindableNetworks, JointlySweepingNetworks):
    """Feed-forward and recurrent genomes run alike; see `programs` for the timing."""

    def __init__(self, graphs: Graphs, shape: GraphShape, functions: NodeFunctions | None = None) -> None:
        self._shape = shape
        self._programs = Programs(graphs, shape, functions or NodeFunctions())

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self._values = np.zeros((len(members), self._programs.slots), np.float32)
        self._values[:, self._shape.inputs] = 1
        self._outputs = np.zeros((len(members), self._shape.outputs), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        own = self._programs
        _activate(lanes, self._members, own.starts, own.operations, own.terms, inputs, self._values, self._outputs)
        return self._outputs

    def bound_calls(self, inputs: np.ndarray) -> Bound:
        own = self._programs
        arrays = (self._members, own.starts, own.operations, own.terms, inputs, self._values, self._outputs)
        return Bound([bound(_activate, *arrays)], self._outputs)

    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        return self._sweep(self._programs.starts[member : member + 2], inputs)[0]

    def sweep_all(self, inputs: np.ndarray) -> np.ndarray:
        return self._sweep(self._programs.starts, inputs)

    def _sweep(self, starts: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        own, outputs = self._programs, np.empty((len(starts) - 1, *inputs.shape[:2], self._shape.outputs), np.float32)
        _sweep(starts, own.operations, own.terms, own.slots, inputs, outputs)
        return outputs

    def trace(self, graph: Trace, inputs: str) -> str:
        terms, functions, shape = self._programs.terms, self._programs.functions, self._shape
        values: dict[int, str] = {}
        earlier: dict[int, str] = {}  # the sources of links that close a cycle
        for operation in self._programs.of(0):
            own = terms[operation["start"] : operation["end"]]
            direct, linked = np.zeros(shape.first_output), own[own["slot"] >= shape.first_output]
            np.add.at(direct, *(own[name][own["slot"] < shape.first_output] for name in ("slot", "weight")))
            for slot in linked["slot"].tolist():
                if slot not in values and slot not in earlier:
                    earlier[slot] = graph.recall(1)
            sources = [inputs, *((earlier | values)[slot] for slot in linked["slot"].tolist())]
            total = graph.dense(sources, np.append(direct[:-1], linked["weight"])[:, None], direct[-1])
            values[int(operation["slot"])] = graph.function(
                (*functions.names, functions.output)[operation["gene"]], total
            )
        for slot, recalled in earlier.items():
            graph.keep(recalled, values[slot])
        return graph.apply("Concat", *(values[slot] for slot in range(shape.first_output, shape.first_hidden)), axis=1)


@lean_kernel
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
            values[lane, operation["slot"]] = apply(operation["function"], total)
        for output in range(outputs.shape[1]):
            outputs[lane, output] = values[lane, first_output + output]


@kernel
def _sweep(
    starts: np.ndarray, operations: np.ndarray, terms: np.ndarray, slots: int, inputs: np.ndarray, outputs: np.ndarray
) -> None:
    """The arithmetic of `_activate`, on a block of sequences at a time."""
    steps, sequences, width = inputs.shape
    values = np.ones((slots, BLOCK), np.float32)  # of which the bias stays
    for first in range(0, sequences, BLOCK):
        count = min(BLOCK, sequences - first)
        for network in range(len(starts) - 1):
            own = operations[starts[network] : starts[network + 1]]
            for operation in own:
                for column in range(0, count, WIDTH):
                    store(values, operation["slot"] * BLOCK + column, splat(0.0))
            for step in range(steps):
                rows, results = inputs[step, first : first + count], outputs[network, step, first : first + count]
                for column in range(count if steps > 1 or network == 0 else 0):  # else they are still there
                    for slot in range(width):
                        values[slot, column] = rows[column, slot]
                run(own, terms, values, count)
                for output in range(results.shape[1]):
                    for column in range(count):
                        results[column, output] = values[width + 1 + output, column]
