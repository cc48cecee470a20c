"""Descriptions of networks that an agent gives and `phenogym.reports` draws."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

INPUT, HIDDEN, OUTPUT = range(3)


@dataclass(frozen=True)
class NetworkDiagram:
    title: str
    positions: np.ndarray  # (nodes, 2), with inputs at the bottom
    roles: np.ndarray  # INPUT, HIDDEN or OUTPUT, for each node
    links: np.ndarray  # (links, 2): the places of source and target
    weights: np.ndarray
    labels: list[str] | None = None
    is_numbered: bool = False
    """Whether the labels of its inputs and outputs are their places in an observation and an action."""

    def named(self, inputs: Sequence[str], outputs: Sequence[str]) -> "NetworkDiagram":
        """With names in place of those numbers."""
        names = {(INPUT, str(place)): name for place, name in enumerate(inputs)}
        names |= {(OUTPUT, str(place)): name for place, name in enumerate(outputs)}
        labels = [names.get(pair, pair[1]) for pair in zip(self.roles.tolist(), self.labels or (), strict=False)]
        return replace(self, labels=labels, is_numbered=False) if self.is_numbered else self


@dataclass(frozen=True)
class FieldsDiagram:
    """The weights into some neurons, each as an image of the input sheet."""

    title: str
    fields: np.ndarray  # (rows, columns, image rows, image columns)
    positions: np.ndarray  # (rows, columns, 2): where each of those neurons lies


@dataclass(frozen=True)
class PlacementDiagram:
    """Hidden neurons, over the CPPN's pattern of weights from one input."""

    title: str
    hidden: np.ndarray  # (neurons, 2)
    pattern: np.ndarray  # (y, x) over [-1, 1]²
    source: np.ndarray


Diagram = NetworkDiagram | FieldsDiagram | PlacementDiagram
