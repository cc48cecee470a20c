"""Crossover and mutation of NEAT genomes, a generation in one kernel call."""

from typing import NamedTuple

import numpy as np

from phenogym.compiled import Int, inline, kernel
from phenogym.compiled.streams import next_below, next_normal, next_uniform
from phenogym.genomes.graphs.graphs import find_node
from phenogym.genomes.graphs.innovations import Innovations, mark
from phenogym.genomes.variation import Parents

MOST_NEW_LINKS = 3  # one added, and two from a split
LINK_ATTEMPTS = 20


class Rates(NamedTuple):
    """The `GraphSettings` of the same names."""

    weight_mutation: float
    weight_mutation_rate: float
    weight_power: float
    weight_power_range: float
    weight_redraw: float
    weight_spread: float
    weight_limit: float
    add_link: float
    add_node: float
    delete_link: float
    delete_node: float
    toggle_link: float
    change_function: float
    function_mutation_rate: float
    stay_disabled: float

    def scaled(self, strength: float) -> "Rates":
        """With steps that many times as large, and structural changes that many times as likely."""
        chances = (
            "weight_redraw", "add_link", "add_node", "delete_link", "delete_node", "toggle_link", "change_function",
            "function_mutation_rate",
        )  # fmt: skip
        scaled = {name: min(strength * getattr(self, name), 1.0) for name in chances}
        return self._replace(
            **scaled, weight_power=strength * self.weight_power, weight_mutation=self.weight_mutation * bool(strength)
        )


class Genes(NamedTuple):
    """The arrays of `Graphs`."""

    nodes: np.ndarray
    node_starts: np.ndarray
    links: np.ndarray
    link_starts: np.ndarray


class Structure(NamedTuple):
    """The `GraphShape` properties of the same names."""

    first_output: int
    outputs: int
    functions: int
    recurrent: bool
    new_functions: int
    """How many of the functions, from the first, a new node may have."""


@kernel
def breed(
    genes: Genes, parents: Parents, children: Genes, structure: Structure, rates: Rates, innovations: Innovations,
    streams: np.ndarray,
) -> None:  # fmt: skip
    """Fill `children` with a child of each pair of parents. An elite is a copy of its first parent.

    A child has the structure of its first parent, the fitter, so crossover cannot close a cycle.
    """
    for child in range(len(parents.first)):
        stream, first, second = streams[child:], parents.first[child], parents.second[child]
        nodes, links = children.nodes[children.node_starts[child] :], children.links[children.link_starts[child] :]
        node_count = _copy(genes.nodes[genes.node_starts[first] : genes.node_starts[first + 1]], nodes)
        link_count = _copy(genes.links[genes.link_starts[first] : genes.link_starts[first + 1]], links)
        if not parents.elite[child]:
            if second != first:
                mate = genes.links[genes.link_starts[second] : genes.link_starts[second + 1]]
                _cross(links[:link_count], mate, rates.stay_disabled, stream)
            if chance(stream, rates.weight_mutation):
                scale = mutation_scale(rates, stream)
                for link in range(link_count):
                    links[link]["weight"] = mutated_weight(links[link]["weight"], scale, rates, stream)
            if link_count and chance(stream, rates.toggle_link):
                links[next_below(stream, 0, link_count)]["enabled"] ^= 1
            hidden = nodes[structure.outputs : node_count]
            if rates.change_function and len(hidden) and chance(stream, rates.change_function):
                hidden[next_below(stream, 0, len(hidden))]["function"] = next_below(stream, 0, structure.functions)
            for node in range(len(hidden) if rates.function_mutation_rate else 0):
                if chance(stream, rates.function_mutation_rate):
                    hidden[node]["function"] = next_below(stream, 0, structure.functions)
            if rates.delete_node and len(hidden) and chance(stream, rates.delete_node):
                link_count = _delete_node(hidden, links[:link_count], stream)
                node_count -= 1
            if rates.delete_link and link_count and chance(stream, rates.delete_link):
                link = next_below(stream, 0, link_count)
                link_count = link + _copy(links[link + 1 : link_count], links[link:])
            if chance(stream, rates.add_node):
                added = _add_node(nodes, node_count, links, link_count, structure.new_functions, innovations, stream)
                node_count += added
                link_count += 2 * added
            if chance(stream, rates.add_link):
                link_count += _add_link(nodes[:node_count], links, link_count, structure, rates, innovations, stream)
        children.node_starts[child + 1] = children.node_starts[child] + node_count
        children.link_starts[child + 1] = children.link_starts[child] + link_count


@inline
def chance(stream: np.ndarray, probability: float) -> bool:
    return next_uniform(stream, 0) < probability


@inline
def _copy(genes: np.ndarray, into: np.ndarray) -> int:
    for index in range(len(genes)):
        into[index] = genes[index]
    return len(genes)


