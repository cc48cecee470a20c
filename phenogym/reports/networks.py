"""Drawings of networks."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from phenogym.networks.diagrams import HIDDEN, INPUT, OUTPUT, Diagram, FieldsDiagram, NetworkDiagram, PlacementDiagram
from phenogym.reports.style import BLUE, ORANGE, Figure, literal

MOST_ARROWS = 150
MOST_LINES = 1_500
MOST_LABELS = 60
LONGEST_INSIDE, LONGEST_NAME = 4, 24  # letters of a label that fits in its node, and of any
WIDTH, HEIGHTS = 350, (150, 230)  # points: about the room that the nodes have, with names outside them and without
CLEARANCE = 15  # points, from a link to the middle of a node that it passes
BENDS = (0, 0.12, -0.12, 0.24, -0.24, 0.36, -0.36, 0.5, -0.5)
_SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "#f1f1f1", BLUE])
_ROLES = {INPUT: ("input", "#dfe3ea"), HIDDEN: ("hidden", "#fbe3a1"), OUTPUT: ("output", "#b5e3c0")}


def draw(diagram: Diagram) -> Figure:
    figure = Figure(figsize=(6, 4.6), layout="constrained")
    axes = figure.add_subplot()
    draw_on(axes, diagram)
    if not isinstance(diagram, NetworkDiagram):
        figure.colorbar(
            axes.images[0], shrink=0.7, label="weight" if isinstance(diagram, FieldsDiagram) else "CPPN output"
        )
        return figure
    key = [Line2D([], [], color=colour, label=name) for name, colour in (("positive", BLUE), ("negative", ORANGE))]
    key += [Line2D([], [], marker="o", ls="", mfc=fill, mec="0.3", label=name) for name, fill in _ROLES.values()]
    figure.legend(handles=key, loc="outside lower center", ncols=5, frameon=False, fontsize=8)
    return figure


def draw_on(axes: Axes, diagram: Diagram, scale: float = 1.0) -> None:
    match diagram:
        case NetworkDiagram():
            _draw_network(axes, diagram, scale)
        case FieldsDiagram():
            _draw_fields(axes, diagram)
        case PlacementDiagram():
            _draw_placement(axes, diagram)


def _draw_fields(axes: Axes, diagram: FieldsDiagram) -> None:
    rows, columns = diagram.fields.shape[:2]
    largest = max(np.abs(diagram.fields).max(), 1e-9)
    for row, column in np.ndindex(rows, columns):
        extent = (column - 0.46, column + 0.46, row + 0.46, row - 0.46)
        axes.imshow(diagram.fields[row, column], cmap=_SIGNED, vmin=-largest, vmax=largest, extent=extent)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), xlabel="the neuron's x", ylabel="the neuron's y")
    axes.set_xticks(range(columns), [f"{x:.2g}" for x in diagram.positions[0, :, 0]])
    axes.set_yticks(range(rows), [f"{y:.2g}" for y in diagram.positions[:, 0, 1]])
    axes.spines[:].set_visible(False)


def _draw_placement(axes: Axes, diagram: PlacementDiagram) -> None:
    axes.imshow(diagram.pattern, cmap=_SIGNED, vmin=-1, vmax=1, extent=(-1, 1, -1, 1), origin="lower")
    axes.scatter(diagram.hidden[:, 0], diagram.hidden[:, 1], c=_ROLES[HIDDEN][1], edgecolors="0.2")
    x, y = diagram.source
    axes.set_title(
        f"over the weights from the input at ({x:.2g}, {y:.2g}); all inputs and neurons add points", fontsize=8
    )
    axes.set(xlabel="x", ylabel="y", xticks=(-1, 0, 1), yticks=(-1, 0, 1))


def _draw_network(axes: Axes, diagram: NetworkDiagram, scale: float) -> None:
    """Line width shows a weight's size. A link bends round the nodes in its way, and if it leads down or sideways."""
    labelled = diagram.labels is not None and len(diagram.roles) <= MOST_LABELS
    widest = int(np.unique(diagram.positions[:, 1], return_counts=True)[1].max())
    points = min(22, WIDTH / widest) if labelled else float(np.clip(80 / np.sqrt(len(diagram.roles)), 2, 11))
    diameter = scale * points
    strongest = np.argsort(np.abs(diagram.weights))[-MOST_LINES:]
    weights, ends = diagram.weights[strongest], diagram.positions[diagram.links[strongest]]
    strength = np.abs(weights) / max(np.abs(weights).max(initial=0), 1e-9)
    colours = np.where(weights > 0, BLUE, ORANGE).tolist()
    if len(weights) > MOST_ARROWS:
        axes.add_collection(LineCollection(list(ends), colors=colours, linewidths=scale * (0.1 + strength), alpha=0.45))
    else:
        for (source, target), colour, width in zip(ends, colours, scale * (0.3 + 2 * strength), strict=True):
            nodes = diagram.positions if labelled else np.array([source, target])  # a substrate's lie too close
            _draw_link(axes, source, target, colour, width, diameter, _bend(source, target, nodes))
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
        _draw_labels(axes, diagram.positions, diagram.roles, diagram.labels, diameter, scale)
    axes.margins(0.09)
    axes.set_axis_off()


def _draw_labels(
    axes: Axes, positions: np.ndarray, roles: np.ndarray, labels: list[str], diameter: float, scale: float
) -> None:
    """If any input's name is long, they all stand below their nodes. Likewise the outputs', above."""
    outside = {role for role, text in zip(roles, labels, strict=True) if len(text) > LONGEST_INSIDE} - {HIDDEN}
    for (x, y), role, text in zip(positions, roles, labels, strict=True):
        words = literal(text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…")
        if role in outside:
            way, side = (-1, "right") if role == INPUT else (1, "left")
            style: dict[str, Any] = {"rotation": 55, "rotation_mode": "anchor", "ha": side, "fontsize": 7 * scale}
            axes.annotate(
                words, (x, y), (0, way * (diameter / 2 + 3)), textcoords="offset points", va="center", **style
            )
        else:
            size = 7 if len(text) <= LONGEST_INSIDE else 5.5
            axes.text(x, y, words, ha="center", va="center", fontsize=size * scale, zorder=4)


def _bend(source: np.ndarray, target: np.ndarray, nodes: np.ndarray) -> float:
    """The least of `BENDS` that keeps a link clear of the other nodes, or else the one that comes least near them."""
    others = nodes[(nodes != source).any(axis=1) & (nodes != target).any(axis=1)]
    bends, along = np.array(BENDS[0 if target[1] > source[1] else 3 :]), np.linspace(0, 1, 40)[:, None]
    room = np.full(len(bends), float(CLEARANCE))
    for height in HEIGHTS:
        end, places = ((one - source) * (WIDTH, height) / np.ptp(nodes, axis=0).clip(1e-9) for one in (target, others))
        # Matplotlib's arc is a parabola. Its control point lies right of the middle, by its bend times its length.
        curves = along * end + (2 * along * (1 - along) * [end[1], -end[0]]) * bends[:, None, None]
        room = np.minimum(room, np.linalg.norm(curves[:, :, None] - places, axis=3).min(axis=(1, 2), initial=np.inf))
    return float(bends[room.argmax()])


def _draw_link(
    axes: Axes, source: np.ndarray, target: np.ndarray, colour: str, width: float, diameter: float, bend: float
) -> None:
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
        alpha=0.75, clip_on=False, in_layout=False, shrinkA=diameter / 2, shrinkB=diameter / 2,
        connectionstyle=f"arc3,rad={bend}",
    )  # fmt: skip
    axes.add_patch(arrow)
