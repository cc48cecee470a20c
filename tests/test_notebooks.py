"""The tutorials, in a real kernel; and how results show themselves."""

import re

import nbformat
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient

import phenogym
from tests.conftest import ROOT
from tests.helpers import MAZE

TUTORIALS = {
    "1-neat": ["<progress", "Learning curve", "data:image/gif", "policy for"],
    "2-cppns": ["<progress", "hyperneat on phenogym/Boxes-v0"],
    "3-faults": ["Mean length", "Return against strength", "data:image/gif"],
    "4-attention": ["data:image/gif", "phenogym/CarRacingBars-v0", "What the policy sees"],
}


def test_every_tutorial_is_tested():
    assert sorted(path.stem for path in (ROOT / "docs/tutorials").glob("*.ipynb")) == list(TUTORIALS)


@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_runs_and_shows_its_results(name, tmp_path, monkeypatch):
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "jupyter"))
    notebook = nbformat.read(ROOT / f"docs/tutorials/{name}.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert [part for part in TUTORIALS[name] if part not in html] == []
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"] and not list(tmp_path.glob("replay*"))


def test_a_run_has_a_figure_for_each_picture_of_its_report(tmp_path):
    run = phenogym.train(MAZE, generations=2, population=12, settings={"map_elites": True}, out=tmp_path)
    figures = run.figures()
    assert list(figures) == re.findall(
        "<figcaption>(.*?)<", (tmp_path / "report.html").read_text().replace("&#39;", "'")
    )
    assert len(figures) > 3 and all(isinstance(figure, Figure) and figure.axes for figure in figures.values())
    assert figures["Learning curve"]._repr_png_().startswith(b"\x89PNG")
    assert "that it keeps" in run.population._repr_html_()


def test_comparisons_and_videos_show_themselves_and_labels_stay_text(tmp_path):
    agents = [{"agent": "neat", "label": "a_b", "settings": {"population": 6}}]
    comparison = phenogym.compare(agents, [MAZE], seeds=1, steps=1, out=tmp_path / "out")
    assert "<td>a_b</td>" in comparison._repr_html_() and "<html" not in comparison._repr_html_()
    assert any(caption.endswith("Test scores") for caption in comparison.figures())
    watched = phenogym.watch("zoo:maze-neat", out=tmp_path / "a.mp4", env_kwargs={"max_episode_steps": 3})
    assert "<video" in watched._repr_html_()
    policy = phenogym.load_policy("zoo:maze-neat")
    policy.env_id = "<script>"
    assert "<script>" not in policy._repr_html_()
