"""Pictures of how a search got where it did."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from phenogym.agents.diagrams import Diagram
from phenogym.envs.simulation import Backdrop, Simulation
from phenogym.viz.networks import draw_on


class Milestone(NamedTuple):
    title: str
    diagrams: Sequence[Diagram]
    frame: np.ndarray | None


def lineage(milestones: Sequence[Milestone]) -> Figure:
    """A column for each milestone: its diagrams, above the last frame of its episode."""
    rows = len(milestones[0].diagrams) + (milestones[0].frame is not None)
    figure = Figure(figsize=(3 * max(len(milestones), 2), 2.9 * rows), layout="constrained")
    for column, milestone in zip(figure.subplots(rows, len(milestones), squeeze=False).T, milestones, strict=True):
        for axes, diagram in zip(column, milestone.diagrams, strict=False):
            draw_on(axes, diagram, scale=0.7)
            axes.set_title(diagram.title.partition(": ")[2].partition(" into ")[0], fontsize=8)
        column[0].set_title(milestone.title, fontsize=10)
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


def gallery(
    side: int, cells: np.ndarray, fitness: np.ndarray, frames: Sequence[np.ndarray], kind: type[Simulation]
) -> Figure:
    """An archive of `side` × `side` cells: each elite's portrait, over a bar with its return."""
    figure = Figure(figsize=(10.5, 9.5), layout="constrained")
    axes = figure.add_subplot(xlabel=kind.behaviour_names[0], ylabel=kind.behaviour_names[1])
    colours = ScalarMappable(Normalize(fitness.min(), fitness.max()), "viridis")
    for (x, y), frame in zip(cells / side, frames, strict=False):
        height, width, _ = frame.shape
        across, edge = round(width * kind.portrait[0]), int(min(height, width) * kind.portrait[1]) // 2
        portrait = frame[height // 2 - edge : height // 2 + edge, across - edge : across + edge]
        axes.imshow(portrait, extent=(x, x + 0.97 / side, y, y + 0.97 / side))
    for (x, y), value in zip(cells / side, fitness, strict=True):
        axes.add_patch(Rectangle((x, y), 0.97 / side, 0.15 / side, color=colours.to_rgba(value), linewidth=0))
        ink = "black" if value > fitness.min() + 0.6 * np.ptp(fitness) else "white"
        axes.text(x + 0.485 / side, y + 0.07 / side, f"{value:.3g}", ha="center", va="center", size=64 / side, c=ink)
    axes.set(xlim=(0, 1), ylim=(0, 1), aspect=1)
    figure.colorbar(colours, ax=axes, shrink=0.5, label="return")
    return figure
