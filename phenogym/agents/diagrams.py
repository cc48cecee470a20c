"""Descriptions of networks that an agent gives and `phenogym.viz` draws."""

from dataclasses import dataclass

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


Diagram = NetworkDiagram
