"""Plots of a run's history."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator

from phenogym.reports.style import BLUE, GREY, ORANGE, Figure, new_plot

MOST_COLUMNS = 400


def learning_curve(history: Sequence[dict[str, Any]], axis: str, mean: str, best: str, score: str) -> Figure:
    """Against the key `axis`; `mean` and `best` name those lines. Dotted lines mark a curriculum's stages."""
    figure, axes = new_plot({"steps": "environment steps"}.get(axis, axis), score)
    generations = [record[axis] for record in history]
    for earlier, record in pairwise(history):
        if record.get("stage") != earlier.get("stage"):
            place, label = (earlier[axis] + record[axis]) / 2, "next stage" * (record["stage"] == 2)
            axes.axvline(place, color=GREY, linestyle=":", linewidth=1, label=label)
    lines = (
        ("mean", mean, GREY, 1),
        ("champion", "champion (validation)", ORANGE, 3),
        ("best", best, BLUE, 1),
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
        for species, size in record.get("species", {}).items():
            bands[int(species)] += [(left, floor, floor + size), (left + stride, floor, floor + size)]
            floor += size
    for species, corners in bands.items():
        x, bottom, top = zip(*corners, strict=True)
        axes.fill_between(x, bottom, top, color=colormaps["tab20"](species * 7 % 20), linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.margins(0)
    return figure