@inline
def _cross(links: np.ndarray, mate: np.ndarray, stay_disabled: float, stream: np.ndarray) -> None:
    """Take each matching gene's weight from either parent."""
    other = 0
    for link in links:
        while other < len(mate) and mate[other]["innovation"] < link["innovation"]:
            other += 1
        if other < len(mate) and mate[other]["innovation"] == link["innovation"]:
            if chance(stream, 0.5):
                link["weight"] = mate[other]["weight"]
            if not (link["enabled"] and mate[other]["enabled"]):
                link["enabled"] = not chance(stream, stay_disabled)


@inline
def mutation_scale(rates: Rates, stream: np.ndarray) -> float:
    """Some offspring take large steps and some small, so that selection finds the size that a task needs just now."""
    return rates.weight_power_range ** -next_uniform(stream, 0) if rates.weight_power_range > 1 else 1.0


@inline
def mutated_weight(weight: float, scale: float, rates: Rates, stream: np.ndarray) -> float:
    if not chance(stream, rates.weight_mutation_rate):
        return weight
    if chance(stream, scale * rates.weight_redraw):
        return _limited(rates.weight_spread * next_normal(stream, 0), rates)
    return _limited(weight + scale * rates.weight_power * next_normal(stream, 0), rates)


@inline
def _limited(weight: float, rates: Rates) -> float:
    return min(max(weight, -rates.weight_limit), rates.weight_limit)


@inline
def _insert_link(links: np.ndarray, count: int, innovation: int, source: Int, target: Int, weight: float) -> None:
    while count > 0 and links[count - 1]["innovation"] > innovation:
        links[count] = links[count - 1]
        count -= 1
    link = links[count]
    link["innovation"], link["source"], link["target"] = innovation, source, target
    link["enabled"], link["weight"] = 1, weight


@inline
def _add_node(
    nodes: np.ndarray, node_count: int, links: np.ndarray, link_count: int, functions: int,
    innovations: Innovations, stream: np.ndarray,
) -> int:  # fmt: skip
    """Split an enabled link: weight 1 leads into the new node, and the old weight out. Returns the nodes added."""
    for _ in range(LINK_ATTEMPTS if link_count else 0):
        old = links[next_below(stream, 0, link_count)]
        if old["enabled"]:
            old["enabled"] = 0
            source, target, weight = (
                np.int64(old["source"]),
                np.int64(old["target"]),
                np.float64(old["weight"]),
            )
            innovation, node_id = mark(innovations, source, target, np.int64(1))
            # It goes last: a genome gains one node a generation, and ids from this generation are the highest.
            nodes[node_count]["id"], nodes[node_count]["function"] = node_id, next_below(stream, 0, functions)
            _insert_link(links, link_count, innovation, source, node_id, np.float64(1))
            _insert_link(links, link_count + 1, innovation + 1, node_id, target, weight)
            return 1
    return 0


@inline
def _delete_node(hidden: np.ndarray, links: np.ndarray, stream: np.ndarray) -> int:
    """Returns how many links are left."""
    place, kept = next_below(stream, 0, len(hidden)), 0
    node_id = hidden[place]["id"]
    _copy(hidden[place + 1 :], hidden[place:])
    for link in range(len(links)):
        if links[link]["source"] != node_id and links[link]["target"] != node_id:
            links[kept] = links[link]
            kept += 1
    return kept


@inline
def _add_link(
    nodes: np.ndarray, links: np.ndarray, link_count: int, structure: Structure, rates: Rates,
    innovations: Innovations, stream: np.ndarray,
) -> int:  # fmt: skip
    """Join two nodes that have no link. Returns the links added."""
    first_output, recurrent = structure.first_output, structure.recurrent
    for _ in range(LINK_ATTEMPTS):
        target = np.int64(nodes[next_below(stream, 0, len(nodes))]["id"])
        source: Int = next_below(stream, 0, first_output + len(nodes))
        if source >= first_output:
            source = np.int64(nodes[source - first_output]["id"])
        exists = False
        for link in links[:link_count]:
            exists |= link["source"] == source and link["target"] == target
        if exists or (not recurrent and source >= first_output and _reaches(nodes, links[:link_count], target, source)):
            continue
        innovation, _ = mark(innovations, source, target, np.int64(0))
        weight = _limited(rates.weight_spread * next_normal(stream, 0), rates)
        _insert_link(links, link_count, innovation, source, target, weight)
        return 1
    return 0


@inline
def _reaches(nodes: np.ndarray, links: np.ndarray, start: Int, end: Int) -> bool:
    """Whether a path leads from `start` to `end`. Disabled links count, since they may be enabled again."""
    reached = np.zeros(len(nodes), np.bool_)
    reached[find_node(nodes, start)] = True
    growing = True
    while growing:
        growing = False
        for link in links:
            if link["source"] >= nodes[0]["id"] and reached[find_node(nodes, np.int64(link["source"]))]:
                place = find_node(nodes, np.int64(link["target"]))
                growing |= not reached[place]
                reached[place] = True
    return reached[find_node(nodes, end)]
