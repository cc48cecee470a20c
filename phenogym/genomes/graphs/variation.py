"""How NEAT genomes begin and breed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phenogym.compiled.streams import new_streams
from phenogym.genomes.graphs import breeding
from phenogym.genomes.graphs.distances import Metric, distance, speciate
from phenogym.genomes.graphs.graphs import NODE, Graphs, GraphShape, starts_of
from phenogym.genomes.graphs.innovations import NEXT_INNOVATION, NEXT_NODE, Innovations
from phenogym.genomes.settings import GraphSettings, WeightSettings
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.storage.archives import Arrays


def rates_of(settings: WeightSettings) -> breeding.Rates:
    """Structural rates are 0 for settings that have none."""
    return breeding.Rates(*(float(getattr(settings, name, 0)) for name in breeding.Rates._fields))


def fresh_weights(settings: WeightSettings, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    weights = rng.standard_normal(shape, np.float32)
    weights *= settings.weight_spread
    return weights.clip(-settings.weight_limit, settings.weight_limit, out=weights)


@dataclass
class GraphVariation(BatchVariation[Graphs]):
    settings: GraphSettings
    shape: GraphShape
    template: Graphs | None = None
    """Hidden nodes and links that every first genome has, in place of random links to the outputs that they feed."""

    def __post_init__(self) -> None:
        self._rates = rates_of(self.settings)
        self._next_node = self.shape.first_hidden
        self._next_innovation = self.shape.first_output * self.shape.outputs

    def initial(self, count: int, rng: np.random.Generator) -> Graphs:
        shape, settings = self.shape, self.settings
        possible = shape.first_output * shape.outputs
        chosen = min(possible, settings.initial_links)
        links = np.zeros((count, chosen), shape.link)
        if chosen == possible:
            links["innovation"] = np.arange(possible)
        else:
            links["innovation"] = [np.sort(rng.choice(possible, chosen, replace=False)) for _ in range(count)]
        links["source"] = links["innovation"] // shape.outputs
        links["target"] = links["innovation"] % shape.outputs + shape.first_output
        links["enabled"] = 1
        links["weight"] = fresh_weights(settings, links.shape, rng)
        nodes = np.zeros((count, shape.outputs), NODE)
        nodes["id"] = np.arange(shape.first_output, shape.first_hidden)
        if self.template is not None:
            nodes, links = self._apply_template(self.template, nodes, links)
        return Graphs(
            nodes.ravel(),
            starts_of([nodes.shape[1]] * count),
            links.ravel(),
            starts_of([links.shape[1]] * count),
        )

    def _apply_template(self, template: Graphs, nodes: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seeded = template.links.copy()
        seeded["innovation"] = self._next_innovation + np.arange(len(seeded))
        self._next_innovation += len(seeded)
        self._next_node += len(template.nodes)
        links = links[:, ~np.isin(links["target"], seeded["target"]).any(axis=0)]
        return (
            np.hstack([nodes, np.tile(template.nodes, (len(nodes), 1))]),
            np.hstack([links, np.tile(seeded, (len(nodes), 1))]),
        )

    @cached_property
    def _metric(self) -> Metric:
        own = self.settings
        coefficients = map(float, (own.excess_coefficient, own.disjoint_coefficient, own.weight_coefficient))
        return Metric(own.distance_formula == "neat-python", self.shape.inputs, *coefficients)

    def distances(self, genomes: Graphs, members: np.ndarray, others: Graphs, other: int) -> np.ndarray:
        own, theirs = breeding.Genes(**genomes.arrays()), breeding.Genes(**others.arrays())
        return np.array([distance(own, int(member), theirs, int(other), self._metric) for member in members])

    def speciate(self, genomes: Graphs, representatives: Graphs, threshold: float) -> np.ndarray:
        own, known = breeding.Genes(**genomes.arrays()), breeding.Genes(**representatives.arrays())
        return speciate(own, known, self._metric, threshold)

    def breed(self, genomes: Graphs, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> Graphs:
        count, shape = len(parents.first), self.shape
        inherited = [
            (starts[1:] - starts[:-1])[parents.first].sum() for starts in (genomes.node_starts, genomes.link_starts)
        ]
        nodes = np.empty(inherited[0] + count, NODE)
        links = np.empty(inherited[1] + breeding.MOST_NEW_LINKS * count, shape.link)
        node_starts, link_starts = np.zeros((2, count + 1), np.int64)
        innovations = Innovations.for_generation(self._next_node, self._next_innovation, count)
        choices = shape.functions if self.settings.new_function == "random" else 1
        structure = breeding.Structure(shape.first_output, shape.outputs, shape.functions, shape.recurrent, choices)
        rates = self._rates if strength == 1 else self._rates.scaled(strength)
        children = breeding.Genes(nodes, node_starts, links, link_starts)
        genes = breeding.Genes(**genomes.arrays())
        breeding.breed(genes, parents, children, structure, rates, innovations, new_streams(rng, count))
        self._next_node, self._next_innovation = innovations.counters[[NEXT_NODE, NEXT_INNOVATION]].tolist()
        return Graphs(nodes[: node_starts[-1]], node_starts, links[: link_starts[-1]], link_starts)

    def adopt(self, genomes: Graphs) -> Graphs:
        """Later genes get higher numbers than any of these.

        Genomes that were edited, or come from different runs, may use one innovation number for different links. Then
        all links are numbered anew, in the same order, since that order fixes a network's sums and its timing.
        """
        links = genomes.links
        keys = np.stack([links["innovation"], links["source"], links["target"]], axis=1)
        distinct, numbers = np.unique(keys, axis=0, return_inverse=True)
        if (np.diff(distinct[:, 0]) == 0).any():
            links = links.copy()
            links["innovation"] = self._next_innovation + numbers.ravel()
        self._next_innovation = max(self._next_innovation, int(links["innovation"].max(initial=0)) + 1)
        self._next_node = max(self._next_node, int(genomes.nodes["id"].max()) + 1)
        return replace(genomes, links=links)

    def load(self, arrays: Arrays) -> Graphs:
        return Graphs.from_arrays(arrays, self.shape)

    def state(self) -> Arrays:
        return {"counters": np.array([self._next_node, self._next_innovation])}

    def restore(self, state: Arrays) -> None:
        self._next_node, self._next_innovation = state["counters"].tolist()
