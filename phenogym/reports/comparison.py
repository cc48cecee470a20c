"""Figures that compare groups of runs or episodes."""

import textwrap
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import cycle
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import imread
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

from phenogym.reports.page import DPI
from phenogym.reports.style import COLOURS, SMALL, Figure, colours, column_plot, label, literal, new_plot

Curves = Mapping[
    str, Sequence[tuple[ArrayLike, ArrayLike]]
]  # by arm, then run: its progress, and its champion's return
POINTS = 400
MOST_PANELS = 5  # in a row, or else the shares go below the others
ARMS_IN_A_PANEL = 4  # more need a wider one
MOST_IN_A_LEGEND, MARKERS = 24, "os^Dv"
TRIALS = "trials on the damaged robot"  # a logarithmic axis
Panels = Mapping[str, Mapping[str, np.ndarray]]  # by metric, then arm


def comparison(
    groups: Mapping[str, tuple[str, Curves, Panels]], alike: Container[str], shares: Container[str] = ()
) -> Figure:
    """A row for each group: any learning curves, along the axis that it names, then a panel for each metric.

    A dot is a seed. Metrics in `alike` take the scale of the first panel, and `shares` have one of their own.
    """
    contents = [(name, *row) for name, plots in groups.items() for row in _rows(*plots, shares) if row[1] or row[2]]
    if not contents:
        return Figure()
    widths = [
        [2.3] * bool(curves) + [max(len(arms) / ARMS_IN_A_PANEL, 1) for arms in panels.values()]
        for _, _, curves, panels in contents
    ]
    figure = Figure(figsize=(2.4 * max(2, *map(sum, widths)), 0.4 + 3.4 * len(contents)), layout="constrained")
    rows = figure.subfigures(len(contents), squeeze=False)[:, 0]
    for row, ratios, (group, axis, curves, panels) in zip(rows, widths, contents, strict=True):
        row.suptitle(literal(group))
        plots = list(row.subplots(1, len(ratios), width_ratios=ratios, squeeze=False)[0])
        if curves:
            _curves(drawn := plots.pop(0), curves, axis, list(next(iter(panels.values()), curves)))
            drawn.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=SMALL, borderpad=0)
        first_share = next((axes for axes, metric in zip(plots, panels, strict=True) if metric in shares), None)
        for axes, (metric, arms) in zip(plots, panels.items(), strict=True):
            leader = first_share if metric in shares else plots[0] if metric in alike else None
            if leader not in (None, axes):
                axes.sharey(leader)
            if metric in shares:
                axes.yaxis.set_major_formatter(PercentFormatter(1))
            _dots(label(axes, "", textwrap.fill(literal(metric), 36)), arms)
    return figure


def _rows(axis: str, curves: Curves, panels: Panels, shares: Container[str]) -> list[tuple[str, Curves, Panels]]:
    below = {metric: arms for metric, arms in panels.items() if metric in shares and len(panels) > MOST_PANELS}
    return [(axis, curves, {metric: arms for metric, arms in panels.items() if metric not in below}), (axis, {}, below)]


def _curves(axes: Axes, curves: Curves, axis: str, arms: Sequence[str]) -> None:
    """A run counts from its first generation on, and keeps its last champion for as long as its arm goes on.

    `arms` are all that share the colours.
    """
    for arm, runs in curves.items():
        colour = colours(len(arms))[arms.index(arm)]
        spans = [(np.asarray(x, float), np.array(y, float)) for x, y in runs]
        first, last = max(x[0] for x, _ in spans), max(x[-1] for x, _ in spans)
        grid = (np.geomspace if axis == TRIALS else np.linspace)(first, last, POINTS)
        held = [y[np.searchsorted(x, grid, "right") - 1] for x, y in spans]
        low, median, high = np.quantile(held, (0.25, 0.5, 0.75), axis=0)
        axes.fill_between(grid, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(grid, median, color=colour, label=_wrapped(arm), marker="o", markersize=3, markevery=[-1])
    if axis == TRIALS:
        axes.set_xscale("log")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=axis == "generation", steps=[1, 2, 5, 10]))
    label(axes, axis, "champion's return:\nmedian and quartiles")


def progress_by_group(curves: Curves, axis: str) -> Figure:
    figure, axes = column_plot("", "", _legend_lines(curves))
    _curves(axes, curves, axis, list(curves))
    return _with_legend(figure, curves)


