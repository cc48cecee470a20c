"""The examples and links in the manual, and the zoo's claims."""

import inspect
import re
import shlex
import subprocess
import sys
import tomllib

import gymnasium as gym
import numpy as np
import pytest
import typer
from PIL import Image

import phenogym
from manual import reference
from phenogym.cli import app
from phenogym.config.presets import agents_in, read_preset
from phenogym.envs.softbot import write_vxa
from phenogym.experiments.comparing.plan import Plan
from phenogym.experiments.declaration import load_study
from phenogym.experiments.runner import check_arms
from phenogym.policies.loading import ZOO, zoo
from phenogym.settings import ASSETS, read_toml
from phenogym.storage.migrations import SUCCESSORS
from phenogym.tasks.task import Task
from tests.conftest import ROOT
from tests.helpers import DECEPTIVE, MAZE, RACING, TASKS, Accepted, accept, config_for, make_agent, quick

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def headings(page):
    return re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()), re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, in_tmp):
    for code in blocks(page, "python"):
        exec(code, {"__name__": "__main__"})
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in (re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings(linked))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_have_real_flags_and_names(page, in_tmp, monkeypatch):
    """Most take minutes, so they are parsed and not run. Training goes as far as its first generation."""
    monkeypatch.setattr("phenogym.runs.loop.begin", accept)
    write_vxa("body.vxa", np.full((2, 2, 2), 3))
    Image.new("RGB", (8, 8)).save("portrait.jpg")
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("phenogym "):
            _, name, *arguments = shlex.split(line, comments=True)
            command = typer.main.get_command(app).commands[name]
            given = command.make_context(name, list(arguments))
            assert {argument for argument in arguments if argument.startswith("zoo:")} <= zoo().keys()
            if name == "study":
                assert (given.params["budget"] or "quick") in load_study(given.params["name"]).budgets
            if name == "train" and not given.params["scheduler"]:
                with pytest.raises(Accepted):
                    command.invoke(given)


@pytest.mark.parametrize("env_id", TASKS)
def test_each_task_has_a_page_on_the_template_with_all_its_options(env_id):
    [page] = [page for page in (ROOT / "docs/environments").glob("[a-z]*.md") if f"`{env_id}`" in page.read_text()]
    assert headings(page)[1:6] == ["Observation", "Action", "Reward", "Ending", "Options"]
    options = Task.resolve(env_id, quick(env_id)).native.kind.Options.model_fields
    assert not [name for name in options if f"`{name}`" not in page.read_text()]


def test_each_preset_has_a_measured_cost_and_score():
    lines = (ROOT / "docs/zoo.md").read_text().partition("## Presets")[2].splitlines()
    for preset in (ASSETS / "presets").glob("*-v*.toml"):
        listed = "".join(line for line in lines if line.startswith(f"| `{preset.stem.removesuffix('-v0')}`"))
        agents = agents_in(read_preset(preset.stem))
        assert not [agent for agent in agents if f"`{agent}`" not in listed], preset.name


@pytest.mark.parametrize("preset", sorted((ASSETS / "presets/gymnasium").iterdir()), ids=lambda path: path.stem)
def test_each_preset_for_gymnasium_is_valid_and_listed(preset):
    [line] = [
        line
        for line in (ROOT / "docs/gymnasium.md").read_text().splitlines()
        if line.startswith("| ") and f"`{preset.stem}`" in line
    ]
    task = Task.resolve(preset.stem)
    for agent in agents_in(read_toml(preset)):
        config = config_for(task, agent, {})
        assert f"`{agent}`" in line and config.provenance.preset.startswith(f"{preset.stem} [{agent}]")
        assert config.training.steps and not config.training.generations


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
def test_zoo_policies_play_as_well_as_they_say(name):
    """Another CPU may round differently, and then play other episodes. So there is a margin for chance."""
    policy, entry = phenogym.load_policy(name), zoo()[name]
    score, _, spread = entry["score"].partition(" ± ")
    result = phenogym.evaluate(policy, policy.env_id, episodes=6, env_kwargs=policy.env_kwargs)
    margin = 0.02 * float(score) + 3 * float(spread or result.std) / 6**0.5
    assert abs(result.mean - float(score)) < margin and result.mean > 0.5 * float(score)
    assert entry["command"].startswith(f"phenogym train {policy.env_id} {policy.name} ")
    assert name in (ROOT / "docs/zoo.md").read_text() and len(zoo()) == len(list(ZOO.glob("*.npz")))


def test_the_example_of_a_study_is_valid(tmp_path):
    [text] = blocks(ROOT / "docs/your-study.md", "toml")
    (tmp_path / "memory.toml").write_text(text)
    check_arms(study := load_study(str(tmp_path / "memory.toml")), "full")
    assert len(study.claims) == 2


def test_the_example_with_optuna(tmp_path):
    arguments = [sys.executable, ROOT / "examples/tune_with_optuna.py", "--trials", "2", "--steps", "1"]
    assert "'add_node': 0." in subprocess.check_output(arguments, cwd=tmp_path, text=True, stderr=subprocess.DEVNULL)


def test_the_reference_explains_every_public_name_setting_and_flag():
    for name, value in reference.public_names():
        assert value.__doc__, name
        if inspect.isfunction(value) and "other arguments" not in value.__doc__:
            assert not [key for key in inspect.signature(value).parameters if f" {key}: " not in value.__doc__], name
    assert not [line for page in reference.pages().values() for line in page.splitlines() if line.endswith("|  |")]


@pytest.mark.parametrize(("old", "new"), [("action_repeat", "repeat"), ("max_negative_rewards", "patience")])
def test_a_name_that_is_gone_is_refused_with_its_successor_which_the_changelog_gives(old, new):
    with pytest.raises(phenogym.InputError, match=f"Its name is '{new}'"):
        config_for(Task.resolve(RACING), "attention", {old: 3})
    changelog = (ROOT / "CHANGELOG.md").read_text()
    assert all(f"`{name}`" in changelog for pair in SUCCESSORS.items() for name in pair)


def test_the_version_is_the_same_everywhere():
    assert headings(ROOT / "CHANGELOG.md")[1] == phenogym.__version__
    assert f"\nversion: {phenogym.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_architecture_page_has_the_layers_that_are_enforced_and_names_real_files():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"(?m)^\| (`.*?) \|", page.partition("## Packages")[2])
    layers = read_toml(ROOT / "pyproject.toml")["tool"]["importlinter"]["contracts"][0]["layers"]
    assert [row.replace("`", "").replace(",", " |") for row in rows] == layers
    assert not [name for name in re.findall(r"`([\w/]+\.py)`", page) if not (ROOT / "phenogym" / name).exists()]


def test_the_search_has_an_entry_for_each_definition():
    found = {(name, address) for name, address, _ in reference.definitions()}
    assert found >= {
        ("add_node", "reference/settings.html?add_node#neat"),
        ("faulty_joints", "reference/options.html?faulty_joints#phenogymquadruped-v1"),
        ("resume", "reference/python.html?resume#phenogymresume"),
    }
