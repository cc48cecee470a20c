"""Describes a substrate and its weights for drawing."""

from collections.abc import Sequence

import numpy as np

from phenogym.agents.hyperneat.substrate import Wiring
from phenogym.genomes.graphs.graphs import starts_of
from phenogym.geometry import Geometry
from phenogym.networks.diagrams import HIDDEN, INPUT, OUTPUT, Diagram, FieldsDiagram, NetworkDiagram

MOST_DRAWN_INPUTS = 50
FIELDS_A_SIDE = 5


def substrate_diagram(geometry: Geometry, wiring: Wiring, weights: np.ndarray) -> Diagram:
    if geometry.inputs.sheet and geometry.inputs.size > MOST_DRAWN_INPUTS:
        return _fields(geometry, next(wiring.blocks()).of(weights))
    # Depth is shown by a slant. Sheets all cover the same square, so they are flattened and stacked.
    stacked = any(layer.sheet for layer in geometry.layers)
    positions = []
    for level, layer in enumerate(geometry.layers):
        x, y, z = layer.coordinates(3)
        x, y = x + 0.3 * z, y + 0.2 * z
        positions.append(np.stack([x - 0.25 * y, level - 0.25 * y] if stacked else [x, y], axis=1))
    return layered_diagram(positions, wiring, weights)


def layered_diagram(positions: Sequence[np.ndarray], wiring: Wiring, weights: np.ndarray) -> NetworkDiagram:
    firsts = starts_of(wiring.sizes)
    links, strengths = [], []
    for block in wiring.blocks():
        if block.source is not None:
            matrix = block.of(weights)
            links.append(np.argwhere(matrix) + firsts[[block.source, block.target]])
            strengths.append(matrix[matrix != 0])
    roles = np.repeat([INPUT, *[HIDDEN] * (len(positions) - 2), OUTPUT], wiring.sizes)
    title = f"Substrate: {(roles == HIDDEN).sum():,} hidden neurons, {sum(map(len, links)):,} links"
    return NetworkDiagram(title, np.vstack(positions), roles, np.vstack(links), np.concatenate(strengths))


def _fields(geometry: Geometry, matrix: np.ndarray) -> FieldsDiagram:
    """Too many links for lines: show, for some neurons of the next layer, their weights as an image of the inputs."""
    assert geometry.inputs.sheet
    layer = geometry.layers[1]
    places = np.arange(layer.size).reshape(*(layer.sheet or (1, layer.size))[:2], -1)[:, :, 0]
    rows, columns = (np.linspace(0, side - 1, min(side, FIELDS_A_SIDE)).round().astype(int) for side in places.shape)
    chosen = places[np.ix_(rows, columns)]
    frames = geometry.inputs.frames or 1
    fields = matrix.T[chosen].reshape(*chosen.shape, frames, *geometry.inputs.sheet[:2], -1).mean(axis=(2, -1))
    title = f"Substrate: weights from the input sheet into {chosen.size} of {layer.size:,} neurons"
    return FieldsDiagram(title, fields, layer.coordinates(3)[:2].T[chosen])
