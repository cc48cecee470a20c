"""A cell's four nodes, with its input at the left and its output at the right."""

from phenogym.architectures.space import EDGES, NONE, ConvolutionCell
from phenogym.reports.style import BLUE, GREEN, GREY, ORANGE, Figure

PLACES = ((0, 0), (2, 1), (2.6, -1), (5, 0))
NODE_NAMES = ("in", "1", "2", "out")
LOOKS = (("", ""), ("skip", GREY), ("conv 1 × 1", GREEN), ("conv 3 × 3", BLUE), ("pool 3 × 3", ORANGE))


def cell_figure(cell: ConvolutionCell) -> Figure:
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.4, 5.4), ylim=(-1.3, 1.3), title=f"Cell {cell}")
    axes.set_axis_off()
    for (source, target), operation in zip(EDGES, cell.operations, strict=True):
        if operation != NONE:
            (name, colour), start, end = LOOKS[operation], PLACES[source], PLACES[target]
            arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 15, "shrinkB": 15, "linewidth": 1.5}
            axes.annotate("", end, start, arrowprops=arrow)
            share = 0.7 if (source, target) == (0, 3) else 0.35 if (source, target) == (1, 2) else 0.5  # they cross
            x, y = (one + share * (other - one) for one, other in zip(start, end, strict=True))
            axes.text(x, y, name, color=colour, size=9, ha="center", va="center", backgroundcolor="white")
    for name, (x, y) in zip(NODE_NAMES, PLACES, strict=True):
        axes.plot(x, y, "o", color="#33363d", markersize=26)
        axes.text(x, y, name, color="white", ha="center", va="center")
    return figure