def returns_by_group(groups: Mapping[str, np.ndarray], dot: str = "return of each episode") -> Figure:
    """A row for each group, so that long names stay level."""
    names = list(map(_wrapped, groups, cycle([24])))
    figure, axes = column_plot(f"{dot}, and mean", "")
    figure.set_figheight(min(0.7 + len(names) * (0.15 + 0.13 * max(name.count("\n") + 1 for name in names)), 60))
    for place, (colour, values) in enumerate(zip(colours(len(groups)), groups.values(), strict=True)):
        axes.scatter(values, place + np.linspace(-0.2, 0.2, len(values)), s=10, color=colour)
        axes.vlines(np.mean(values), place - 0.35, place + 0.35, color="0.2")
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    return figure


def scores_by_value(
    key: str,
    values: Mapping[str, Any],
    lines: Mapping[str, Mapping[str, np.ndarray]],
    heading: str = "score of each run, and mean",
    average: Callable[[np.ndarray], Any] = np.mean,
) -> Figure:
    """`values` are by their text, as each line's scores are. Numbers lie on a scale, and all else in its own order."""
    figure, axes = column_plot(literal(key), literal(heading), _legend_lines(lines))
    are_numbers = all(isinstance(value, Real) and not isinstance(value, bool) for value in values.values())
    places = values if are_numbers else {text: place for place, text in enumerate(values)}
    if are_numbers and 0 < 10 * min(places.values()) <= max(places.values()):
        axes.set_xscale("log")
        axes.minorticks_off()
    for number, (colour, (name, line)) in enumerate(zip(colours(len(lines)), lines.items(), strict=True)):
        texts, style = sorted(line, key=places.__getitem__), {"color": colour, "marker": MARKERS[number % len(MARKERS)]}
        aside = (number - (len(lines) - 1) / 2) * min(4, 20 / len(lines))  # points, so that equal scores both show
        style["transform"] = offset_copy(axes.transData, figure, aside, units="points")
        points = np.array([(places[text], score) for text in texts for score in line[text]])
        axes.plot(*points.T, linestyle="", markersize=2.5, alpha=0.6, markeredgewidth=0, **style)
        means = [average(line[text]) for text in texts]
        axes.plot([places[text] for text in texts], means, markersize=4, linewidth=1, label=_wrapped(name), **style)
        axes.update_datalim(points)
    axes.margins(0.1)
    if len(values) <= 8 or not are_numbers:
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(values)) > 36 else {}
        axes.set_xticks(list(places.values()), [_wrapped(text, 24) for text in places], **slant)
    return _with_legend(figure, lines)


def side_by_side(pictures: Mapping[str, Path]) -> Figure:
    images = {name: imread(path) for name, path in pictures.items()}
    height = max(min(4.5 * image.shape[0] / image.shape[1], 5.2) for image in images.values())
    figure = Figure(figsize=(4.5 * len(images), height + 0.4), layout="constrained")
    for axes, (name, image) in zip(figure.subplots(1, len(images), squeeze=False)[0], images.items(), strict=True):
        axes.imshow(image, interpolation="nearest" if image.shape[1] < 4.5 * DPI else "antialiased")
        axes.set_title(literal(name))
        axes.set_axis_off()
    return figure


def _wrapped(name: str, width: int = 48) -> str:
    return literal(textwrap.fill(name, width, max_lines=3, placeholder="…"))


def _legend_lines(names: Mapping[str, Any]) -> int:
    return sum(_wrapped(name).count("\n") + 1 for name in names) if len(names) <= MOST_IN_A_LEGEND else 0


def _with_legend(figure: Figure, names: Mapping[str, Any]) -> Figure:
    """Below the plot, where it covers no curve."""
    if len(names) <= MOST_IN_A_LEGEND:
        figure.legend(frameon=False, loc="outside lower left", fontsize=SMALL, labelspacing=0.3)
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
    shades = [shade for shade, values in zip(colours(len(groups)), groups.values(), strict=True) if len(values)]
    groups = {name: values for name, values in groups.items() if len(values)}
    for place, values in enumerate(groups.values()):
        axes.scatter(place + np.linspace(-0.25, 0.25, len(values)), values, s=12, color=shades[place])
        axes.hlines(np.median(values), place - 0.35, place + 0.35, color="0.2")
    axes.set_xticks(range(len(groups)), list(map(literal, groups)), rotation=25, ha="right")
    axes.set_xlim(-0.6, len(groups) - 0.4)
