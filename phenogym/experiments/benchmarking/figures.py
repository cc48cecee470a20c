"""A card's two figures. The featured agents have colours, and each task's best reference is named."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from phenogym.experiments.benchmarking.protocol import protocol
from phenogym.experiments.benchmarking.results import AgentResult, RunResult
from phenogym.reports.style import GREY, SMALL, Figure, colours, label, literal

DARK, COLUMNS, POINTS = "0.2", 4, 100
Agents = Sequence[AgentResult]


def profile(featured: Agents, references: Agents, tasks: Sequence[str]) -> Figure:
    figure = Figure(figsize=(9, 1.2 + 0.55 * len(tasks)), layout="constrained")
    axes = label(figure.add_subplot(), "score: 0 is random play, and 1 the task's reference", "")
    for row, name in enumerate(tasks):
        scores = {agent.label: score.value for agent in references if (score := agent.score(name))}
        axes.plot(list(scores.values()), [row] * len(scores), "o", color=GREY, alpha=0.6, markeredgewidth=0)
        if best := _best(references, name):
            axes.plot(place := scores[best.label], row, "o", color=DARK)
            axes.annotate(
                literal(best.label), (place, row), (0, 6), textcoords="offset points", ha="center", size=SMALL
            )
    for number, (colour, agent) in enumerate(zip(colours(len(featured)), featured, strict=True)):
        rows = {row: score for row, name in enumerate(tasks) if (score := agent.score(name))}
        values, lows, highs = np.reshape(list(rows.values()), (-1, 3)).T
        below = np.array(list(rows)) + 0.22 + 0.3 * number / len(featured)
        axes.plot(values, below, "D", color=colour, label=literal(agent.label))
        axes.hlines(below, lows.clip(min=np.minimum(values, -0.2)), highs.clip(max=np.maximum(values, 1.2)), colour)
    for end in (0, 1):
        axes.axvline(end, color=GREY, linewidth=0.6, zorder=0)
    axes.set_yticks(range(len(tasks)), [protocol().tasks[name].tests for name in tasks])
    axes.set_ylim(len(tasks) - 0.3, -0.7)
    return _with_legend(figure, featured, references)


def curves(featured: Agents, references: Agents, tasks: Sequence[str], budget: str) -> Figure:
    columns = min(len(tasks), COLUMNS)
    rows = math.ceil(len(tasks) / columns)
    figure = Figure(figsize=(max(2.8 * columns, 8.1), 0.6 + 2.5 * rows), layout="constrained")
    for place, name in enumerate(tasks, 1):
        axes = label(figure.add_subplot(rows, columns, place), "steps", "")
        end, best = protocol().tasks[name].steps[budget], _best(references, name)
        styles = [(agent, DARK if agent is best else GREY, 1 if agent is best else 0.4) for agent in references]
        for agent, colour, width in (*styles, *zip(featured, colours(len(featured)), [2] * len(featured), strict=True)):
            if name in agent.tasks and (runs := agent.tasks[name].runs):
                steps, (low, median, high) = _quartiles(runs, end)
                axes.plot(steps, median, color=colour, linewidth=width)
                if width > 1:
                    axes.fill_between(steps, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set_title(name + (f"\nbest of ours: {literal(best.label)}" if best else ""), size=SMALL + 1)
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(4))
        axes.tick_params(labelsize=SMALL)
    figure.supylabel("champion's validation return:\nmedian and quartiles", size=SMALL + 1, ma="center")
    return _with_legend(figure, featured, references)


def _quartiles(runs: Sequence[RunResult], end: int) -> tuple[np.ndarray, np.ndarray]:
    """From when every run has a champion. A run keeps each until it has another."""
    curves = [np.transpose(run.curve) for run in runs]
    first = max(steps[0] for steps, _ in curves)
    grid = np.linspace(first, max(end, *(steps[-1] for steps, _ in curves)), POINTS)
    held = [returns[np.searchsorted(steps, grid, "right") - 1] for steps, returns in curves]
    return grid, np.quantile(held, (0.25, 0.5, 0.75), axis=0)


def _best(references: Agents, task: str) -> AgentResult | None:
    played = (agent for agent in references if len(agent.scores(task)))
    return max(played, key=lambda agent: agent.scores(task).mean(), default=None)


def _with_legend(figure: Figure, featured: Agents, references: Agents) -> Figure:
    keys = [*zip((literal(agent.label) for agent in featured), colours(len(featured)), strict=True)]
    keys += [("the best of our agents", DARK), ("our other agents", GREY)] * bool(references)
    handles = [Line2D([], [], color=colour, marker="o", label=name) for name, colour in keys]
    figure.legend(handles=handles, frameon=False, loc="outside upper center", ncols=4, fontsize=SMALL + 1)
    return figure
