"""NEAT genomes compiled to flat lists of operations.

Nodes are ordered by a depth-first walk from each output in turn, back along enabled links in order of innovation.
Each node comes after all that feed it, so a signal crosses any number of nodes in one step. The exception is a link
that closes a cycle: its source comes later, so it carries the value of the step before. Nodes that feed no output
are left out. A node with no links is computed like any other, from a sum of zero.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from phenogym.compiled import Int, kernel
from phenogym.compiled.simd import WIDTH, load, muladd, splat, store
from phenogym.genomes.graphs.functions import NodeFunctions
from phenogym.genomes.graphs.graphs import Graphs, GraphShape, find_node
from phenogym.networks.graphs.activations import apply

# A slot is a place in a network's values: the inputs, the bias, then the genome's nodes in their own order.
OPERATION = np.dtype(
    [("slot", "<u4"), ("start", "<u4"), ("end", "<u4"), ("gene", "<i4"), ("function", "<u8")], align=True
)
TERM = np.dtype([("slot", "<u4"), ("weight", "<f4")])
OUTPUT_GENE = -1
BLOCK = 128  # points in a row of the values that `run` takes


class Programs:
    """Operation ``o`` sets its slot to ``function(Σ t.weight · values[t.slot] for t in terms[o.start:o.end])``.

    Network ``n`` runs ``operations[starts[n]:starts[n + 1]]``, and `slots` is enough for the largest.
    """

    def __init__(self, graphs: Graphs, shape: GraphShape, functions: NodeFunctions) -> None:
        most_nodes = int(np.diff(graphs.node_starts).max(initial=0))
        self.starts, self.slots = np.zeros(len(graphs) + 1, np.int64), shape.first_output + most_nodes
        operations, self.terms = np.empty(len(graphs.nodes), OPERATION), np.empty(len(graphs.links), TERM)
        work, following = np.empty((3, most_nodes), np.int64), np.empty(len(graphs.links), np.int64)
        _compile(
            graphs.nodes, graphs.node_starts, graphs.links, graphs.link_starts, shape.first_output, shape.outputs,
            work, following, self.starts, operations, self.terms,
        )  # fmt: skip
        self.operations, self.functions = operations[: self.starts[-1]], functions
        self._link()

    def _link(self) -> None:
        self.operations["function"] = self.functions.codes()[self.operations["gene"]]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In another process, a user's function lies at another address."""
        vars(self).update(state, operations=state["operations"].copy())
        self._link()

    def of(self, member: int) -> np.ndarray:
        return self.operations[self.starts[member] : self.starts[member + 1]]


def links_of_terms(graphs: Graphs, shape: GraphShape) -> np.ndarray:
    """For each term of the graphs' programs, the index of the link that it is."""
    links = graphs.links.copy()
    links["weight"] = np.arange(len(links), dtype=np.int32).view(np.float32)  # compiling copies a weight's bits
    programs = Programs(replace(graphs, links=links), shape, NodeFunctions(("linear",) * shape.functions))
    return programs.terms["weight"][: programs.operations["end"][-1]].copy().view(np.int32)


@kernel
def run(operations: np.ndarray, terms: np.ndarray, values: np.ndarray, count: int) -> None:
    """Compute one network for the first `count` columns of `values` (slots, BLOCK), whose input rows are set."""
    for operation in operations:
        for column in range(0, count, WIDTH):
            total = splat(0.0)
            for term in range(operation["start"], operation["end"]):
                total = muladd(terms[term]["weight"], load(values, terms[term]["slot"] * BLOCK + column), total)
            store(values, operation["slot"] * BLOCK + column, apply(operation["function"], total))


@kernel
def leading_to(operations: np.ndarray, terms: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Which operations of a network with no cycles the `wanted` slots depend on. Their slots become wanted too."""
    needed = np.zeros(len(operations), np.bool_)
    for place in range(len(operations) - 1, -1, -1):
        operation = operations[place]
        needed[place] = wanted[operation["slot"]]
        if needed[place]:
            for term in range(operation["start"], operation["end"]):
                wanted[terms[term]["slot"]] = True
    return needed


@kernel
def _compile(
    all_nodes: np.ndarray, node_starts: np.ndarray, links: np.ndarray, link_starts: np.ndarray,
    first_output: int, outputs: int, work: np.ndarray, following: np.ndarray,
    starts: np.ndarray, operations: np.ndarray, terms: np.ndarray,
) -> None:  # fmt: skip
    unvisited, none = -2, -1
    first_link, next_link, stack = work[0], work[1], work[2]
    done = term = 0
    source: Int
    for genome in range(len(starts) - 1):
        nodes = all_nodes[node_starts[genome] : node_starts[genome + 1]]
        for node in range(len(nodes)):
            first_link[node], next_link[node] = none, unvisited
        # Chain each node's incoming links through `following`.
        for link in range(link_starts[genome + 1] - 1, link_starts[genome] - 1, -1):
            if links[link]["enabled"]:
                node = find_node(nodes, np.int64(links[link]["target"]))
                following[link], first_link[node] = first_link[node], link

        for output in range(outputs):
            if next_link[output] != unvisited:
                continue
            stack[0], next_link[output], depth = output, first_link[output], 1
            while depth:
                node = stack[depth - 1]
                link = next_link[node]
                if link != none:
                    next_link[node] = following[link]
                    if links[link]["source"] >= first_output:
                        source = find_node(nodes, np.int64(links[link]["source"]))
                        if next_link[source] == unvisited:
                            stack[depth], next_link[source] = source, first_link[source]
                            depth += 1
                    continue
                depth -= 1
                operation = operations[done]
                operation["slot"] = first_output + node
                operation["gene"] = OUTPUT_GENE if node < outputs else nodes[node]["function"]
                operation["start"], link = term, first_link[node]
                while link != none:
                    source = np.int64(links[link]["source"])
                    terms[term]["slot"] = source if source < first_output else first_output + find_node(nodes, source)
                    terms[term]["weight"] = links[link]["weight"]
                    term, link = term + 1, following[link]
                operation["end"] = term
                done += 1
        starts[genome + 1] = done
