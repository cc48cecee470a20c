"""Users' agents, the checks that we offer them, and the examples."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from typing import Any

import gymnasium as gym
import numpy as np
import pytest
from pydantic import create_model

import phenogym
from phenogym import testing
from phenogym.agents import REGISTERED
from phenogym.plugins import (
    BaseSearch,
    StrategySettings,
    VectorAgent,
    agent_type,
    generator_for,
    register_agent,
)
from tests.conftest import ROOT
from tests.helpers import MAZE, NOISY, QUADRUPED, Climb, Toy, cli
from tests.runs.test_files import FIXTURES

SMALL = {"population": 6}


@pytest.mark.parametrize("name", ["Linear", "Neat"])
def test_a_plug_in_may_have_any_of_our_names(tmp_path, name):
    kind = type(name, (VectorAgent,), {"size": 3, "network": lambda *_: lambda inputs: [0.25]})
    name, folders = name.lower(), (tmp_path / str(number) for number in range(9))

    def train(agent):
        return phenogym.train("Toy-v0", agent, generations=1, population=4, out=next(folders), report=False)

    ours, passed = train(name), train(kind)
    assert train(name).history == ours.history != passed.history and passed.test.mean == 0.75
    register_agent(kind)
    assert train(name).history == passed.history and train(f"phenogym/{name}").history == ours.history
    for run in (ours, passed):
        assert type(phenogym.resume(run.folder, generations=2, report=False).champion.agent) is type(run.champion.agent)
    both = phenogym.compare_runs([ours.folder, passed.folder], out=next(folders))
    assert [row["agent"] for row in both.runs] == [f"phenogym/{name}", f"plugin/{name}"]
    REGISTERED.clear()
    with pytest.raises(phenogym.InputError, match="is a plug-in, and not ours"):
        phenogym.load_policy(passed.folder)


def test_a_plug_ins_run_of_format_2_opens_as_the_plug_ins(tmp_path):
    class Linear(VectorAgent):
        size = 3

        def network(self, genes):
            return lambda inputs: np.abs(genes)

    folder = shutil.copytree(FIXTURES / "plugin-2/linear", tmp_path / "run")
    with pytest.raises(phenogym.InputError, match="is a plug-in, and not ours"):
        phenogym.load_policy(folder)
    register_agent(Linear)
    assert type(phenogym.resume(folder, generations=5, report=False).champion.agent) is Linear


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
        (VectorAgent, None, "lacks size"),
        (searching_with(Climb), "../up", "called"),
    ],
)
def test_what_is_no_agent_is_refused(kind, name, message):
    with pytest.raises(phenogym.InputError, match=message):
        register_agent(kind, name)


def test_a_plug_in_may_have_a_setting_that_the_run_has(tmp_path):
    class Stepper(VectorAgent):
        Settings = create_model("Own", __base__=StrategySettings, steps=(int, 3), episodes=(str, "mine"))
        size = 1

        def network(self, genes):
            return lambda inputs: [self.settings.steps / 10]

    settings = {"steps": 5, "population": 4, "run": {"episodes": 2, "validation_episodes": 1, "test_episodes": 1}}
    run = phenogym.train("Toy-v0", Stepper, steps=30, settings=settings, out=tmp_path / "run", report=False)
    assert (run.test.mean, len(run.history), run.history[0]["steps"]) == (1.5, 2, (4 * 2 + 1) * 3)
    resumed = phenogym.resume(run.folder, steps=100, report=False)
    assert resumed.champion.agent.settings == run.champion.agent.settings and len(resumed.history) > 2
    [row] = phenogym.compare([Stepper], "Toy-v0", seeds=1, steps=30, settings=settings, out=tmp_path / "out").runs
    assert (row["test_return"], row["generations"]) == (1.5, 2)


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


@pytest.mark.parametrize(
    ("name", "least"), [("neat_python", 0.5), ("torch_module", 0), ("outside_optimiser", 400), ("batched_task", -60)]
)
def test_examples(name, least, capsys, in_tmp):
    runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1]) > least


def test_a_subclass_inherits_the_preset_but_for_defaults_of_its_own(tmp_path):
    base, arguments = agent_type("hyperneat"), {"generations": 2, "population": 6, "report": False}
    own = create_model("Own", __base__=base.Settings, max_weight=(float, 2.0))
    kinds = ("hyperneat", type("Same", (base,), {}), type("Other", (base,), {"Settings": own}))
    ours, same, other = (
        phenogym.train(QUADRUPED, kind, env_kwargs={"max_episode_steps": 20}, out=tmp_path / str(n), **arguments)
        for n, kind in enumerate(kinds)
    )
    assert same.history == ours.history and phenogym.load_run(same.folder).preset == "Quadruped-v1 [hyperneat]"
    assert (other.champion.agent.settings.max_weight, other.champion.agent.settings.normalise) == (2, False)


def constant(value, **fields):
    settings = create_model("Own", __base__=StrategySettings, **fields)
    return type("Constant", (VectorAgent,), {"Settings": settings, "size": 1, "network": lambda *_: lambda _: [value]})


def test_two_classes_with_one_name_are_not_confused():
    policies = [phenogym.policy_from_weights([0], "Toy-v0", register_agent(constant(value))) for value in (0.25, 0.5)]
    assert [result.mean for result in phenogym.evaluate_population(policies, "Toy-v0")] == [0.75, 1.5]


def test_settings_and_options_of_any_type_come_back_as_they_were(tmp_path):
    values = {"clip": None, "sizes": [1, 2], "pair": (1, (2, None)), "table": {"a": (None,)}, "curriculum": True}
    types = {"clip": float | None, "sizes": list[int], "pair": Any, "table": dict, "curriculum": bool | None}
    kind = constant(0.5, **{name: (annotation, 1.0 if name == "clip" else None) for name, annotation in types.items()})
    options = {"choice": None, "grid": ()}
    phenogym.train(
        "Toy-v0", kind, generations=1, settings=values | SMALL, env_kwargs=options, out=tmp_path, report=False
    )
    for policy in (phenogym.resume(tmp_path, generations=2, report=False).champion, phenogym.load_policy(tmp_path)):
        assert policy.agent.settings.model_dump(include=set(values)) == values and policy.env_kwargs == options
        assert phenogym.evaluate(policy, "Toy-v0", 1).mean == 1.5


@pytest.mark.parametrize("settings", [{}, {"novelty": True}])
def test_a_search_of_four_methods_works_on_hyperneat(tmp_path, settings):
    class Four:
        def __init__(self, inner):
            self.ask, self.tell, self.state, self.restore = inner.ask, inner.tell, inner.state, inner.restore

    kind = type("Plain", (agent_type("hyperneat"),), {"search": lambda self, seed: Four(self.genetic_search(seed))})
    run = phenogym.train(MAZE, kind, generations=2, settings=SMALL | settings, out=tmp_path / "a")
    assert len(phenogym.resume(run.folder, generations=3, report=False).history) == 3
    assert ("archive" in run.history[-1]) == bool(settings)
    with pytest.raises(phenogym.InputError, match=r"BaseSearch, and define start"):
        phenogym.train(MAZE, start_from=run.champion, out=tmp_path / "b")


def test_a_search_adds_to_the_report(tmp_path):
    class Telling(Climb, BaseSearch):
        def report(self, page):
            page.note(f"<{self.generation} climbs>")

    phenogym.train("Toy-v0", searching_with(Telling), generations=2, settings={"test_episodes": 1}, out=tmp_path)
    assert "&lt;2 climbs&gt;" in (tmp_path / "report.html").read_text()
