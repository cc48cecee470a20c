"""One NEAT genome as plain nodes and links, and copies of it with a change."""

import math
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

import numpy as np

from phenogym.errors import InputError
from phenogym.genomes.base import checked_genes
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.graphs import NODE, Graphs, GraphShape, starts_of


class Node(NamedTuple):
    id: int
    role: Literal["input", "bias", "output", "hidden"]
    name: str
    function: str | None
    """None for the inputs and the bias."""
    mean: float = 0.0
    """An input's value is its observation, less `mean`, over `deviation`, and held within ±`limit`."""
    deviation: float = 1.0
    limit: float = math.inf
    low: float = 0.0
    """An output's action runs from `low` to `high` as its value rises to 1: from -1 if it can be negative, or 0."""
    high: float = 1.0


class Link(NamedTuple):
    source: int
    target: int
    weight: float
    enabled: bool
    innovation: int
    rate: float = 0.0
    """With `decay`, its Hebbian rule, where it has one."""
    decay: float = 0.0


def nodes_of(genome: Graphs, anatomy: Anatomy) -> tuple[Node, ...]:
    shape, functions = anatomy.shape, anatomy.functions
    return (
        *(Node(index, "input", name, None) for index, name in enumerate(anatomy.inputs)),
        Node(shape.inputs, "bias", "bias", None),
        *(
            Node(node, "output", name, functions.output)
            for node, name in enumerate(anatomy.outputs, shape.first_output)
        ),
        *(
            Node(node, "hidden", f"h{node}", functions.names[kind])
            for node, kind in genome.nodes[shape.outputs :].tolist()
        ),
    )


def links_of(genome: Graphs) -> tuple[Link, ...]:
    return tuple(
        Link(source, target, weight, bool(enabled), innovation, *rule)
        for innovation, source, target, enabled, weight, *rule in genome.links.tolist()
    )


def with_link(
    genome: Graphs, anatomy: Anatomy, source: int, target: int, weight: float | None, enabled: bool
) -> Graphs:
    ids = genome.nodes["id"].tolist()
    if target not in ids or not (source in ids or source in range(anatomy.shape.first_output)):
        raise InputError(
            f"There can be no link from {source!r} to {target!r}. Give the ids of two of the policy's nodes, "
            "the second a hidden node or an output."
        )
    links = genome.links.copy()
    if not _joining(links, source, target).any():
        if weight is None:
            raise InputError(f"There is no link from {source} to {target} yet. Give a weight, to add one.")
        links = _extended(links, source, target, 0)
    found = _joining(links, source, target)
    links["enabled"][found] = bool(enabled)
    if weight is not None:
        links["weight"][found] = checked_genes(weight, ())
    edited = _genome(genome.nodes, links)
    if not anatomy.shape.recurrent and has_cycle(edited):
        raise InputError(f"A link from {source} to {target} would close a cycle. Only neat-recurrent has those.")
    return edited


def without_link(genome: Graphs, source: int, target: int) -> Graphs:
    return _genome(genome.nodes, genome.links[~_existing(genome.links, source, target)])


def with_node(genome: Graphs, source: int, target: int, function: int) -> Graphs:
    """Split a link as NEAT does: it is disabled, weight 1 leads into the new node, and the old weight out."""
    links, node = genome.links.copy(), int(genome.nodes["id"].max()) + 1
    found = _existing(links, source, target)
    links["enabled"][found] = 0
    links = _extended(_extended(links, source, node, 1), node, target, links["weight"][found][0])
    return _genome(np.append(genome.nodes, np.array((node, function), NODE)), links)


def with_function(genome: Graphs, anatomy: Anatomy, node: int, function: int) -> Graphs:
    nodes = genome.nodes.copy()
    hidden = nodes["id"][anatomy.shape.outputs :].tolist()
    if node not in hidden:
        raise InputError(f"Only a hidden node's function can change, and {node!r} is not among {hidden!r:.80}.")
    nodes["function"][nodes["id"] == node] = function
    return _genome(nodes, genome.links)


def with_inputs_mapped(genome: Graphs, shape: GraphShape, gain: np.ndarray, shift: np.ndarray) -> Graphs:
    """The genome that makes of inputs x what this one makes of ``gain * x + shift``."""
    links, bias = genome.links.copy(), shape.inputs
    reads = links["source"] < bias
    live = links[reads & (links["enabled"] != 0)]
    offsets = np.bincount(live["target"], live["weight"] * shift[live["source"]])
    links["weight"][reads] *= gain[links["source"][reads]]
    for target in np.flatnonzero(offsets).tolist():
        links = links if _joining(links, bias, target).any() else _extended(links, bias, target, 0)
        link = links[_joining(links, bias, target).argmax()]
        link["weight"], link["enabled"] = link["weight"] * link["enabled"] + offsets[target], 1
    return _genome(genome.nodes, links)


def has_cycle(genome: Graphs) -> bool:
    """Disabled links count, since mutation may enable them."""
    order: TopologicalSorter[int] = TopologicalSorter()
    for source, target in genome.links[["source", "target"]].tolist():
        order.add(target, source)
    try:
        order.prepare()
    except CycleError:
        return True
    return False


def _joining(links: np.ndarray, source: int, target: int) -> np.ndarray:
    return (links["source"] == source) & (links["target"] == target)


def _existing(links: np.ndarray, source: int, target: int) -> np.ndarray:
    found = _joining(links, source, target)
    if not found.any():
        raise InputError(f"There is no link from {source!r} to {target!r}. The policy's links lists those there are.")
    return found


def _extended(links: np.ndarray, source: int, target: int, weight: float) -> np.ndarray:
    new = np.zeros(1, links.dtype)
    new["innovation"] = links["innovation"].max(initial=-1) + 1
    new["source"], new["target"], new["enabled"], new["weight"] = source, target, 1, weight
    return np.concatenate([links, new])


def _genome(nodes: np.ndarray, links: np.ndarray) -> Graphs:
    return Graphs(nodes.copy(), starts_of([len(nodes)]), links.copy(), starts_of([len(links)]))
