"""A look inside a CPPN: its graph, and the pattern at each node."""

from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from phenogym.breeder.kinds import Kind, node_values
from phenogym.policies.evolved import EvolvedPolicy

SIDE, ACROSS = 64, 16  # of a node's pattern, in pixels; and the patterns in a row of the sheet
NEGATIVE, ZERO, POSITIVE = np.array([(36, 99, 196), (255, 255, 255), (214, 69, 40)])
_SHADES = np.vstack([np.linspace(NEGATIVE, ZERO, 128), np.linspace(ZERO, POSITIVE, 128)]).astype(np.uint8)


def graph(kind: Kind, policy: EvolvedPolicy) -> dict[str, Any]:
    """The nodes and links that reach an output. A node's `cell` is its place on the sheet of `patterns`."""
    links = [(place, link) for place, link in enumerate(policy.links) if link.enabled]
    sources: dict[int, list[int]] = {node.id: [] for node in policy.nodes}
    for _, link in links:
        sources[link.target].append(link.source)
    order, depths = list(TopologicalSorter(sources).static_order()), dict.fromkeys(sources, 0)
    used = {node.id for node in policy.nodes if node.role != "hidden"}
    for node in reversed(order):
        used |= set(sources[node]) if node in used else set()
    hidden = {node.id for node in policy.nodes if node.role in ("hidden", "output")}
    for node in order:
        depths[node] = max((depths[source] + 1 for source in sources[node]), default=int(node in hidden))
    last = max(depths[node] for node in used)
    nodes = [
        {"id": node.id, "cell": cell, "role": node.role, "column": last if node.role == "output" else depths[node.id]}
        | {
            "name": f"{node.function} {node.id}"
            if node.role == "hidden"
            else kind.output_names.get(node.name, node.name)
        }
        for cell, node in enumerate(policy.nodes)
        if node.id in used
    ]
    shown = [
        {"place": place, "source": link.source, "target": link.target, "weight": link.weight}
        for place, link in links
        if link.target in used
    ]
    return {"nodes": nodes, "links": shown, "limit": policy.agent.settings.weight_limit, "side": SIDE, "across": ACROSS}


def patterns(kind: Kind, policy: EvolvedPolicy) -> np.ndarray:
    """A sheet with a cell for each of the policy's nodes: blue at −1 and below, white at 0, and red from 1."""
    points = kind.plane(policy, SIDE)
    values = np.vstack([points.T, np.ones(len(points)), node_values(policy, points, len(policy.genome.nodes))])
    cells = np.zeros((-(-len(values) // ACROSS) * ACROSS, SIDE * SIDE))
    cells[: len(values)] = np.nan_to_num(values).clip(-1, 1)
    sheet = cells.reshape(-1, ACROSS, SIDE, SIDE).swapaxes(1, 2).reshape(-1, ACROSS * SIDE)
    return _SHADES[((sheet + 1) * 127.5).astype(np.uint8)]
