"""How NEAT genomes begin, differ and breed."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from phenogym.compiled import kernel
from phenogym.compiled.streams import new_streams
from phenogym.search.neat import breeding
from phenogym.search.neat.graphs import NODE, Graphs, GraphShape, starts_of
from phenogym.search.neat.innovations import NEXT_INNOVATION, NEXT_NODE, Innovations
from phenogym.search.neat.settings import NeatSettings, PopulationSettings
from phenogym.storage import Arrays


class Parents(NamedTuple):
    """For each child, the places of its parents in the last generation."""

    first: np.ndarray  # the fitter
    second: np.ndarray  # the same as `first` where there is no crossover
    elite: np.ndarray  # whether the child is an unchanged copy


class Variation(Protocol):
    """What a speciated population needs to know of its kind of genome."""

    def initial(self, count: int, rng: np.random.Generator) -> Any: ...

    def distances(self, genomes: Any, members: np.ndarray, others: Any, other: int) -> np.ndarray:
        """From each of ``genomes[members]`` to ``others[other]``."""

    def breed(self, genomes: Any, parents: Parents, rng: np.random.Generator) -> Any: ...

    def load(self, arrays: Arrays) -> Any:
        """Checked genomes from a file's arrays."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...


def rates_of(settings: PopulationSettings) -> breeding.Rates:
    """Structural rates are 0 for settings that have none."""
    return breeding.Rates(*(float(getattr(settings, name, 0)) for name in breeding.Rates._fields))


def fresh_weights(settings: PopulationSettings, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    weights = rng.standard_normal(shape, np.float32)
    weights *= settings.weight_spread
    return weights.clip(-settings.weight_limit, settings.weight_limit, out=weights)


@dataclass
class GraphVariation:
    settings: NeatSettings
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

    def distances(self, genomes: Graphs, members: np.ndarray, others: Graphs, other: int) -> np.ndarray:
        settings, result = self.settings, np.empty(len(members))
        links = others.links[others.link_starts[other] : others.link_starts[other + 1]]
        coefficients = (
            settings.excess_coefficient,
            settings.disjoint_coefficient,
            settings.weight_coefficient,
        )
        _distances(genomes.links, genomes.link_starts, members, links, *coefficients, result)
        return result

    def breed(self, genomes: Graphs, parents: Parents, rng: np.random.Generator) -> Graphs:
        count, shape = len(parents.first), self.shape
        nodes = np.empty(np.diff(genomes.node_starts)[parents.first].sum() + count, NODE)
        links = np.empty(
            np.diff(genomes.link_starts)[parents.first].sum() + breeding.MOST_NEW_LINKS * count, shape.link
        )
        node_starts, link_starts = np.zeros((2, count + 1), np.int64)
        innovations = Innovations.for_generation(self._next_node, self._next_innovation, count)
        breeding.breed(
            genomes.nodes, genomes.node_starts, genomes.links, genomes.link_starts, *parents,
            nodes, node_starts, links, link_starts,
            shape.first_output, shape.functions, shape.recurrent, self._rates, innovations, new_streams(rng, count),
        )  # fmt: skip
        self._next_node, self._next_innovation = innovations.counters[[NEXT_NODE, NEXT_INNOVATION]].tolist()
        return Graphs(nodes[: node_starts[-1]], node_starts, links[: link_starts[-1]], link_starts)

    def load(self, arrays: Arrays) -> Graphs:
        return Graphs.from_arrays(arrays, self.shape)

    def state(self) -> Arrays:
        return {"counters": np.array([self._next_node, self._next_innovation])}

    def restore(self, state: Arrays) -> None:
        self._next_node, self._next_innovation = state["counters"].tolist()


@kernel
def _distances(
    links: np.ndarray, link_starts: np.ndarray, members: np.ndarray, other: np.ndarray,
    per_excess: float, per_disjoint: float, per_weight: float, result: np.ndarray,
) -> None:  # fmt: skip
    """δ = c₁·excess + c₂·disjoint + c₃·mean weight difference, with no division by size, as in Stanley's code."""
    for index, member in enumerate(members):
        own = links[link_starts[member] : link_starts[member + 1]]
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
        result[index] = per_excess * excess + per_disjoint * disjoint + per_weight * difference / max(matching, 1)
