"""The look that all plots share."""

import io
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes

BLUE, ORANGE, GREEN, GREY = "#2463c4", "#e2623a", "#2e9a5b", "#8a909c"
COLOURS = (BLUE, ORANGE, GREEN, GREY, "#8e5bc2", "#c9a227")
COLUMN, SMALL = 3.4, 8  # inches, and points


class Figure(matplotlib.figure.Figure):
    def _repr_png_(self) -> bytes:
        """So that a notebook shows it even where pyplot has not been imported."""
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def new_plot(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    return figure, label(figure.add_subplot(), x_label, y_label)


def column_plot(x_label: str, y_label: str, legend_lines: int = 0) -> tuple[Figure, Axes]:
    """As wide as one of a paper's two columns, with type of the size that it is printed at."""
    figure = Figure(figsize=(COLUMN, 2.4 + 0.17 * legend_lines), layout="constrained")
    axes = label(figure.add_subplot(), x_label, y_label)
    axes.tick_params(labelsize=SMALL)
    for text in (axes.xaxis.label, axes.yaxis.label, axes.xaxis.offsetText, axes.yaxis.offsetText):
        text.set_fontsize(SMALL)
    return figure, axes


def colours(count: int) -> list[Any]:
    """One for each of that many lines."""
    return list(
        COLOURS[:count] if count <= len(COLOURS) else matplotlib.colormaps["turbo"](np.linspace(0.05, 0.95, count))
    )


def label(axes: Axes, x_label: str, y_label: str) -> Axes:
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def literal(text: str) -> str:
    """So that Matplotlib shows a user's text as it is: it reads $ as maths, and leaves _labels out of a legend."""
    text = text.encode(errors="replace").decode()  # a path in it may not be Unicode
    return ("\N{ZERO WIDTH SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")
