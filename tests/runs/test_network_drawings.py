"""A report's drawing of a network can be read."""

import numpy as np
from matplotlib.patches import FancyArrowPatch

import phenogym
from phenogym.networks.diagrams import HIDDEN, INPUT, OUTPUT, NetworkDiagram
from phenogym.reports.networks import draw
from phenogym.runs.report import outline
from phenogym.tasks.task import Task
from tests.helpers import MAZE


def test_a_mazes_inputs_and_outputs_are_named(tmp_path):
    run = phenogym.train(MAZE, "neat", generations=1, population=4, out=tmp_path, report=False)
    texts = {text.get_text() for text in outline(run.folder, Task.resolve(MAZE)).figures()["Network"].axes[0].texts}
    assert texts >= {"wall at −77°", "wall at 0°", "goal behind", "bias", "forward"} and "0" not in texts


def test_a_link_goes_round_a_node_in_its_way():
    places, roles = np.array([[0, 0], [1, 0], [0.5, 0.5], [1, 1]]), np.array([INPUT, INPUT, HIDDEN, OUTPUT])
    figure = draw(NetworkDiagram("", places, roles, np.array([[0, 3]]), np.ones(1), ["a", "b", "", "c"]))
    figure.draw_without_rendering()
    (axes,) = figure.axes
    (arrow,) = (patch for patch in axes.patches if isinstance(patch, FancyArrowPatch))
    curve = list(arrow.get_path().iter_bezier())[1][0]
    gaps = axes.transData.transform(curve(np.linspace(0, 1, 200))) - axes.transData.transform(places[2])
    assert np.linalg.norm(gaps, axis=1).min() * 72 / figure.dpi > 11  # the node's radius, in points
