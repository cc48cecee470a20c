import csv
import json
import os
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pandas
import pytest
from scipy import stats

import phenogym
from phenogym import InputError
from phenogym.cli.options import parse_sweeps
from phenogym.experiments import statistics
from phenogym.experiments.comparing.plan import Plan
from phenogym.plugins import VectorAgent
from tests.helpers import MAZE, RACING, WALK, Climb, Toy, cli, small

FEW = {"validation_episodes": 2, "test_episodes": 3, "episodes": 1}
NEAT = {"agent": "neat", "settings": {"population": 10}}


class Constant(VectorAgent):
    size = 1

    def search(self, seed):
        return Climb(1, seed)

    def network(self, genes):
        return lambda inputs: genes + 0.5


class Fatal(Constant):
    def network(self, genes):
        os._exit(1)


def test_a_comparison_has_equal_budgets_and_survives_a_refused_pair(tmp_path):
    unscaled = NEAT["settings"] | {"scale_observations": False}  # measuring would outlast this tiny budget
    agents = [NEAT | {"settings": unscaled}, {"agent": "sac", "settings": small("sac")}]
    envs = [{"env": MAZE, "label": "maze", "env_kwargs": {"max_episode_steps": 8}}, "Recall-v0"]
    result = phenogym.compare(agents, envs, seeds=2, steps=150, settings=FEW, out=tmp_path)
    assert [failure[:45] for failure in result.failures] == [
        f"Recall-v0/sac, seed {seed}: sac needs continuous a" for seed in range(2)
    ]
    rows = list(csv.DictReader((tmp_path / "comparison.csv").read_text().splitlines()))
    assert len(rows) == 6
    for row in rows:
        run = phenogym.resume(row["folder"], report=False)
        assert float(row["test_return"]) == run.test.mean and run.history[-2]["steps"] < 150 <= int(row["steps"])
    assert json.loads((tmp_path / "comparison.json").read_text()) == {"format_version": 3} | result.results
    assert result.results["envs"]["maze"]["agents"]["sac"]["parameters"] == (9 + 1) * 8 + (8 + 1) * 3
    assert list(result.results["overall"]["iqm"]) == ["neat"]
    page = result.page.read_text()
    assert page.count("image/gif") == 2 and page.count("Against environment steps") == 4 and "no replay" in page


