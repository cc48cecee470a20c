"""Pictures of how a search got where it did."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from phenogym.agents.diagrams import Diagram
from phenogym.envs.simulation import Backdrop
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
