"""Charts of one episode, step by step."""

from collections.abc import Sequence

import numpy as np

from phenogym.reports.style import BLUE, GREY, Figure, label, literal, new_plot

MOST_LINES = 12
ALERT = "#d62728"


def switches(labels: Sequence[str], on: np.ndarray, event: tuple[int, str] | None = None) -> Figure:
    """A row for each column of `on` (steps, switches), with a bar wherever it is true. An event is a line."""
    figure, axes = new_plot("step", "")
    for row, column in enumerate(on.T):
        starts, ends = np.flatnonzero(np.diff(column, prepend=False, append=False)).reshape(-1, 2).T
        axes.broken_barh(list(zip(starts, ends - starts, strict=True)), (row - 0.35, 0.7), color=BLUE, linewidth=0)
    if event:
        axes.axvline(event[0], color=ALERT, label=literal(event[1]), clip_on=False, zorder=3)
        axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    axes.set_yticks(range(len(labels)), list(map(literal, labels)))
    axes.set(xlim=(0, len(on)), ylim=(len(labels) - 0.5, -0.5))
    return figure


def weights(values: np.ndarray, returns: np.ndarray) -> Figure:
    """The columns of `values` (steps, weights) that move most, above the return so far."""
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    most = np.argsort(-np.ptp(values, axis=0), kind="stable")[:MOST_LINES]
    shown = f"the {len(most)} weights that move most" if np.ptp(values, axis=0).any() else "weights: none learns"
    label(upper, "", shown).plot(values[:, most], linewidth=1)
    label(lower, "step", "return").plot(returns, color=GREY, drawstyle="steps-post")
    return figure
