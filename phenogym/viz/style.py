"""The look that all plots share."""

import io

import matplotlib.figure
from matplotlib.axes import Axes

BLUE, ORANGE, GREEN, GREY = "#2463c4", "#e2623a", "#2e9a5b", "#8a909c"
COLOURS = (BLUE, ORANGE, GREEN, GREY, "#8e5bc2", "#c9a227")


class Figure(matplotlib.figure.Figure):
    def _repr_png_(self) -> bytes:
        """So that a notebook shows it even where pyplot has not been imported."""
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def new_plot(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    return figure, label(figure.add_subplot(), x_label, y_label)


def label(axes: Axes, x_label: str, y_label: str) -> Axes:
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def literal(text: str) -> str:
    """So that Matplotlib shows a user's text as it is: it reads $ as maths, and leaves _labels out of a legend."""
    return ("\N{ZERO WIDTH SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")
