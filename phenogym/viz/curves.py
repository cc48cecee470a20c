"""Plots of a run's history."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phenogym.viz.style import BLUE, GREY, ORANGE, new_plot

MOST_COLUMNS = 400


def learning_curve(history: Sequence[dict[str, Any]], learns: bool) -> Figure:
    """An agent that `learns` has training episodes in place of a population, and is plotted against steps."""
    figure, axes = new_plot("environment steps" if learns else "generation", "return")
    generations = [record["steps" if learns else "generation"] for record in history]
    lines = (
        ("mean", "mean training episode" if learns else "population mean", GREY, 1),
        ("champion", "champion (validation)", ORANGE, 3),
        ("best", "best training episode" if learns else "best of generation", BLUE, 1),
    )
    for key, name, colour, width in lines:
        values = np.array([record[key] for record in history], float)
        axes.plot(
            generations,
            values,
            label=name,
            color=colour,
            linewidth=width,
            marker="." if len(history) < 20 else "",
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False)
    return figure


def species_sizes(history: Sequence[dict[str, Any]]) -> Figure:
    """A band for each species, the oldest at the bottom."""
    figure, axes = new_plot("generation", "genomes, by species")
    stride = -(-len(history) // MOST_COLUMNS)
    bands: dict[int, list[tuple[float, int, int]]] = defaultdict(list)
    for record in history[::stride]:
        floor, left = 0, record["generation"] - 0.5
        for species, size in record["species"].items():
            bands[int(species)] += [(left, floor, floor + size), (left + stride, floor, floor + size)]
            floor += size
    for species, corners in bands.items():
        x, bottom, top = zip(*corners, strict=True)
        axes.fill_between(x, bottom, top, color=colormaps["tab20"](species * 7 % 20), linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.margins(0)
    return figure
