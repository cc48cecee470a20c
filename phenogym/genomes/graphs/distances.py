"""How unlike two NEAT genomes are, and the species that follow from it."""

from typing import NamedTuple

import numpy as np

from phenogym.compiled import Int, inline, kernel, lean_kernel
from phenogym.genomes.graphs.breeding import Genes
from phenogym.genomes.graphs.graphs import find_node


class Metric(NamedTuple):
    is_neat_pythons: bool
    bias: int
    """That node's id."""
    excess: float
    disjoint: float
    weight: float


@kernel
def speciate(genes: Genes, known: Genes, metric: Metric, threshold: float) -> np.ndarray:
    """See `BatchVariation.speciate`."""
    count, old = len(genes.link_starts) - 1, len(known.link_starts) - 1
    rows, founders, founded = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for genome in range(count):
        row = 0
        while row < old and not distance(genes, genome, known, row, metric) < threshold:
            row += 1
        while (
            old <= row < old + founded and not distance(genes, genome, genes, founders[row - old], metric) < threshold
        ):
            row += 1
        if row == old + founded:
            founders[founded] = genome
            founded += 1
        rows[genome] = row
    return rows


@lean_kernel
def distance(genes: Genes, genome: Int, others: Genes, other: Int, metric: Metric) -> float:
    own = genes.links[genes.link_starts[genome] : genes.link_starts[genome + 1]]
    theirs = others.links[others.link_starts[other] : others.link_starts[other + 1]]
    if not metric.is_neat_pythons:
        return _stanleys(own, theirs, metric)
    nodes = genes.nodes[genes.node_starts[genome] : genes.node_starts[genome + 1]]
    other_nodes = others.nodes[others.node_starts[other] : others.node_starts[other + 1]]
    return _of_nodes(nodes, own, other_nodes, theirs, metric) + _of_links(own, theirs, metric)


@inline
def _stanleys(own: np.ndarray, other: np.ndarray, metric: Metric) -> float:
    """δ = c₁·excess + c₂·disjoint + c₃·mean weight difference, with no division by size, as in Stanley's code."""
    a = b = matching = 0
    difference = 0.0
    while a < len(own) and b < len(other):
        mine, theirs = own[a]["innovation"], other[b]["innovation"]
        if mine == theirs:
            matching += 1
            difference += abs(own[a]["weight"] - other[b]["weight"])
        a += mine <= theirs
        b += theirs <= mine
    excess, disjoint = len(own) - a + len(other) - b, a + b - 2 * matching
    return metric.excess * excess + metric.disjoint * disjoint + metric.weight * difference / max(matching, 1)


@inline
def _of_nodes(own: np.ndarray, links: np.ndarray, other: np.ndarray, other_links: np.ndarray, metric: Metric) -> float:
    """In neat-python a bias is a node's, and not a link."""
    matching, difference = 0, 0.0
    for node in own:
        place = find_node(other, np.int64(node["id"]))
        if place < len(other) and other[place]["id"] == node["id"]:
            matching += 1
            difference += abs(_bias(links, node["id"], metric) - _bias(other_links, node["id"], metric))
            difference += node["function"] != other[place]["function"]
    return _per_gene(len(own), len(other), matching, difference, metric)


@inline
def _bias(links: np.ndarray, node_id: Int, metric: Metric) -> float:
    for link in links:
        if link["source"] == metric.bias and link["target"] == node_id and link["enabled"]:
            return float(link["weight"])
    return 0.0


@inline
def _of_links(own: np.ndarray, other: np.ndarray, metric: Metric) -> float:
    """It matches links by their ends."""
    count = other_count = matching = 0
    difference = 0.0
    for link in other:
        other_count += link["source"] != metric.bias
    for link in own:
        count += link["source"] != metric.bias
        for match in other:
            if match["source"] == link["source"] != metric.bias and match["target"] == link["target"]:
                matching += 1
                difference += abs(link["weight"] - match["weight"]) + (link["enabled"] != match["enabled"])
                break
    return _per_gene(count, other_count, matching, difference, metric)


@inline
def _per_gene(count: int, other_count: int, matching: int, difference: float, metric: Metric) -> float:
    unmatched = count + other_count - 2 * matching
    return (metric.disjoint * unmatched + metric.weight * difference) / max(count, other_count, 1)
