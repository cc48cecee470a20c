"""Figures that compare groups of runs or episodes."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phenogym.viz.style import BLUE, GREEN, GREY, ORANGE, label, new_plot

_COLOURS = (BLUE, ORANGE, GREEN, GREY, "#8e5bc2", "#c9a227")


def comparison(
    curves: Mapping[str, Sequence[Sequence[float | None]]], panels: Mapping[str, Mapping[str, np.ndarray]]
) -> Figure:
    """Each arm's median learning curve with its quartiles, then a panel for each metric with a dot for each run."""
    figure = Figure(figsize=(5.5 + 2.4 * len(panels), 3.8), layout="constrained")
    first, *others = figure.subplots(1, 1 + len(panels), width_ratios=[2.3] + [1] * len(panels), squeeze=False)[0]
    colours = {arm: _COLOURS[place % len(_COLOURS)] for place, arm in enumerate(curves)}
    longest = max(len(run) for runs in curves.values() for run in runs)
    generations = np.arange(1, longest + 1)
    for arm, runs in curves.items():
        # A run that stopped early keeps its champion.
        padded = [np.pad(np.array(run, float), (0, longest - len(run)), "edge") for run in runs]
        low, median, high = np.quantile(padded, (0.25, 0.5, 0.75), axis=0)
        first.fill_between(generations, low, high, color=colours[arm], alpha=0.15, linewidth=0)
        first.plot(generations, median, color=colours[arm], label=arm)
    label(first, "generation", "champion's return: median and quartiles").legend(frameon=False)
    for axes, (metric, arms) in zip(others, panels.items(), strict=True):
        _dots(label(axes, "", metric), arms)
    return figure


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
