import csv
import importlib
import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.agents import REGISTERED, named_agent
from phenogym.cli import app
from phenogym.experiments.benchmarking import protocol as protocols
from phenogym.experiments.benchmarking import results
from phenogym.experiments.benchmarking.api import make_references
from phenogym.experiments.benchmarking.blind import Blind
from phenogym.experiments.benchmarking.digests import _code_of
from phenogym.experiments.benchmarking.entry import Entry
from phenogym.experiments.benchmarking.page import markdown, score_table
from phenogym.experiments.procedures.controls import RandomPolicy
from phenogym.experiments.procedures.training import _new_run
from phenogym.experiments.replicates import Replicate
from phenogym.plugins import VectorAgent
from phenogym.settings import read_toml
from phenogym.tasks.task import Task
from tests.conftest import ROOT
from tests.experiments.test_comparing import Constant

SMALL = """
version = 7
seeds = { quick = 2, full = 3 }
references = [{ agent = "neat" }, { agent = "neat", presets = false }, { agent = "blind" }]

[tasks.push]
tests = "pushing"
env = "Toy-v0"
random = 1.5
top = 3
top_is = "all the way"
steps = { quick = 900, full = 1800 }
test_episodes = 3
settings = { episodes = 1, validation_episodes = 2 }
ours.neat = { population = 20, scale_observations = false }

[tasks.choose]
tests = "choosing"
env = "Recall-v0"
random = 0.5
top = 1
top_is = "always right"
steps = { quick = 1200, full = 2400 }
test_episodes = 4
settings = { episodes = 1, validation_episodes = 2 }
ours.neat = { population = 20, scale_observations = false }
"""


EDITED = """
from tests.experiments.test_comparing import Constant

class MySettings(Constant.Settings):
    sigma: float = {start}  {comment}

class Mine(Constant):
    Settings = MySettings
"""


class Choosy(Constant):
    benchmark_settings = {"push": {"sigma": 0.2}}  # noqa: RUF012

    def __init__(self, settings, interface):
        super().__init__(settings, interface)
        if self.actions.only_ranks:
            raise InputError("It needs a Box.")


class Brittle(VectorAgent):
    size = 1

    def network(self, genes):
        return lambda inputs: [0.5]  # too few for two actions


@pytest.fixture
def small(tmp_path, monkeypatch, in_tmp):
    (folder := tmp_path / "shipped").mkdir()
    (folder / "protocol.toml").write_text(SMALL)
    for module in (protocols, results):
        monkeypatch.setattr(module, "FOLDER", folder)
    protocols.protocol.cache_clear()
    yield folder
    protocols.protocol.cache_clear()


def rows_of(card):
    return list(csv.DictReader((card.page.parent / "card.csv").read_text().splitlines()))


def test_a_card_scales_test_returns_between_fixed_ends_and_resumes_beside_the_references(small, tmp_path):
    make_references("quick", tmp_path / "made", 1).write(results.references_file("quick"))
    card = phenogym.benchmark("neat", out="card")
    runs = [phenogym.resume(f"card/push/seed-{seed}", report=False) for seed in range(2)]
    assert card.scores["push"] == pytest.approx(np.mean([(run.test.mean - 1.5) / 1.5 for run in runs]), abs=1e-5)
    assert all(900 <= run.history[-1]["steps"] < 1_000 for run in runs)
    assert card.mean == pytest.approx(np.mean(list(card.scores.values())))

    by_agent = {}
    for row in rows_of(card):
        by_agent.setdefault(row["agent"], []).append((row["task"], row["score"], row["tuned"]))
    assert by_agent.keys() >= {"neat (this card)", "neat", "blind"} and "neat-untuned" in card.page.read_text()
    assert read_toml(tmp_path / "made/neat-untuned/push/seed-0/config.toml")["population"] > 20
    assert by_agent["neat (this card)"] == by_agent["neat"]
    assert [{tuned for *_, tuned in by_agent[name]} for name in ("neat", "blind")] == [{"True"}, {"False"}]

    saved = (checkpoint := runs[0].folder / "checkpoint.npz").stat().st_mtime_ns
    more = phenogym.benchmark("neat", tasks=["push"], seeds=3, out="card")
    assert checkpoint.stat().st_mtime_ns == saved and more.mean is None
    assert [row["task"] for row in rows_of(more) if row["agent"] == "neat (this card)"] == ["push"] * 3 + ["choose"] * 2
    assert "| 2 to 3 |" in (more.page.parent / "card.md").read_text()
    for name in ("card.md", "card.tex"):
        assert "Version 7 of phenogym's benchmark, at the budget quick" in (more.page.parent / name).read_text()