def test_an_interrupted_comparison_of_a_users_class_and_env_resumes_in_workers(tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setitem(gym.registry, "Mine-v0", gym.envs.registration.EnvSpec("Mine-v0", lambda: Toy()))
    arguments = {"agents": [Constant], "envs": ["Mine-v0"], "steps": 500, "settings": FEW}
    with pytest.raises(KeyboardInterrupt):
        phenogym.compare(out=tmp_path / "cut", callback=stop, **arguments)
    saved = tmp_path / "cut/Mine-v0/constant/seed-0/checkpoint.npz"
    written = saved.stat().st_mtime_ns
    results = [phenogym.compare(out=tmp_path / out, workers=n, **arguments) for out, n in (("cut", 2), ("whole", 1))]
    cut, whole = ([run["test_return"] for run in result.results["runs"]] for result in results)
    assert cut == whole and len(cut) == 3 and saved.stat().st_mtime_ns == written


def test_a_comparison_grows_but_takes_in_no_unequal_run(tmp_path):
    def scores(out, **arguments):
        return [
            run["test_return"]
            for run in phenogym.compare(envs="Toy-v0", settings=FEW, out=out, **arguments).results["runs"]
        ]

    scores(tmp_path / "a", agents=[Constant], seeds=1, steps=50)
    larger = {"agents": [Constant, NEAT], "seeds": 2, "steps": 100}
    assert scores(tmp_path / "a", **larger) == scores(tmp_path / "b", **larger)
    phenogym.resume(tmp_path / "a/Toy-v0/neat/seed-1", steps=200, report=False)
    with pytest.raises(InputError, match="seed-1 has steps = 200, not 100"):
        scores(tmp_path / "a", **larger)


def test_classes_with_one_name_stay_apart(tmp_path):
    agents = [type("Same", (Constant,), {"network": lambda *_, y=y: lambda _: [y]}) for y in (0, 1)]
    result = phenogym.compare(agents, "Toy-v0", seeds=1, steps=9, settings=FEW, out=tmp_path)
    assert {run["agent"]: run["test_return"] for run in result.results["runs"]} == {"same": 0, "same-2": 3}


def test_a_run_that_dask_gives_up_on_loses_no_other(tmp_path):
    from distributed import KilledWorker

    class Cluster(ThreadPoolExecutor):
        jobs = 0

        def submit(self, *job):
            self.jobs += 1
            return super().submit(*job if self.jobs > 1 else [Mock(side_effect=KilledWorker("run", Mock(), 3))])

    with Cluster(1) as cluster:
        result = phenogym.compare([Constant], "Toy-v0", seeds=2, steps=9, settings=FEW, executor=cluster, out=tmp_path)
    assert [run["seed"] for run in result.results["runs"]] == [1] and "died" in result.failures[0]


def test_a_run_that_kills_its_worker_loses_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("phenogym.workers.pool.ATTEMPTS", 1)
    result = phenogym.compare([Fatal, Constant], "Toy-v0", seeds=1, steps=9, settings=FEW, workers=2, out=tmp_path)
    assert [run["agent"] for run in result.results["runs"]] == ["constant"] and "died" in result.failures[0]


def test_the_command_reads_a_file_and_counts_cpu_time(tmp_path):
    plan = 'agents = ["neat"]\r\nenvs = ["CartPole-v1"]\r\nsteps = 1e9\r\n[settings]\r\npopulation = 4\r\n'
    (tmp_path / "plan.toml").write_text(plan, "utf-8-sig")
    cli("compare", "plan.toml", "--seeds", 1, "--seconds", 1, "--workers", 1, cwd=tmp_path)
    lines = (tmp_path / "runs/comparison/CartPole-v1/neat/seed-0/timings.jsonl").read_text().splitlines()
    seconds = [json.loads(line)["cpu"] for line in lines]
    assert sum(seconds[:-1]) < 1.001 and sum(seconds) > 0.999
    assert "CPU seconds" in (tmp_path / "runs/comparison/comparison.html").read_text()


def test_existing_runs_are_told_apart_by_their_settings_and_played_on_the_variants(tmp_path):
    for seed, hidden in ((0, 1), (1, 1), (0, 2)):
        settings = FEW | {"hidden": hidden, "population": 4, "generations": 1}
        out, options = tmp_path / f"runs/<b>{seed}{hidden}", {"max_episode_steps": 3}
        phenogym.train(RACING, "cnn", seed=seed, settings=settings, env_kwargs=options, out=out, report=False)
    shutil.copytree(out, tmp_path / "runs/copy")
    shutil.copytree(out, tmp_path / "runs/<i>unfinished", ignore=shutil.ignore_patterns("result.json"))
    result = phenogym.compare_runs([tmp_path / "runs"], out=tmp_path / "page")
    agents = result.results["envs"]["CarRacing-v0"]["agents"]
    assert {agent: own["runs"] for agent, own in agents.items()} == {"cnn (hidden=1)": 2, "cnn (hidden=2)": 1}
    assert len(agents["cnn (hidden=2)"]["variants"]) == 5 and agents["cnn (hidden=2)"]["mean"]["low"] is None
    assert len(result.failures) == 2 and "&lt;i&gt;unfinished" in result.page.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"steps": None}, "one budget"),
        ({"seconds": 5}, "one budget"),
        ({"agents": ["neet"]}, "Did you mean 'neat'"),
        ({"agents": ["neat", "neat"]}, "listed twice"),
        ({"sweep": {"populaton": [4, 6]}, "envs": [MAZE]}, "Did you mean 'population'"),
        ({"sweep": {"population": [4, 4]}}, "has 4 twice"),
        ({"sweep": {"population": [4, 1]}}, r"neat \(population=1\) on Toy-v0"),
        ({"sweep": {"seed": [1]}}, "sets seed"),
        ({"sweep": {key: list(range(50)) for key in ("population", "stagnation")}}, "2,500 combinations"),
        ({"agents": ["ppo"], "settings": {"population": 5}}, "ppo on Toy-v0: Unknown setting"),
        ({"settings": {"seed": 4}}, "sets seed"),
        ({"envs": ["CartPol-v1"]}, "CartPole-v1"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        phenogym.compare(**{"agents": ["neat"], "envs": ["Toy-v0"], "steps": 10, "out": tmp_path} | arguments)
    assert not list(tmp_path.iterdir())


def test_statistics_match_worked_examples():
    a, b = np.array([1.0, 2, 3, 4, 5, 6, 7, 100]), np.array([2.0, 2, 9])
    assert statistics.interquartile_mean(a) == 4.5
    assert statistics.improvement(a, b) == stats.mannwhitneyu(a, b).statistic / 24 == 14 / 24
    assert statistics.improvement(a, b, b + 200, a) == pytest.approx((14 / 24 + 1) / 2)
    sample = np.random.default_rng(0).normal(size=400)
    value, low, high = statistics.bootstrapped(lambda runs: runs.mean(axis=-1), sample)
    assert (value - low, high - value) == pytest.approx((1.96 * sample.std() / 20,) * 2, rel=0.1)
    assert statistics.trimmed_mean(a)[1:] == pytest.approx(tuple(stats.ttest_1samp(a, 0).confidence_interval()))
    scores = {
        "x": {"a": np.array([10.0]), "b": np.array([20.0])},
        "y": {"a": np.array([3.0, 1]), "b": np.array([-1.0])},
    }
    assert {agent: own.value for agent, own in statistics.overall(scores).items()} == {"a": 0.5, "b": 0.5}


@pytest.mark.parametrize(("seeds", "trimmed"), [(3, 0), (5, 0), (3, 0.25), (5, 0.25), (10, 0.25)])
def test_intervals_of_95_percent_cover_that_often(seeds, trimmed):
    estimates = [statistics.trimmed_mean(runs, trimmed) for runs in np.random.default_rng(0).normal(size=(600, seeds))]
    assert np.mean([low < 0 < high for _, low, high in estimates]) > 0.91


def test_a_sweep_gives_tidy_tables_and_figures_for_a_paper(tmp_path):
    label = "<b>a|b $x$ 100%/../é"
    agents = [{"agent": "neat", "label": label}, {"agent": "mlp", "label": "comparison.html"}]
    envs = [{"env": MAZE, "label": "comparison.csv", "env_kwargs": {"max_episode_steps": 4}}]
    sweep = {"add_node": np.array([0.01, 0.5]), "sensor_noise": (0, 0.1)}
    settings = FEW | {"population": 4}
    result = phenogym.compare(agents, envs, seeds=2, generations=2, sweep=sweep, settings=settings, out=tmp_path)
    runs, curves = (pandas.read_csv(tmp_path / name) for name in ("comparison.csv", "curves.csv"))
    assert runs.groupby(["base_agent", "sensor_noise"]).size().tolist() == [4, 4, 2, 2] and len(curves) == 24
    assert runs.success.tolist() == [0] * 12 and pandas.DataFrame(result.runs).shape == runs.shape
    for run in runs.itertuples():
        champion = phenogym.load_policy(run.folder)
        assert (
            tmp_path in Path(run.folder).resolve().parents and champion.env_kwargs["sensor_noise"] == run.sensor_noise
        )
        assert champion.name == "mlp" or champion.agent.settings.add_node == run.add_node

    assert "<b>a" not in result.page.read_text()
    assert {path.suffix for path in tmp_path.glob("_paper/Sweep*/against-add_node.*")} == {".svg", ".pdf"}
    latex, markdown = (next(tmp_path.glob(f"_paper/comp*/test-scores.{kind}")).read_text() for kind in ("tex", "md"))
    assert r"\textbar{}b \$x\$ 100\%" in latex and r"\<b\>a\|b" in markdown
    for figure in (figure for figure in result.figures().values() if figure.legends):
        figure.draw_without_rendering()
        assert not figure.legends[0].get_window_extent().overlaps(figure.axes[0].get_window_extent())


def test_sweeps_are_read_from_a_command_and_from_a_plan():
    typed = ["search=cma, ars", "hidden=[8,8],[16]", "sigma=[0.1,1e-2]", "novelty=True,false", "env.world.drag=0"]
    assert list(parse_sweeps(typed).values()) == [["cma", "ars"], [[8, 8], [16]], [0.1, 0.01], [True, False], [0]]
    with pytest.raises(InputError, match="population=50,150"):
        parse_sweeps(["population"])
    text = f'steps = 9\nagents = ["mlp"]\nenvs = ["{WALK}"]\n[sweep]\nworld.gravity = [5, 9]'
    arms = Plan.parse(tomllib.loads(text)).study().arms.values()
    assert [arm.env_kwargs["world"]["gravity"] for arm in arms] == [5, 9]
