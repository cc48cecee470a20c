"""NEAT genomes compiled to flat lists of operations.

Nodes are ordered by a depth-first walk from each output in turn, back along enabled links in order of innovation.
Each node comes after all that feed it, so a signal crosses any number of nodes in one step. The exception is a link
that closes a cycle: its source comes later, so it carries the value of the step before. Nodes that feed no output
are left out. A node with no links is computed like any other, from a sum of zero.
"""

from typing import NamedTuple

import numpy as np

from phenogym.compiled import Int, kernel
from phenogym.search.neat.graphs import Graphs, GraphShape, find_node

# A slot is a place in a network's values: the inputs, the bias, then the genome's nodes in their own order.
OPERATION = np.dtype([("slot", "<u4"), ("function", "<u4"), ("start", "<u4"), ("end", "<u4")])
TERM = np.dtype([("slot", "<u4"), ("weight", "<f4")])


class Programs(NamedTuple):
    """Operation ``o`` sets its slot to ``function(Σ t.weight · values[t.slot] for t in terms[o.start:o.end])``."""

    starts: np.ndarray  # network n runs operations[starts[n]:starts[n + 1]]
    operations: np.ndarray
    terms: np.ndarray
    slots: int  # enough for the largest network


def compile_graphs(graphs: Graphs, shape: GraphShape) -> Programs:
    most_nodes = int(np.diff(graphs.node_starts).max(initial=0))
    starts = np.zeros(len(graphs) + 1, np.int64)
    operations, terms = np.empty(len(graphs.nodes), OPERATION), np.empty(len(graphs.links), TERM)
    work, following = np.empty((3, most_nodes), np.int64), np.empty(len(graphs.links), np.int64)
    _compile(
        graphs.nodes, graphs.node_starts, graphs.links, graphs.link_starts, shape.first_output, shape.outputs,
        work, following, starts, operations, terms,
    )  # fmt: skip
    return Programs(starts, operations, terms, shape.first_output + most_nodes)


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
                operation["slot"], operation["function"] = first_output + node, nodes[node]["function"]
                operation["start"], link = term, first_link[node]
                while link != none:
                    source = np.int64(links[link]["source"])
                    terms[term]["slot"] = source if source < first_output else first_output + find_node(nodes, source)
                    terms[term]["weight"] = links[link]["weight"]
                    term, link = term + 1, following[link]
                operation["end"] = term
                done += 1
        starts[genome + 1] = done
