"""Figures that compare groups of runs or episodes."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phenogym.viz.style import BLUE, GREEN, GREY, ORANGE, label, new_plot

_COLOURS = (BLUE, ORANGE, GREEN, GREY, "#8e5bc2", "#c9a227")
Curves = Mapping[str, Sequence[Sequence[float | None]]]  # by arm, then run, then generation
Panels = Mapping[str, Mapping[str, np.ndarray]]  # by metric, then arm


def comparison(groups: Mapping[str, tuple[Curves, Panels]]) -> Figure:
    """A row for each group: its learning curves, if any, then a panel for each metric with a dot for each seed."""
    widths = [[2.3] * bool(curves) + [1] * len(panels) for curves, panels in groups.values()]
    figure = Figure(figsize=(2.4 * max(map(sum, widths)), 0.6 + 3.2 * len(groups)), layout="constrained")
    rows = figure.subfigures(len(groups), squeeze=False)[:, 0]
    for row, ratios, (group, (curves, panels)) in zip(rows, widths, groups.items(), strict=True):
        row.suptitle(group)
        plots = list(row.subplots(1, len(ratios), width_ratios=ratios, squeeze=False, sharey=not curves)[0])
        if curves:
            _curves(plots.pop(0), curves)
        for axes, (metric, arms) in zip(plots, panels.items(), strict=True):
            _dots(label(axes, "", metric), arms)
    return figure


def _curves(axes: Axes, curves: Curves) -> None:
    longest = max(len(run) for runs in curves.values() for run in runs)
    generations = np.arange(1, longest + 1)
    for colour, (arm, runs) in zip(cycle(_COLOURS), curves.items()):
        # A run that stopped early keeps its champion.
        padded = [np.pad(np.array(run, float), (0, longest - len(run)), "edge") for run in runs]
        low, median, high = np.quantile(padded, (0.25, 0.5, 0.75), axis=0)
        axes.fill_between(generations, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(generations, median, color=colour, label=arm)
    label(axes, "generation", "champion's return: median and quartiles").legend(frameon=False)


def returns_by_group(groups: Mapping[str, np.ndarray]) -> Figure:
    figure, axes = new_plot("", "return of each episode, and median")
    _dots(axes, groups)
    return figure


def _dots(axes: Axes, groups: Mapping[str, np.ndarray]) -> None:
    for place, values in enumerate(groups.values()):
        if len(values):
            axes.scatter(
                place + np.linspace(-0.25, 0.25, len(values)), values, s=12, color=_COLOURS[place % len(_COLOURS)]
            )
            axes.hlines(np.median(values), place - 0.35, place + 0.35, color="0.2")
    axes.set_xticks(range(len(groups)), list(groups), rotation=25, ha="right")
    axes.set_xlim(-0.6, len(groups) - 0.4)