def test_one_reference_is_made_again_and_the_rest_stay_as_they_ship(small, tmp_path):
    shipped = make_references("quick", tmp_path / "pushing", 1, tasks=["push"])
    shipped.write(results.references_file("quick"))
    made = make_references("quick", tmp_path / "more", 1, label="neat-untuned", tasks=["choose"])
    assert [list(one.tasks) for one in made.agents] == [["push"], ["push", "choose"], ["push"]]
    assert [one.tasks["push"] for one in made.agents] == [one.tasks["push"] for one in shipped.agents]
    assert [path.parts[-3:-1] for path in (tmp_path / "more").glob("*/*/seed-0")] == [("neat-untuned", "choose")]
    with pytest.raises(InputError, match="neat-untuned"):
        make_references("quick", tmp_path / "other", 1, label="neat-untunde")


def test_runs_from_before_an_agent_was_edited_are_refused(small, tmp_path, monkeypatch):
    def benchmark(start, comment=""):
        (tmp_path / "edited.py").write_text(EDITED.format(start=start, comment=comment))
        importlib.invalidate_caches()
        return phenogym.benchmark(importlib.reload(importlib.import_module("edited")).Mine, tasks=["push"], seeds=1)

    monkeypatch.syspath_prepend(tmp_path)
    assert benchmark(0.5).scores == benchmark(0.5, "# a remark").scores
    with pytest.raises(InputError, match="The code of MySettings has changed"):
        benchmark(0.75)
    shutil.rmtree("runs/benchmark-mine-quick/push")  # the card still has their scores
    with pytest.raises(InputError, match="The code of MySettings has changed"):
        benchmark(0.75)


def test_a_card_takes_no_task_of_another_agent_even_after_a_kill(small):
    def kill(*_):
        raise KeyboardInterrupt(sorted(path.name for path in Path("card").glob("*.json")))

    with pytest.raises(KeyboardInterrupt, match=r"agent\.json"):
        phenogym.benchmark("neat", tasks=["push"], seeds=1, out="card", callback=kill)
    for other in ({"agent": "neat-recurrent"}, {"agent": "neat", "presets": False}, {"agent": Constant}):
        with pytest.raises(InputError, match="The agent has changed"):
            phenogym.benchmark(tasks=["choose"], seeds=1, out="card", **other)


@pytest.mark.parametrize("edit", [("1.5", "2.5"), ("0.25", "0.75"), ("x * ", "x + "), ("return 3", "return 4")])
def test_an_edit_in_a_notebook_is_noticed(edit):
    cell = (
        "from phenogym.plugins import VectorAgent\nknobs = {'gain': 1.5}\nclass Mine(VectorAgent):\n"
        "    class Settings(VectorAgent.Settings):\n        sigma: float = 0.25\n"
        "    @property\n    def size(self):\n        return 3\n"
        "    def network(self, genes):\n        return lambda x: x * knobs['gain']\n"
    )

    def code(source):
        exec(source, scope := {"__name__": "a_notebook"})
        return _code_of(scope["Mine"])

    assert code(cell) == code(f"# a remark\n{cell}") != code(cell.replace(*edit))


def test_a_network_that_gives_only_nan_is_refused(small):
    class Broken(VectorAgent):
        size = 1

        def network(self, genes):
            return lambda inputs: np.full(self.actions.size, np.nan)

    with pytest.raises(InputError, match="On the task choose, every genome's network gives NaN"):
        phenogym.benchmark(Broken, tasks=["choose"], out="card")


