"""Pictures of how a search got where it did."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from phenogym.envs.simulation import Backdrop, Simulation
from phenogym.networks.diagrams import Diagram
from phenogym.reports.networks import draw_on
from phenogym.reports.style import BLUE, GREY, Figure, new_plot

MOST_PORTRAITS_A_SIDE = 20


class Milestone(NamedTuple):
    title: str
    diagrams: Sequence[Diagram]
    frame: np.ndarray | None


def lineage(milestones: Sequence[Milestone]) -> Figure:
    """A column for each milestone: its diagrams, above the last frame of its episode."""
    rows = len(milestones[0].diagrams) + (milestones[0].frame is not None)
    figure = Figure(figsize=(3 * max(len(milestones), 2), 2.9 * rows), layout="constrained")
    for part, milestone in zip(figure.subfigures(1, len(milestones), squeeze=False)[0], milestones, strict=True):
        part.suptitle(milestone.title, fontsize=10)  # an axes' own title would lie across the outputs' names
        column = part.subplots(rows, squeeze=False)[:, 0]
        for axes, diagram in zip(column, milestone.diagrams, strict=False):
            draw_on(axes, diagram, scale=0.7)
            axes.set_title(diagram.title.partition(": ")[2].partition(" into ")[0], fontsize=8)
        if milestone.frame is not None:
            column[-1].imshow(milestone.frame)
            column[-1].set_axis_off()
    return figure


def novelty_map(visits: np.ndarray, archive: np.ndarray, backdrop: Backdrop | None) -> Figure:
    """`visits` has rows of generation, x and y. Early visits are drawn on top, so that the spread shows."""
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="behaviour[0]", ylabel="behaviour[1]")
    if backdrop:
        axes.imshow(backdrop.image, extent=backdrop.extent)
    generation, x, y = visits[::-1].T
    figure.colorbar(axes.scatter(x, y, c=generation, s=6, linewidths=0, cmap="viridis"), shrink=0.7, label="generation")
    archived_y = archive[:, 1] if archive.shape[1] > 1 else np.zeros(len(archive))
    axes.scatter(archive[:, 0], archived_y, s=14, c="none", edgecolors="0.25", linewidths=0.4, label="in the archive")
    figure.legend(loc="outside lower center", frameon=False, fontsize=8)
    return figure


def has_room_for_portraits(edges: Sequence[np.ndarray]) -> bool:
    return max(len(own) - 1 for own in edges[:2]) <= MOST_PORTRAITS_A_SIDE


def gallery(
    edges: Sequence[np.ndarray], cells: np.ndarray, fitness: np.ndarray, frames: Sequence[np.ndarray],
    kind: type[Simulation], score: str,
) -> Figure:  # fmt: skip
    """An archive over one or two descriptors. Each elite is its colour, or its portrait over a bar of that colour."""
    counts = [len(own) - 1 for own in edges] + [1] * (2 - len(edges))
    corners, side = np.column_stack([cells, np.zeros((len(cells), 2 - len(edges)))]), max(counts)
    width, is_small = 10.5 if frames else 6, has_room_for_portraits(edges)
    figure = Figure(figsize=(width, 1 + 0.8 * width * max(counts[1] / side, 0.15)), layout="constrained")
    axes = figure.add_subplot(xlim=(0, counts[0]), ylim=(0, counts[1]), yticks=[])
    for axis, own, name in zip((axes.xaxis, axes.yaxis), edges, kind.behaviour_names, strict=False):
        ticks = np.arange(0, len(own), -(-len(own) // 10))
        axis.set_ticks(ticks, [f"{value:.3g}" for value in own[ticks]])
        axis.set_label_text(name)
    for (x, y), frame in zip(corners, frames, strict=False):
        height, across = frame.shape[0], round(frame.shape[1] * kind.portrait[0])
        edge = int(min(frame.shape[:2]) * kind.portrait[1]) // 2
        portrait = frame[height // 2 - edge : height // 2 + edge, across - edge : across + edge]
        axes.imshow(portrait, extent=(x, x + 0.97, y, y + 0.97))
    colours, bar = ScalarMappable(Normalize(fitness.min(), fitness.max()), "viridis"), 0.15 if frames else 0.97
    for (x, y), value in zip(corners, fitness, strict=True):
        axes.add_patch(Rectangle((x, y), 0.97, bar, color=colours.to_rgba(value), linewidth=0))
        if is_small:
            ink = "black" if value > fitness.min() + 0.6 * np.ptp(fitness) else "white"
            axes.text(x + 0.485, y + bar / 2, f"{value:.3g}", ha="center", va="center", size=min(64 / side, 12), c=ink)
    axes.set(xlim=(0, counts[0]), ylim=(0, counts[1]), aspect=1 if is_small else "auto")
    figure.colorbar(colours, ax=axes, shrink=0.5 if counts[1] > 1 else 1, label=score)
    return figure


def pareto_front(values: np.ndarray, names: Sequence[str]) -> Figure:
    """The first objective against the last, coloured by the second where there are more than two."""
    figure, axes = new_plot(names[-1], names[0])
    values = values[np.argsort(values[:, -1])]
    if len(names) == 2:
        axes.plot(values[:, 1], values[:, 0], "o-", color=GREY, mfc=BLUE, mec=BLUE, markersize=4, linewidth=0.8)
    else:
        figure.colorbar(axes.scatter(values[:, -1], values[:, 0], c=values[:, 1], s=18), label=names[1])
    if (values[:, -1] == values[:, -1].round()).all():
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure
