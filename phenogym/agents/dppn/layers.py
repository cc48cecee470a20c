"""First genomes that have hidden layers, with a function drawn at random for each node."""

from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from phenogym.errors import InputError
from phenogym.genomes.graphs.graphs import Graphs, GraphShape, starts_of
from phenogym.genomes.graphs.variation import GraphVariation

MOST_FIRST_LINKS = 20_000
Widths = Annotated[
    tuple[Annotated[int, Field(ge=1, le=256)], ...],
    Field(min_length=1, max_length=8),
    BeforeValidator(lambda widths: [widths] if isinstance(widths, int) else widths),
]


def layered_template(shape: GraphShape, widths: tuple[int, ...]) -> Graphs:
    """Each layer is linked to all of the one before, and to the bias.

    A link's weight is the scale of its first values: 1 from an input, and else 1 / √(nodes in the layer before).
    """
    firsts = (shape.first_hidden + starts_of(widths)).tolist()
    hidden = [range(*ends) for ends in pairwise(firsts)]
    layers = [range(shape.inputs), *hidden, range(shape.first_output, shape.first_hidden)]
    if sum((len(before) + 1) * len(layer) for before, layer in pairwise(layers)) > MOST_FIRST_LINKS:
        raise InputError(f"A first genome would have over {MOST_FIRST_LINKS:,} links. Make hidden smaller.")
    links = [
        (0, source, target, 1, len(before) ** -0.5 if depth else 1)
        for depth, (before, layer) in enumerate(pairwise(layers))
        for source, target in product([*before, shape.inputs], layer)
    ]
    return Graphs.single([(node, 0) for node in range(firsts[0], firsts[-1])], links)


@dataclass
class LayeredVariation(GraphVariation):
    settings: Any
    template: Graphs | None = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.template = layered_template(self.shape, self.settings.hidden)

    def initial(self, count: int, rng: np.random.Generator) -> Graphs:
        graphs, shape, own = super().initial(count, rng), self.shape, self.settings
        links, is_hidden = graphs.links, graphs.nodes["id"] >= shape.first_hidden
        depths = [links["target"] < shape.first_hidden + nodes for nodes in (0, own.hidden[0])]
        spreads = np.select(depths, [own.output_spread, own.input_spread], 0.5)
        weights = links["weight"] * spreads * rng.standard_normal(len(links))
        links["weight"] = weights.clip(-own.weight_limit, own.weight_limit)
        graphs.nodes["function"][is_hidden] = rng.integers(shape.functions, size=is_hidden.sum())
        return graphs
