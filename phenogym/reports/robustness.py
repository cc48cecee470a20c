"""Figures of policies under perturbations. Results come by policy, and then by condition."""

import textwrap
from collections.abc import Mapping
from itertools import cycle

import numpy as np

from phenogym.reports.style import COLOURS, Figure, label, literal

COLUMNS = 4


def returns(results: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    names, width = list(next(iter(results.values()))), 0.8 / len(results)
    figure = Figure(figsize=(min(max(6, 2 + 0.45 * len(names) * len(results) ** 0.5), 24), 4), layout="constrained")
    axes = label(figure.add_subplot(), "", "return of each episode, and mean")
    for place, (colour, (policy, own)) in enumerate(zip(cycle(COLOURS), results.items())):
        values, middles = np.array(list(own.values())), np.arange(len(names)) - 0.4 + (place + 0.5) * width
        spread = width * (np.linspace(-0.35, 0.35, values.shape[1] + 2)[1:-1])
        axes.scatter(middles[:, None] + spread, values, s=10, color=colour, label=literal(policy))
        axes.hlines(values.mean(axis=1), middles - 0.45 * width, middles + 0.45 * width, color="0.2")
    axes.set_xticks(range(len(names)), list(map(literal, names)), rotation=25, ha="right")
    if len(results) > 1:
        figure.legend(frameon=False, loc="outside upper center", ncols=min(len(results), 3))
    return figure


def curves(results: Mapping[str, Mapping[str, Mapping[float, np.ndarray]]], plain: Mapping[str, float]) -> Figure:
    """A panel for each perturbation. A policy's dotted line is its `plain` return."""
    names = list(next(iter(results.values())))
    rows, columns = -(-len(names) // COLUMNS), min(len(names), COLUMNS)
    figure = Figure(figsize=(max(2.8 * columns + 0.6, 6), 2.9 * rows + 0.7), layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, name in zip(panels, names, strict=False):
        for colour, (policy, own) in zip(cycle(COLOURS), results.items()):
            strengths, values = list(own[name]), np.array(list(own[name].values()))
            mean, error = values.mean(axis=1), values.std(axis=1) / np.sqrt(values.shape[1])
            axes.errorbar(strengths, mean, error, color=colour, marker="o", markersize=4, label=literal(policy))
            axes.axhline(plain[policy], color=colour, linestyle=":", linewidth=1)
        label(axes, "strength", "mean return ± standard error" if axes is panels[0] else "").set_title(literal(name))
    for axes in panels[len(names) :]:
        axes.remove()
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, frameon=False, loc="outside lower center", ncols=3, title="dotted: unperturbed")
    return figure


def views(images: Mapping[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(max(2.1 * len(images), 6), 2.6), layout="constrained")
    for axes, (name, image) in zip(figure.subplots(1, len(images), squeeze=False)[0], images.items(), strict=True):
        axes.imshow(image)
        axes.set_title(literal(textwrap.fill(name, 24)), fontsize=9)
        axes.axis("off")
    return figure