@pytest.mark.parametrize(
    ("file", "before", "after", "named"),
    [
        ("uses", "GAIN = 1", "GAIN = 22", "GAIN, in Mine,"),
        ("uses", "'b': 1", "'b': 22", "knobs, in Mine,"),
        ("uses", "np.ones(2)", "np.ones(2) * 3", "SHAPE, in Mine,"),
        ("helps", "return x", "return 2 * x", "helps.squash"),
        ("helps", "LIMIT = 1", "LIMIT = 22", "helps.LIMIT, in Mine,"),
    ],
)
def test_an_edited_constant_or_helper_is_noticed(tmp_path, monkeypatch, file, before, after, named):
    sources = {
        "helps": "LIMIT = 1\ndef squash(x):\n    return x\n",
        "uses": "import numpy as np, helps\nGAIN = 1\nSHAPE = np.ones(2)\nknobs = {'b': 1}\nclass Mine:\n"
        "    def act(self):\n        return helps.squash(np.tanh(GAIN * SHAPE)) * helps.LIMIT + knobs['b']\n",
    }

    def code():
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
            monkeypatch.delitem(sys.modules, name, raising=False)
        importlib.invalidate_caches()
        return _code_of(importlib.import_module("uses").Mine)

    monkeypatch.syspath_prepend(tmp_path)
    then, sources[file] = code(), sources[file].replace(before, after)
    assert [name for name, text in code().items() if then[name] != text] == [named]


def test_an_untuned_agent_has_no_part_of_its_preset():
    vision = protocols.protocol().chosen(["vision"])
    study, _ = Entry(named_agent("attention"), "quick", False, {}, {}).study(vision, 1)
    replicate = Replicate(study, "quick", "vision", 0, Path())
    settings = _new_run(replicate, replicate.resolved_task()).config.settings
    assert all(getattr(settings, name) == type(settings).model_fields[name].default for name in ("search", "coarse"))


def test_a_task_that_does_not_fit_and_a_run_that_fails_are_shown_and_score_nothing(small):
    first = phenogym.benchmark(Choosy, label="<b>=mine", out="first")
    assert (first.unfit, list(first.scores), first.mean) == ({"choose": "It needs a Box."}, ["push"], None)
    assert read_toml("first/push/seed-0/config.toml")["sigma"] == 0.2

    second = phenogym.benchmark(f"{__name__}:Brittle", settings={"population": 6}, beside="first", out="second")
    assert list(second.scores) == ["push"] and len(second.failures) == 2 and "gave 1 outputs" in second.failures[0]
    page = second.page.read_text()
    assert "does not fit" in page and "(2 failed)" in page and "&lt;b&gt;=mine" in page and "<b>=" not in page


def test_the_generation_that_passes_a_strict_budget_gives_no_champion(in_tmp):
    def champions(name, **settings):
        settings |= {"population": 4, "early_stop": False}
        run = phenogym.evolve(lambda x: -np.square(x - 3).sum(), genome=2, settings=settings, out=name, report=False)
        return [line["champion"] for line in run.history], [line["steps"] for line in run.history]

    scores, steps = champions("whole", generations=12)
    better = 1 + int(np.flatnonzero(np.diff(scores) > 0)[-1])
    for strict in (False, True):
        cut = champions(f"cut-{strict}", steps=steps[better] - 1, strict_steps=strict)[0]
        assert cut == [*scores[:better], scores[better - strict]]


