"""The examples and links in the manual, and the zoo's claims."""

import re
import subprocess
import sys
import tomllib

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym.comparing.plan import Plan
from phenogym.runs.loading import ZOO, zoo
from tests.conftest import ROOT
from tests.helpers import DECEPTIVE, MAZE, RACING, make_agent

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, in_tmp):
    for code in blocks(page, "python"):
        exec(code, {"__name__": "__main__"})
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_toml_examples_are_valid(tmp_path):
    for name in ("environments/maze", "agents", "training"):
        [text] = blocks(ROOT / f"docs/{name}.md", "toml")
        (tmp_path / f"{name.split('/')[-1]}.toml").write_text(text)
    assert gym.make(MAZE, layout=tmp_path / "maze.toml").reset()[1]["behaviour"].tolist() == [30, 50]
    assert make_agent("hyperneat", substrate=tmp_path / "agents.toml").wiring.sizes == (9, 2, 3)
    run = phenogym.train(
        DECEPTIVE, config=tmp_path / "training.toml", generations=1, out=tmp_path / "run", report=False
    )
    assert run.history[0]["evaluations"] == 300


def test_the_example_of_a_plan_is_valid():
    [text] = blocks(ROOT / "docs/comparing.md", "toml")
    assert Plan.parse(tomllib.loads(text)).study().arms["medium/novelty"].settings["novelty"]


def test_the_authors_weights_example(tmp_path):
    np.savez(tmp_path / "weights.npz", params=phenogym.load_policy("zoo:racing-attention").genome.weights[0])
    arguments = [sys.executable, ROOT / "examples/authors_weights.py", "weights.npz", RACING, "--episodes", "4"]
    output = subprocess.check_output(arguments, cwd=tmp_path, text=True)
    assert float(re.search(r"median (\d+)", output)[1]) > 700
    assert phenogym.load_policy(tmp_path / "authors.npz").env_id == RACING


@pytest.mark.parametrize("name", zoo())
def test_zoo_policies_play_about_as_well_as_they_say(name):
    """Another CPU rounds differently, and single episodes then diverge, so the margin is wide."""
    policy, entry = phenogym.load_policy(name), zoo()[name]
    result = phenogym.evaluate(policy, policy.env_id, episodes=6, env_kwargs=policy.env_kwargs)
    assert result.mean > 0.5 * float(entry["score"].split()[0])
    assert entry["command"].startswith(f"phenogym train {policy.env_id} {policy.name} ")
    assert name in (ROOT / "docs/zoo.md").read_text() and len(zoo()) == len(list(ZOO.glob("*.npz")))
