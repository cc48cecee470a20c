"""NEAT genomes whose links also carry a learning rule."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from phenogym.compiled import inline, kernel
from phenogym.compiled.streams import new_streams, next_normal
from phenogym.genomes.graphs.breeding import chance
from phenogym.genomes.graphs.graphs import LINK, Graphs
from phenogym.genomes.graphs.variation import GraphVariation
from phenogym.genomes.settings import GraphSettings
from phenogym.genomes.variation import Parents
from phenogym.settings import Probability, Settings
from phenogym.storage.archives import Arrays

PLASTIC_LINK = np.dtype([*LINK.descr, ("rate", "<f4"), ("decay", "<f4")])


class RuleSettings(Settings):
    max_rate: Annotated[float, Field(ge=0, le=1e3)] = 1.0
    """The largest magnitude of α, the learning rate."""
    max_decay: Probability = 0.1
    """The largest β, the share of a weight that is lost in a step."""
    modulated: bool = False
    """Add a modulatory neuron, whose activity m, from -1 to 1, scales all learning: Δw = m·α·pre·post − β·w."""


class PlasticSettings(GraphSettings, RuleSettings):
    recurrent: bool = False
    """Whether cycles are allowed. Without them, the weights are a network's only memory."""
    rule_mutation_rate: Probability = 0.03
    """The chance that each link of an offspring has its α and β perturbed. A new link has 0 for both."""
    rule_power: Probability = 0.3
    """The standard deviation of that perturbation, as a share of max_rate and of max_decay."""


@dataclass
class PlasticVariation(GraphVariation):
    settings: PlasticSettings

    def breed(self, genomes: Graphs, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> Graphs:
        children, own = super().breed(genomes, parents, rng, strength), self.settings
        _breed_rules(
            genomes.links, genomes.link_starts, *parents, children.links, children.link_starts,
            own.rule_mutation_rate, strength * own.rule_power, own.max_rate, own.max_decay,
            new_streams(rng, len(children)),
        )  # fmt: skip
        return children

    def load(self, arrays: Arrays) -> Graphs:
        graphs = super().load(arrays)
        if not (np.isfinite(graphs.links["rate"]) & (graphs.links["decay"] >= 0) & (graphs.links["decay"] <= 1)).all():
            raise ValueError("a learning rule is out of range")
        return graphs


@kernel
def _breed_rules(
    links: np.ndarray, link_starts: np.ndarray, first: np.ndarray, second: np.ndarray, elite: np.ndarray,
    new_links: np.ndarray, new_link_starts: np.ndarray,
    share: float, power: float, max_rate: float, max_decay: float, streams: np.ndarray,
) -> None:  # fmt: skip
    """Give each link of each child the rule of the parent that its weight is nearer to, and perhaps perturb it."""
    for child in range(len(first)):
        stream, a, b = streams[child:], link_starts[first[child]], link_starts[second[child]]
        a_end, b_end = link_starts[first[child] + 1], link_starts[second[child] + 1]
        for link in new_links[new_link_starts[child] : new_link_starts[child + 1]]:
            a, in_first = _seek(links, a, a_end, link["innovation"])
            b, in_second = _seek(links, b, b_end, link["innovation"])
            link["rate"], link["decay"] = 0, 0
            if in_first:
                nearer = in_second and abs(links[b]["weight"] - link["weight"]) < abs(
                    links[a]["weight"] - link["weight"]
                )
                parent = links[b if nearer else a]
                link["rate"], link["decay"] = parent["rate"], parent["decay"]
            if not elite[child] and chance(stream, share):
                link["rate"] = min(max(link["rate"] + power * max_rate * next_normal(stream, 0), -max_rate), max_rate)
                link["decay"] = min(max(link["decay"] + power * max_decay * next_normal(stream, 0), 0), max_decay)


@inline
def _seek(links: np.ndarray, place: int, end: int, innovation: int) -> tuple[int, bool]:
    while place < end and links[place]["innovation"] < innovation:
        place += 1
    return place, place < end and links[place]["innovation"] == innovation
