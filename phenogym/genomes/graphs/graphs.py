"""NEAT genomes as arrays.

Node ids count the inputs, then the bias, then the outputs, then hidden nodes in the order of their invention.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from phenogym.compiled import Int, inline
from phenogym.genomes.base import checked_genes, real_numbers
from phenogym.storage.archives import Arrays

NODE = np.dtype([("id", "<i4"), ("function", "<i4")])
LINK = np.dtype([("innovation", "<i4"), ("source", "<i4"), ("target", "<i4"), ("enabled", "<i4"), ("weight", "<f4")])


@dataclass(frozen=True)
class GraphShape:
    """What all genomes of one population have in common."""

    inputs: int
    outputs: int
    recurrent: bool = False
    functions: int = 1
    """How many activation functions a hidden node can have. Outputs have function 0."""
    link: np.dtype = LINK
    """The fields of a link gene, which may be more than those of `LINK`."""

    @property
    def first_output(self) -> int:
        return self.inputs + 1

    @property
    def first_hidden(self) -> int:
        return self.first_output + self.outputs


@dataclass(frozen=True, eq=False)
class Graphs:
    """Genome ``g`` is ``nodes[node_starts[g]:node_starts[g + 1]]`` and likewise its links.

    Its nodes are its outputs and hidden nodes, in order of id. Its links are in order of innovation.
    """

    nodes: np.ndarray
    node_starts: np.ndarray
    links: np.ndarray
    link_starts: np.ndarray

    def __len__(self) -> int:
        return len(self.node_starts) - 1

    def take(self, indices: Any) -> Self:
        indices = np.asarray(indices, np.int64)
        return type(self)(*_take(self.nodes, self.node_starts, indices), *_take(self.links, self.link_starts, indices))

    def arrays(self) -> Arrays:
        return dict(vars(self))

    def sizes(self) -> np.ndarray:
        """Each genome's enabled links."""
        return np.diff(starts_of(self.links["enabled"] != 0)[self.link_starts])

    def genes(self) -> np.ndarray:
        """The weights of the links."""
        return self.links["weight"].copy()

    def with_genes(self, genes: Any) -> Self:
        links = self.links.copy()
        links["weight"] = checked_genes(genes, links.shape)
        return type(self)(self.nodes.copy(), self.node_starts.copy(), links, self.link_starts.copy())

    def parameters(self) -> int:
        return real_numbers(self)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.nodes for part in parts]),
            starts_of(np.concatenate([np.diff(part.node_starts) for part in parts])),
            np.concatenate([part.links for part in parts]),
            starts_of(np.concatenate([np.diff(part.link_starts) for part in parts])),
        )

    @classmethod
    def single(cls, nodes: Sequence[tuple], links: Sequence[tuple]) -> Self:
        """One genome, from rows with the fields of `NODE` and `LINK`."""
        return cls(np.array(nodes, NODE), starts_of([len(nodes)]), np.array(links, LINK), starts_of([len(links)]))

    @classmethod
    def from_arrays(cls, arrays: Arrays, shape: GraphShape) -> Self:
        """Genomes from a file, checked for all that the kernels take on trust."""
        graphs = cls(**arrays)
        for genes, starts, dtype in (
            (graphs.nodes, graphs.node_starts, NODE),
            (graphs.links, graphs.link_starts, shape.link),
        ):
            typed = genes.dtype == dtype and genes.ndim == 1 and starts.dtype == np.int64
            if not (typed and starts.shape == (len(graphs) + 1,)):
                raise ValueError("genes have the wrong type")
            if starts[0] != 0 or starts[-1] != len(genes) or (np.diff(starts) < 0).any():
                raise ValueError("genomes overlap")
        for index in range(len(graphs)):
            _check_genome(graphs.take([index]), shape)
        return graphs


def _check_genome(genome: Graphs, shape: GraphShape) -> None:
    ids, functions, links = genome.nodes["id"], genome.nodes["function"], genome.links
    if not np.array_equal(ids[: shape.outputs], np.arange(shape.first_output, shape.first_hidden)):
        raise ValueError("outputs are missing")
    if (ids[1:] <= ids[:-1]).any() or (links["innovation"][1:] <= links["innovation"][:-1]).any():
        raise ValueError("genes are out of order")
    from_input = (links["source"] >= 0) & (links["source"] <= shape.inputs)
    if not (np.isin(links["target"], ids) & (from_input | np.isin(links["source"], ids))).all():
        raise ValueError("a link names a node that is not there")
    if not (np.isfinite(links["weight"]).all() and ((functions >= 0) & (functions < shape.functions)).all()):
        raise ValueError("a weight or function is out of range")


def starts_of(counts: Any) -> np.ndarray:
    starts = np.zeros(len(counts) + 1, np.int64)
    np.asarray(counts).cumsum(out=starts[1:])
    return starts


def _take(genes: np.ndarray, starts: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(indices) == 1 and indices[0] >= 0:  # a policy's genome, which is asked for often
        own = genes[starts[indices[0]] : starts[indices[0] + 1]]
        return own.copy(), np.array([0, len(own)])
    counts = starts[indices + 1] - starts[indices]
    new_starts = starts_of(counts)
    return genes.take((starts[indices] - new_starts[:-1]).repeat(counts) + np.arange(new_starts[-1])), new_starts


@inline
def find_node(nodes: np.ndarray, node_id: Int) -> int:
    """The place of a node among one genome's nodes, or the place where it would go."""
    low, high = 0, len(nodes)
    while low < high:
        middle = (low + high) // 2
        if nodes[middle]["id"] < node_id:
            low = middle + 1
        else:
            high = middle
    return low