def test_a_run_far_over_its_budget_is_left_out(small):
    card = phenogym.benchmark("neat", tasks=["push"], seeds=1, task_settings={"push": {"population": 500}})
    assert not card.scores and "on a budget of 900" in card.failures[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": "quik"}, "Did you mean 'quick'"),
        ({"tasks": ["posh"]}, "Did you mean 'push'"),
        ({"task_settings": {"posh": {}}}, "Did you mean 'push'"),
        ({"settings": {"steps": 10**6}}, "sets steps for all"),
        ({"settings": {"populaton": 5}}, "Did you mean 'population'"),
        ({"settings": {"push": {"population": 5}}}, r"under \[task_settings.push\]"),
        ({"task_settings": {"push": {"keep_playing": 0.5, "novelty": True}}}, "On the task push"),
        ({"beside": "old.json"}, "is of version 6"),
        ({"beside": "shipped/protocol.toml"}, "is not a card"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(small, tmp_path, arguments, message):
    old = {"format_version": 3, "protocol": 6, "budget": "quick", "agents": []}
    (tmp_path / "old.json").write_text(json.dumps(old))
    with pytest.raises(InputError, match=message):
        phenogym.benchmark("neat", out="card", **arguments)
    assert not (tmp_path / "card").exists()


def test_the_command_prints_the_scores(small, capsys):
    app(["benchmark", f"{__name__}:Choosy", "--seeds", "1", "--workers", "1"], standalone_mode=False)
    assert re.search(
        r"push +\d\.\d\d\nchoose +does not fit.*\nCard: runs/benchmark-choosy-quick", capsys.readouterr().out
    )


def test_the_commands_train_a_class_and_open_its_files_when_it_is_named(in_tmp):
    def command(*arguments):
        REGISTERED.clear()  # as in a new process
        app([*arguments, "--workers", "1"], standalone_mode=False)

    command("train", "Toy-v0", mine := f"{__name__}:Constant", "--generations", "1", "--out", "run")
    with pytest.raises(InputError, match="--import MODULE:CLASS"):
        command("evaluate", "run")
    command("evaluate", "run", "--import", mine)
    command("resume", "run", "--generations", "2", "--import", mine)
    assert len((in_tmp / "run/history.jsonl").read_text().splitlines()) == 2


def test_the_blind_control_acts_alike_whatever_it_sees():
    policy = phenogym.Population(Blind, "phenogym/HardMaze-v0").ask()[0]
    seen = np.random.default_rng(0).random((2, 20, 9), np.float32)
    first, second = ((policy.reset(0), np.array([policy.act(one) for one in episode]))[1] for episode in seen)
    assert (first == second).all() and first.std(axis=0).min() > 0


def test_the_protocol_fits_neat_and_the_manual_has_its_tasks():
    tasks = protocols.protocol().chosen(None)
    study, unfit = Entry(named_agent("neat"), "full", True, {}, {}).study(tasks, 6)
    assert not unfit and list(study.arms) == list(tasks)
    page = (ROOT / "docs/benchmark.md").read_text().replace("−", "-")
    for name, task in protocols.protocol().tasks.items():
        [line] = [line for line in page.splitlines() if line.startswith(f"| `{name}`")]
        assert task.measure == "success" or f"| {task.random:g} | {task.top:g}" in line
        assert line.endswith("| {:g}M, {:g}M |".format(*(steps / 1e6 for steps in task.steps.values())))


@pytest.mark.parametrize("name", ["waypoints", "generalisation", "memory", "learning"])
def test_random_play_scores_0(name):
    task = protocols.protocol().tasks[name]
    policy = RandomPolicy(Task.resolve(task.env, task.env_kwargs).interface.action_space)
    result = phenogym.evaluate(policy, task.env, 12, env_kwargs=task.env_kwargs)
    assert abs(result.mean - task.random) < 3 * result.std / 12**0.5


def test_a_stored_card_is_resumed_and_can_be_set_beside_another(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/card-3", tmp_path / "card")
    [stored] = results.Results.read(folder, "quick").agents
    card = phenogym.benchmark("mlp", tasks=["learning"], seeds=1, out=folder, beside=ROOT / "tests/fixtures/card-3")
    assert card.scores == {"learning": stored.score("learning").value} and "mlp (card 2)" in card.page.read_text()
    assert (folder / "agent.json").read_text() == (ROOT / "tests/fixtures/card-3/agent.json").read_text()


@pytest.mark.parametrize("budget", ["quick", "full"])
def test_the_references_are_whole_and_are_the_leaderboards(budget):
    shipped, own = results.references(budget), protocols.protocol()
    tasks = list(own.tasks if budget == "quick" else own.chosen(None))
    assert [list(agent.tasks) for agent in shipped] == [[n for n in one.tasks if n in tasks] for one in own.references]
    assert all(len(task.runs) == own.seeds[budget] or task.unfit for one in shipped for task in one.tasks.values())
    assert markdown(score_table(shipped, tasks)) in (ROOT / "docs/benchmark.md").read_text()


def test_the_readme_has_the_leaders():
    best = score_table(results.references("full"), list(protocols.protocol().chosen(None)), intervals=False)
    assert markdown(best._replace(lines=best.lines[:6])) in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("budget", ["quick", "full"])
@pytest.mark.parametrize("name", list(protocols.protocol().chosen(None)))
def test_each_task_tells_agents_apart_and_gives_a_blind_one_nothing(name, budget):
    scores = {agent.label: score for agent in results.references(budget) if (score := agent.score(name))}
    assert abs(scores.pop("blind").value) < 0.05
    assert np.ptp([score.value for score in scores.values()]) > 0.08
    if budget == "full":
        assert max(score.low for score in scores.values()) > min(score.high for score in scores.values())
