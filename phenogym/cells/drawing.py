"""A cell's tree, with its output at the top."""

from itertools import count

from phenogym.cells.trees import ARITY, FUNCTIONS, PROJECTIONS, STATES, WRITES, Tree
from phenogym.reports.style import BLUE, GREEN, GREY, ORANGE, Figure

COLOURS = dict.fromkeys(PROJECTIONS, BLUE) | dict.fromkeys((*STATES, *WRITES), ORANGE) | dict.fromkeys(FUNCTIONS, GREEN)
SIGNS = {"*": "×", "-": "−"}
KEY = "Blue is learned. Orange is memory: a leaf is its value at the step before."
Point = tuple[float, float]


def tree_figure(tree: Tree) -> Figure:
    symbols, columns = iter(tree), count()
    nodes: list[tuple[str, float, float]] = []
    links: list[tuple[Point, Point]] = []

    def place(depth: int) -> Point:
        symbol = next(symbols)
        below = [place(depth + 1) for _ in range(ARITY[symbol])]
        here = (sum(x for x, _ in below) / len(below) if below else next(columns), -depth)
        nodes.append((symbol, *here))
        links.extend((here, other) for other in below)
        return here

    root = place(0)
    nodes.append(("h :=", root[0], 1))
    links.append((root, (root[0], 1)))
    width, depth = next(columns), 2 - min(y for *_, y in nodes)
    figure = Figure(figsize=(max(0.75 * width + 0.5, 5), 0.45 * depth + 0.5), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.6, width - 0.4), ylim=(1.5 - depth, 1.5))
    axes.set_axis_off()
    for (x, y), (other_x, other_y) in links:
        axes.plot([x, other_x], [y, other_y], color=GREY, linewidth=1)
    for symbol, x, y in nodes:
        box = {"boxstyle": "round,pad=0.3", "color": COLOURS.get(symbol.removesuffix(" :="), "#33363d")}
        axes.text(x, y, SIGNS.get(symbol, symbol), color="white", size=9, ha="center", va="center", bbox=box)
    figure.supxlabel(KEY, size=8, color=GREY)
    return figure
