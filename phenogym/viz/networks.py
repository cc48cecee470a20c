"""Drawings of networks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from phenogym.agents.diagrams import HIDDEN, INPUT, OUTPUT, Diagram, NetworkDiagram
from phenogym.viz.style import BLUE, ORANGE

MOST_ARROWS = 150
MOST_LINES = 1_500
MOST_LABELS = 60
_ROLES = {INPUT: ("input", "#dfe3ea"), HIDDEN: ("hidden", "#fbe3a1"), OUTPUT: ("output", "#b5e3c0")}


def draw(diagram: Diagram) -> Figure:
    figure = Figure(figsize=(6, 4.6), layout="constrained")
    draw_network(figure.add_subplot(), diagram)
    key = [Line2D([], [], color=colour, label=name) for name, colour in (("positive", BLUE), ("negative", ORANGE))]
    key += [Line2D([], [], marker="o", ls="", mfc=fill, mec="0.3", label=name) for name, fill in _ROLES.values()]
    figure.legend(handles=key, loc="outside lower center", ncols=5, frameon=False, fontsize=8)
    return figure


def draw_network(axes: Axes, diagram: NetworkDiagram, scale: float = 1.0) -> None:
    """Line width shows a weight's size. A link that leads down or sideways is bent."""
    labelled = diagram.labels is not None and len(diagram.roles) <= MOST_LABELS
    diameter = scale * (22 if labelled else float(np.clip(80 / np.sqrt(len(diagram.roles)), 2, 11)))  # points
    strongest = np.argsort(np.abs(diagram.weights))[-MOST_LINES:]
    weights, ends = diagram.weights[strongest], diagram.positions[diagram.links[strongest]]
    strength = np.abs(weights) / max(np.abs(weights).max(initial=0), 1e-9)
    colours = np.where(weights > 0, BLUE, ORANGE).tolist()
    if len(weights) > MOST_ARROWS:
        axes.add_collection(LineCollection(list(ends), colors=colours, linewidths=scale * (0.1 + strength), alpha=0.45))
    else:
        for (source, target), colour, width in zip(ends, colours, scale * (0.3 + 2 * strength), strict=True):
            _draw_link(axes, source, target, colour, width, diameter)
    if len(weights) < len(diagram.weights):
        axes.set_title(f"the {len(weights):,} strongest of {len(diagram.weights):,} links", fontsize=8)
    fills = [_ROLES[role][1] for role in diagram.roles]
    axes.scatter(
        diagram.positions[:, 0],
        diagram.positions[:, 1],
        s=diameter**2,
        c=fills,
        edgecolors="0.3",
        linewidths=0.6,
        zorder=3,
    )
    if diagram.labels and labelled:
        for (x, y), text in zip(diagram.positions, diagram.labels, strict=True):
            axes.text(x, y, text, ha="center", va="center", fontsize=7 * scale, zorder=4)
    axes.margins(0.09)
    axes.set_axis_off()


def _draw_link(axes: Axes, source: np.ndarray, target: np.ndarray, colour: str, width: float, diameter: float) -> None:
    if (source == target).all():
        # A ring beside the node: a circle marker, shifted off its centre.
        turn = np.linspace(0, 2 * np.pi, 24)
        ring = np.stack([1.5 + np.cos(turn), 0.9 + np.sin(turn)], axis=1)
        axes.scatter(
            source[0],
            source[1],
            s=(1.7 * diameter) ** 2,
            marker=Path(ring),
            c="none",
            edgecolors=colour,
            linewidths=width,
        )
        return
    arrow = FancyArrowPatch(
        tuple(source), tuple(target), arrowstyle="-|>", mutation_scale=diameter / 3 + 2, color=colour, linewidth=width,
        alpha=0.75, shrinkA=diameter / 2, shrinkB=diameter / 2,
        connectionstyle=f"arc3,rad={0 if target[1] > source[1] else 0.2}",
    )  # fmt: skip
    axes.add_patch(arrow)
