"""First genomes that already make a picture, and mutations that are aimed at its shape or its colour.

The nodes that feed the brightness make the shape. All others make only colour.
"""

from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from phenogym.genomes.graphs.graphs import LINK, NODE, Graphs, starts_of
from phenogym.genomes.graphs.variation import GraphVariation

Aim = Literal["all", "shape", "colour"]
OUTPUTS = ("hue", "saturation", "brightness")
X, Y, D, BIAS, HUE, SATURATION, BRIGHTNESS = range(7)
PLACES, FIRST, SECOND, TONE = (X, Y, D), (7, 8, 9), (10, 11, 12), 13


class _Bundle(NamedTuple):
    """Links from some nodes to some others. Each is there with some chance, and has a normal weight."""

    sources: tuple[int, ...]
    targets: tuple[int, ...]
    chance: float
    spread: float
    mean: float = 0.0


_SHAPE = (
    _Bundle(PLACES, FIRST, 0.45, 2.0), _Bundle((BIAS,), FIRST + SECOND, 0.3, 0.7),
    _Bundle(FIRST, SECOND, 0.65, 1.6), _Bundle(PLACES, SECOND, 0.25, 1.6),
    _Bundle(SECOND, (TONE,), 0.85, 1.1), _Bundle(FIRST, (TONE,), 0.25, 1.0), _Bundle((TONE,), (BRIGHTNESS,), 1, 0, 1.1),
)  # fmt: skip
_COLOUR = (
    _Bundle((BIAS,), (HUE,), 1, 1.0), _Bundle((*SECOND, TONE), (HUE,), 0.6, 0.13),
    _Bundle((BIAS,), (SATURATION,), 1, 0.12, 0.55), _Bundle((*SECOND, TONE), (SATURATION,), 0.5, 0.25),
)  # fmt: skip


@dataclass
class PictureVariation(GraphVariation):
    def initial(self, count: int, rng: np.random.Generator) -> Graphs:
        """All have the same genes, with random functions and weights, and a random part of the links enabled."""
        rows = [(*pair, *bundle[2:]) for bundle in _SHAPE + _COLOUR for pair in product(*bundle[:2])]
        sources, targets, chances, spreads, means = np.array(rows).T
        links, nodes, limit = (
            np.zeros((count, len(rows)), LINK),
            np.zeros((count, TONE + 1 - HUE), NODE),
            self.settings.weight_limit,
        )
        links["innovation"], links["source"], links["target"] = np.arange(len(rows)), sources, targets
        links["enabled"] = rng.random(links.shape) < chances
        links["weight"] = rng.normal(means, spreads, links.shape).clip(-limit, limit)
        nodes["id"] = np.arange(HUE, TONE + 1)
        nodes["function"][:, len(OUTPUTS) :] = rng.integers(self.shape.functions, size=(count, TONE - BRIGHTNESS))
        starts = [starts_of([part.shape[1]] * count) for part in (nodes, links)]
        return self.adopt(Graphs(nodes.ravel(), starts[0], links.ravel(), starts[1]))


def aimed(child: Graphs, parent: Graphs, aim: Aim) -> Graphs:
    """The child, with its first parent's genes back in the part that is not aimed at."""
    if aim == "all":
        return child
    shape = _feeding(parent, [BRIGHTNESS])
    kept = shape if aim == "colour" else np.setdiff1d(parent.nodes["id"], shape)
    sources, targets = child.links["source"], child.links["target"]
    # A new node belongs to the part that it feeds. No colour node may come to feed the shape.
    unwanted = np.setdiff1d(sources[np.isin(targets, kept) & (sources > BIAS)], parent.nodes["id"])
    crossing = np.isin(sources, kept) & (aim == "shape")
    own = child.links[~(np.isin(targets, np.union1d(kept, unwanted)) | np.isin(sources, unwanted) | crossing)]
    # The parent's links take the child's numbers, which may have been given anew.
    numbers = {(source, target): innovation for innovation, source, target, *_ in child.links.tolist()}
    restored = parent.links[np.isin(parent.links["target"], kept)].copy()
    restored["innovation"] = [numbers[pair] for pair in restored[["source", "target"]].tolist()]
    nodes = child.nodes[~np.isin(child.nodes["id"], unwanted)].copy()
    nodes[np.isin(nodes["id"], kept)] = parent.nodes[np.isin(parent.nodes["id"], kept)]
    return Graphs.single(nodes.tolist(), np.sort(np.concatenate([own, restored]), order="innovation").tolist())


def coloured(genome: Graphs, rng: np.random.Generator) -> Graphs:
    """A genome that has no colour gains some, which follows the last nodes of its shape."""
    links = genome.links
    if np.isin(links["target"], (HUE, SATURATION)).any():
        return genome
    last = np.setdiff1d(_feeding(genome, [BRIGHTNESS], steps=2), [BRIGHTNESS])[-4:].tolist()
    added = [(BIAS, HUE, rng.random()), (BIAS, SATURATION, 0.6), *((node, HUE, rng.normal(0, 0.15)) for node in last)]
    first = int(links["innovation"].max(initial=0)) + 1
    rows = [(number, source, target, 1, weight) for number, (source, target, weight) in enumerate(added, first)]
    return Graphs.single(genome.nodes.tolist(), links.tolist() + rows)


def _feeding(genome: Graphs, nodes: list[int], steps: int | None = None) -> np.ndarray:
    """Those nodes and all that lead to them, inputs aside. Disabled links count, since mutation may enable them."""
    found, links = np.array(nodes), genome.links[genome.links["source"] > BIAS]
    for _ in range(steps or len(genome.nodes)):
        if len(wider := np.union1d(found, links["source"][np.isin(links["target"], found)])) == len(found):
            break
        found = wider
    return found
