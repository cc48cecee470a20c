"""Figures that compare groups of runs or episodes."""

import textwrap
from collections.abc import Container, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from phenogym.viz.style import COLOURS, Figure, label, literal, new_plot

Curves = Mapping[
    str, Sequence[tuple[ArrayLike, ArrayLike]]
]  # by arm, then run: its progress, and its champion's return
POINTS = 400
TRIALS = "trials on the damaged robot"  # a logarithmic axis
Panels = Mapping[str, Mapping[str, np.ndarray]]  # by metric, then arm


def comparison(
    groups: Mapping[str, tuple[str, Curves, Panels]], alike: Container[str], shares: Container[str] = ()
) -> Figure:
    """A row for each group: its learning curves, if any, along the axis that it names, then a panel for each metric with a dot for each seed.

    Metrics in `alike` take the scale of the first panel, and those in `shares` have one scale of their own.
    """
    widths = [[2.3] * bool(curves) + [1] * len(panels) for _, curves, panels in groups.values()]
    figure = Figure(figsize=(2.4 * max(map(sum, widths)), 0.6 + 3.2 * len(groups)), layout="constrained")
    rows = figure.subfigures(len(groups), squeeze=False)[:, 0]
    for row, ratios, (group, (axis, curves, panels)) in zip(rows, widths, groups.items(), strict=True):
        row.suptitle(group)
        plots = list(row.subplots(1, len(ratios), width_ratios=ratios, squeeze=False)[0])
        if curves:
            _curves(plots.pop(0), curves, axis)
        first_share = next((axes for axes, metric in zip(plots, panels, strict=True) if metric in shares), None)
        for axes, (metric, arms) in zip(plots, panels.items(), strict=True):
            leader = first_share if metric in shares else plots[0] if metric in alike else None
            if leader not in (None, axes):
                axes.sharey(leader)
            if metric in shares:
                axes.yaxis.set_major_formatter(PercentFormatter(1))
            _dots(label(axes, "", textwrap.fill(metric, 36)), arms)
    return figure


def _curves(axes: Axes, curves: Curves, axis: str) -> None:
    """A run counts from its first generation on, and keeps its last champion for as long as its arm goes on."""
    for colour, (arm, runs) in zip(cycle(COLOURS), curves.items()):
        spans = [(np.asarray(x, float), np.array(y, float)) for x, y in runs]
        first, last = max(x[0] for x, _ in spans), max(x[-1] for x, _ in spans)
        grid = (np.geomspace if axis == TRIALS else np.linspace)(first, last, POINTS)
        held = [y[np.searchsorted(x, grid, "right") - 1] for x, y in spans]
        low, median, high = np.quantile(held, (0.25, 0.5, 0.75), axis=0)
        axes.fill_between(grid, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(grid, median, color=colour, label=literal(arm), marker="o", markersize=3, markevery=[-1])
    if axis == TRIALS:
        axes.set_xscale("log")
    label(axes, axis, "champion's return:\nmedian and quartiles").legend(frameon=False)


def progress_by_group(curves: Curves, axis: str) -> Figure:
    figure, axes = new_plot("", "")
    _curves(axes, curves, axis)
    return figure


def returns_by_group(groups: Mapping[str, np.ndarray], dot: str = "return of each episode") -> Figure:
    figure, axes = new_plot("", f"{dot}, and median")
    _dots(axes, groups)
    return figure


def returns_by_size(agents: Mapping[str, Sequence[np.ndarray]]) -> Figure:
    """Each of an agent's arms is (2, runs): sizes and returns. A line joins their medians."""
    figure, axes = new_plot("parameters in the champion's genome", "test return of each seed, and median")
    for colour, (agent, arms) in zip(cycle(COLOURS), agents.items()):
        sizes, returns = np.hstack(arms)
        axes.scatter(sizes, returns, s=10, color=colour, alpha=0.5, linewidth=0)
        axes.plot(*np.transpose([np.median(arm, axis=1) for arm in arms]), "o-", color=colour, label=literal(agent))
    axes.set_xscale("log")
    figure.legend(frameon=False, loc="outside right upper")
    return figure


def _dots(axes: Axes, groups: Mapping[str, np.ndarray]) -> None:
    for place, values in enumerate(groups.values()):
        if len(values):
            axes.scatter(
                place + np.linspace(-0.25, 0.25, len(values)), values, s=12, color=COLOURS[place % len(COLOURS)]
            )
            axes.hlines(np.median(values), place - 0.35, place + 0.35, color="0.2")
    axes.set_xticks(range(len(groups)), list(map(literal, groups)), rotation=25, ha="right")
    axes.set_xlim(-0.6, len(groups) - 0.4)
