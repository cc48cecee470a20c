"""Whatever a file holds, reading it gives a result or an `InputError`. Those of .vxa files are with the soft robots."""

import copy
import datetime
import json
import math
import tomllib
from contextlib import closing, suppress

import gymnasium as gym
import numpy as np
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

import phenogym
from phenogym import InputError
from phenogym.envs.maze.layout import load_layout
from phenogym.experiments.comparing.plan import Plan
from phenogym.experiments.declaration import load_study
from phenogym.experiments.runner import check_arms
from phenogym.settings import ASSETS, read_toml
from tests.conftest import ROOT
from tests.experiments.test_studies import OWN
from tests.helpers import MAZE, Accepted, accept
from tests.runs.test_files import FIXTURES

RUNS = sorted(FIXTURES.glob("format-*/*"))
PLAN = {
    "seeds": 2,
    "steps": 1000,
    "agents": ["neat", {"agent": "mlp", "label": "wide", "settings": {"hidden": 32}}],
    "envs": [{"env": MAZE, "label": "noisy", "env_kwargs": {"sensor_noise": 0.1}}],
    "settings": {"episodes": 2},
    "sweep": {"population": [4, 6]},
}
LEHMAN = "2\n30 50\n90\n270 50\n0 0 300 0\n150 0 150 60.5\n"
WILD = [0, -1, 0.5, 2**62, 1e308, 1e-320, math.nan, -math.inf, True, "", "a\0", "../é", [], [[2**62]], {}, {"a": 1}]


def places(value, path=()):
    """Of a long list, only the first two items."""
    items = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    return [place for key, item in items for place in [(*path, key), *places(item, (*path, key))]]


def replaced(table, place, value):
    """None removes the item."""
    parent = table = copy.deepcopy(table)
    for key in place[:-1]:
        parent = parent[key]
    if value is None:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    return table


def mutations(table, *more):
    return st.builds(replaced, st.just(table), st.sampled_from(places(table)), st.sampled_from([*WILD, None, *more]))


def damaged(clean):
    """With a few bytes taken out, and some others put in."""
    new = st.binary(max_size=3) | st.sampled_from([b"nan", b"-1", b"1e999", b"9" * 30, b"\n"])
    return st.builds(
        lambda at, cut, new: clean[:at] + new + clean[at + cut :], st.integers(0, len(clean)), st.integers(0, 3), new
    )


def toml_files(table):
    """With one value changed, or damaged."""
    spliced = damaged(tomli_w.dumps(table).encode())
    return mutations(table, datetime.date(2020, 1, 1)).map(lambda changed: tomli_w.dumps(changed).encode()) | spliced


def try_config(path, run):
    """As far as the first generation's genomes, which is where a size would take effect."""
    stored = tomllib.loads((run / "config.toml").read_text())
    with pytest.MonkeyPatch.context() as patch, suppress(Accepted, InputError):
        patch.setattr("phenogym.runs.loop.begin", accept)
        phenogym.train(stored["env"], stored["agent"], config=path, out=path.with_name("unused"))


def try_policy(path, run, change):
    with np.load(run / "champion.npz") as file:
        arrays = dict(file)
    header = change(json.loads(arrays.pop("header").tobytes()))
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    try:
        policy = phenogym.load_policy(path)
    except InputError as error:
        assert path.name in str(error)
    else:
        interface = policy.agent.interface
        action = policy.act(np.zeros(interface.observation_space.shape, interface.observation_space.dtype))
        assert np.shape(action) == interface.action_space.shape


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("readers")


@given(st.sampled_from(RUNS), st.data())
def test_any_config(folder, run, data):
    (folder / "config.toml").write_bytes(data.draw(toml_files(read_toml(run / "config.toml"))))
    try_config(folder / "config.toml", run)


@given(st.sampled_from(RUNS), st.data())
def test_any_header_of_a_policy(folder, run, data):
    try_policy(folder / "policy.npz", run, lambda header: data.draw(mutations(header)))


@given(toml_files(read_toml(ASSETS / "mazes/risi.toml")) | damaged(LEHMAN.encode()))
def test_any_maze(folder, text):
    (folder / "maze.toml").write_bytes(text)
    with suppress(InputError), closing(gym.make(MAZE, layout=folder / "maze.toml")) as env:
        env.reset(seed=0)
        observation, reward, *_ = env.step(np.ones(3, np.float32))
        assert observation in env.observation_space and np.isfinite(reward)


@given(toml_files(PLAN))
def test_any_plan(folder, text):
    (folder / "plan.toml").write_bytes(text)
    with suppress(InputError):
        for name in Plan.parse(read_toml(folder / "plan.toml")).study().arms:
            assert (folder / name).resolve().parent.parent == folder


def test_a_character_that_cannot_be_seen_is_shown(folder):
    (folder / "pasted.toml").write_text("seeds = 2\nsteps =\u00a0100\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"line 2.*steps =\\xa0100"):
        read_toml(folder / "pasted.toml")


@pytest.mark.parametrize(
    "text",
    [
        LEHMAN,
        "\ufeff" + LEHMAN.replace("\n", " \r\n\r\n").replace(" ", "\t"),
        "# walls = 2\n" + LEHMAN.replace("90", "90 # heading").rstrip(),
        "0\n600\n" + LEHMAN.replace("270 50", "270 50\n31 20"),
    ],
    ids=range(4),
)
def test_lehmans_maze_is_its_toml_twin(folder, text):
    (folder / "maze.txt").write_bytes(text.encode())
    twin = {"start": [30, 50], "heading": 90, "goal": [270, 50], "walls": [[0, 0, 300, 0], [150, 0, 150, 60.5]]}
    assert load_layout(folder / "maze.txt") == load_layout(twin)


@pytest.mark.parametrize(
    ("text", "message"),
    [("3" + LEHMAN[1:], "count of 3 walls"), (LEHMAN.replace(".", ","), "line 6"), (LEHMAN * 30_000, "over the limit")],
    ids=range(3),
)
def test_a_bad_maze_of_his_says_why(folder, text, message):
    (folder / "maze.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        load_layout(folder / "maze.txt")


@given(damaged((ROOT / "benchmarks/neat-python.ini").read_bytes()))
def test_any_file_of_neat_pythons(folder, text):
    (folder / "config.ini").write_bytes(text)
    with pytest.MonkeyPatch.context() as patch, pytest.raises((Accepted, InputError)):
        patch.setattr("phenogym.runs.loop.begin", accept)
        phenogym.train(MAZE, config=folder / "config.ini", out=folder / "unused")


@given(toml_files(tomllib.loads(OWN)))
def test_any_study(folder, text):
    (folder / "study.toml").write_bytes(text)
    with suppress(InputError):
        study = load_study(str(folder / "study.toml"))
        check_arms(study, "only")
        assert all((folder / name).resolve().parent == folder for name in study.arms)
