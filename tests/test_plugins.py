"""Users' agents, the checks that we offer them, and the examples."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from pydantic import create_model

import phenogym
from phenogym import testing
from phenogym.plugins import Settings, VectorAgent, agent_type, generator_for, register_agent
from tests.conftest import ROOT
from tests.helpers import MAZE, NOISY, Climb, Toy, cli

SMALL = {"population": 6}


def searching_with(kind):
    return type(kind.__name__, (agent_type("mlp"),), {"search": lambda self, seed: kind(self.size, seed)})


class Forgetful(Climb):
    def restore(self, state):
        self.generation = int(state["generation"])


class Unseeded(Climb):
    def rng(self):
        return np.random.default_rng()


class Deaf(Climb):
    def rng(self):
        return generator_for(0, self.generation)


def test_a_sound_search_passes():
    testing.check_agent(searching_with(Climb), MAZE, SMALL)


@pytest.mark.parametrize(("kind", "message"), [(Forgetful, "resumed"), (Unseeded, "One seed"), (Deaf, "Two seeds")])
def test_each_flaw_of_a_search_is_named(kind, message):
    with pytest.raises(AssertionError, match=message):
        testing.check_agent(searching_with(kind), MAZE, SMALL)


def test_flaws_of_policies_are_named():
    class Leaky:
        turns = 0

        def reset(self, seed=None): ...

        def act(self, observation):
            self.turns += 1
            return [0, 1 / self.turns, 0]

    for policy, message in ((Leaky(), "second time"), (lambda _: [0, 2, 0], "is not in Box")):
        with pytest.raises(AssertionError, match=message):
            testing.check_policy(policy, MAZE)


def test_an_environment_that_remembers_is_found_out(monkeypatch):
    class Worn(Toy):
        wear = 0

        def step(self, action):
            observation, reward, *rest = super().step(action)
            self.wear += self.steps == 3
            return observation, reward - self.wear, *rest

    monkeypatch.setitem(gym.registry, "Worn-v0", gym.envs.registration.EnvSpec("Worn-v0", Worn))
    testing.check_env(MAZE, NOISY)
    with pytest.raises(AssertionError, match="depends on the one before"):
        testing.check_env("Worn-v0")


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        (int, None, "not an agent"),
        (VectorAgent, None, "lacks network, size"),
        (searching_with(Climb), "neat", "called"),
    ],
)
def test_what_is_no_agent_is_refused(kind, name, message):
    with pytest.raises(phenogym.InputError, match=message):
        register_agent(kind, name)


def test_a_setting_may_not_shadow_one_of_the_runs(tmp_path):
    kind = type(
        "Stepper", (searching_with(Climb),), {"Settings": create_model("Own", __base__=Settings, steps=(int, 3))}
    )
    with pytest.raises(phenogym.InputError, match=r"'steps' of stepper .* Rename it"):
        phenogym.train(MAZE, kind, out=tmp_path)


def test_an_installed_plug_in_is_treated_as_ours(tmp_path, monkeypatch):
    source, site = shutil.copytree(ROOT / "examples/plugin", tmp_path / "source"), tmp_path / "site"
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.syspath_prepend(site)
    assert re.search(r"low-rank +One layer", cli("list", cwd=tmp_path).stdout)
    testing.check_agent("low-rank", settings=SMALL)
    agents = [{"agent": "low-rank", "settings": {"rank": 3}}]
    [run] = phenogym.compare(agents, "Toy-v0", seeds=1, steps=5000, out=tmp_path / "a").results["runs"]
    assert run["parameters"] == 12 and run["test_return"] > 1.5
    cli("evaluate", run["folder"], "--env", "tests.helpers:Toy-v0", "--workers", 1, cwd=tmp_path)


@pytest.mark.parametrize(("name", "least"), [("neat_python", 0.5), ("torch_module", 0), ("outside_optimiser", 400)])
def test_examples(name, least, capsys):
    runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1]) > least
