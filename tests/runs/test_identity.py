"""A score is kept only for what it was scored on."""

import random
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.agents.custom import VectorAgent
from phenogym.experiments.comparing.entries import labelled_entries
from phenogym.experiments.declaration import Study
from phenogym.experiments.records import RunRecord
from phenogym.experiments.runner import run_study
from tests.helpers import DECEPTIVE, MAZE

X = np.linspace(-1, 1, 9)[:, None]
FEW = {"population": 8, "validation_episodes": 3, "test_episodes": 3}


def fit_to(y):
    def fitness(net):
        return -np.mean((net(X) - y) ** 2)

    return fitness


def paying(factor):
    return [lambda env: gym.wrappers.TransformReward(env, lambda reward: factor * reward)]


def steering(mirrored):
    return [lambda env: gym.wrappers.TransformAction(env, lambda action: abs(mirrored - action), None)]


def cartpole(out, seed=0, **arguments):
    arguments = {"generations": 2, "settings": FEW, "early_stop": False, "report": False} | arguments
    return phenogym.train("CartPole-v1", "neat", seed=seed, out=out, **arguments)


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(folder, message, call):
    before = files_of(folder)
    with pytest.raises(InputError, match=message):
        call()
    assert files_of(folder) == before


@pytest.mark.parametrize("generations", [None, 6])
@pytest.mark.parametrize("has_record", [True, False])
def test_resume_refuses_a_function_whose_data_have_changed(tmp_path, generations, has_record):
    phenogym.evolve(fit_to(0.5), 1, 1, generations=3, population=8, out=tmp_path, report=False)
    if not has_record:
        (tmp_path / "objective.json").unlink()
    refused(
        tmp_path, "changed.*start_from", lambda: phenogym.resume(tmp_path, generations=generations, fitness=fit_to(2))
    )
    assert len(phenogym.resume(tmp_path, generations=6, fitness=fit_to(0.5), report=False).history) == 6


def test_a_change_that_shows_only_to_a_good_network_is_refused(tmp_path):
    def capped(most):
        return lambda net: min(fit_to(X**2)(net), most)

    best = phenogym.evolve(capped(0), 1, 1, generations=20, population=30, out=tmp_path, report=False).test.mean
    refused(tmp_path, "no longer scores", lambda: phenogym.resume(tmp_path, fitness=capped(1.05 * best)))


@pytest.mark.parametrize("make", [paying, steering])
def test_resume_refuses_a_wrapper_that_does_something_else(tmp_path, make):
    cartpole(tmp_path, wrappers=make(1))
    refused(tmp_path, "another objective", lambda: phenogym.resume(tmp_path, generations=3, wrappers=make(0)))
    assert len(phenogym.resume(tmp_path, generations=3, wrappers=make(1), report=False).history) == 3


def test_on_another_cpu_a_run_goes_on_and_trusts_no_old_score(tmp_path, monkeypatch, caplog):
    offset = 0

    def fitness(net):
        error = fit_to(X**2)(net)
        return error - offset * (error > 1.05 * best)

    best = -np.inf
    best = phenogym.evolve(fitness, 1, 1, generations=20, population=30, out=tmp_path, report=False).test.mean
    offset = 0.01
    monkeypatch.setattr("phenogym.evaluation.objectives.this_machine", lambda: {"cpu": "another"})
    run = phenogym.resume(tmp_path, fitness=fitness, report=False)
    assert "scored afresh" in caplog.text and run.test.mean == fitness(run.champion) == pytest.approx(best - offset)


def test_a_run_does_not_depend_on_the_file_that_it_started_from(tmp_path):
    cartpole(tmp_path / "a").champion.save(start := tmp_path / "start.npz")
    whole = cartpole(tmp_path / "whole", start_from=start, generations=3)
    cartpole(tmp_path / "parts", start_from=start)
    cartpole(tmp_path / "b", 1).champion.save(start)
    assert phenogym.resume(tmp_path / "parts", generations=3, report=False).history == whole.history


def test_compare_refuses_a_folder_of_other_code_or_another_start(tmp_path):
    def compare(mirrored):
        envs, settings = [{"env": "CartPole-v1", "wrappers": steering(mirrored)}], FEW | {"start_from": str(start)}
        return phenogym.compare(["neat"], envs, seeds=1, generations=1, settings=settings, out=tmp_path / "out")

    cartpole(tmp_path / "a").champion.save(start := tmp_path / "start.npz")
    assert compare(0).runs == compare(0).runs
    refused(tmp_path / "out", "another objective.*--out", lambda: compare(1))
    cartpole(tmp_path / "b", 1).champion.save(start)
    refused(tmp_path / "out", "other genomes", lambda: compare(0))


def labels(*runs):
    paths = [run.folder for run in runs]
    entries = labelled_entries([RunRecord.read(path) for path in paths])
    return [(entry.env, entry.agent) for entry in entries]


def test_runs_of_different_objectives_are_never_pooled(tmp_path):
    wrappers = [(), (), paying(100), paying(100), paying(2)]
    runs = [cartpole(tmp_path / str(seed), seed, wrappers=own) for seed, own in enumerate(wrappers)]
    result = phenogym.compare_runs([run.folder for run in runs], out=tmp_path / "out")
    assert [own["agents"]["neat"]["runs"] for own in result.results["envs"].values()] == [2, 2, 1]
    assert "TransformReward" in result.runs[2]["env"] and result.runs[0]["env"] == "CartPole-v1"
    for run in runs:  # code that was never tried cannot be vouched for
        (run.folder / "objective.json").unlink()
    assert len(set(labels(*runs))) == 4


def test_functions_of_one_name_are_told_apart(tmp_path):
    arguments = {"generations": 1, "population": 4, "report": False}
    runs = [
        phenogym.evolve(fit_to(y), 1, 1, seed=n, out=tmp_path / str(n), **arguments) for n, y in enumerate((0, 0, 1))
    ]
    same, again, other = labels(*runs)
    assert same == again != other


def test_starts_are_told_apart_by_their_genomes(tmp_path):
    first, second = (cartpole(tmp_path / f"source-{seed}", seed).champion for seed in (0, 1))
    runs = []
    for seed, policy in enumerate((first, second)):
        policy.save(tmp_path / "start.npz")
        runs.append(cartpole(tmp_path / str(seed), seed, start_from=tmp_path / "start.npz"))
    from_file, overwritten, from_object = labels(*runs, cartpole(tmp_path / "2", 2, start_from=first))
    assert from_file == from_object != overwritten


def test_a_curriculum_that_ends_early_is_tested_on_its_last_stage(tmp_path):
    settings = {"population": 8, "curriculum": [{"generations": 50, "env_kwargs": {"layout": "hard"}}]}
    run = phenogym.train(
        DECEPTIVE, "neat", generations=2, env_kwargs={"layout": "medium"}, settings=settings, out=tmp_path, report=False
    )
    scores = [
        phenogym.evaluate(run.champion, DECEPTIVE, 1, env_kwargs={"layout": own}).mean for own in ("hard", "medium")
    ]
    assert run.test.mean == scores[0] != scores[1] and not run.solved
    assert phenogym.load_policy(tmp_path).env_kwargs == run.champion.env_kwargs != {"layout": "medium"}


def test_training_has_its_own_options_over_those_of_the_run(tmp_path):
    def first(name, layout, **settings):
        arguments = {"env_kwargs": {"layout": layout}, "settings": settings, "out": tmp_path / name, "report": False}
        return phenogym.train(DECEPTIVE, "neat", generations=1, population=8, **arguments)

    mixed = first("mixed", "hard", training_env_kwargs={"layout": "medium"})
    assert (
        mixed.history[0]["mean"]
        == first("medium", "medium").history[0]["mean"]
        != first("hard", "hard").history[0]["mean"]
    )
    assert mixed.test.mean == phenogym.evaluate(mixed.champion, DECEPTIVE, 1, env_kwargs={"layout": "hard"}).mean


@pytest.mark.parametrize(
    "draw", [random.random, np.random.random, np.random.default_rng(0).random], ids=["random", "numpy", "its own"]
)
def test_a_noisy_function_with_no_seed_is_scored_as_noisy(tmp_path, caplog, draw):
    settings = {"target": 0.9, "test_episodes": 200}
    run = phenogym.evolve(
        lambda net: draw(), 1, 1, generations=3, population=50, settings=settings, out=tmp_path, report=False
    )
    assert not run.solved and run.test.mean == pytest.approx(0.5, abs=0.08) and "noisy" in caplog.text


def test_noise_that_shows_only_to_good_networks_is_noticed(tmp_path):
    rng = np.random.default_rng(0)

    def fitness(net):
        error = fit_to(X**2)(net)
        return error + rng.random() * (error > -0.14)

    run = phenogym.evolve(
        fitness, 1, 1, generations=30, population=30, settings={"target": 0.7}, out=tmp_path, report=False
    )
    assert not run.solved and len(run.test.returns) > 1 and 0.2 < run.test.mean < 0.6


@pytest.mark.parametrize("wrapper", [gym.wrappers.NormalizeObservation, gym.wrappers.NormalizeReward])
def test_running_statistics_are_refused_at_every_door(tmp_path, wrapper):
    for call in (
        lambda: cartpole(tmp_path / "run", wrappers=[wrapper]),
        lambda: phenogym.evaluate(lambda _: 0, lambda: wrapper(gym.make("CartPole-v1")), 2),
        lambda: phenogym.compare(
            ["neat"], [{"env": "CartPole-v1", "wrappers": [wrapper]}], steps=9, out=tmp_path / "c"
        ),
    ):
        refused(tmp_path, wrapper.__name__, call)


def test_dropping_genomes_is_refused_for_a_function_of_two_objectives(tmp_path):
    settings = {"keep_playing": 0.5, "episodes": 4}
    with pytest.raises(InputError, match="keep_playing"):
        phenogym.evolve(lambda net, seed: (net(X).mean(), -seed), 1, 1, settings=settings, out=tmp_path)
    assert not (tmp_path / "config.toml").exists()


def test_a_damaged_record_of_the_objective_is_named(tmp_path):
    phenogym.train(MAZE, "neat", generations=1, population=4, out=tmp_path, report=False)
    (tmp_path / "objective.json").write_text("{")
    refused(tmp_path, "objective.json is damaged", lambda: phenogym.resume(tmp_path, generations=2))


def unseeded(factor, mirrored=0):
    rng = np.random.default_rng(factor)
    return [
        lambda env: gym.wrappers.TransformReward(env, lambda reward: factor * reward + rng.random() / 9),
        *steering(mirrored),
    ]


def test_code_that_no_seed_fixes_is_told_by_how_its_champion_does(tmp_path):
    arguments = {"settings": FEW | {"test_episodes": 20}, "env_kwargs": {"max_episode_steps": 40}}
    runs = [
        cartpole(tmp_path / str(seed), seed, wrappers=unseeded(factor), **arguments)
        for seed, factor in enumerate((1, 100))
    ]
    assert len(set(labels(*runs))) == 2
    for changed in (unseeded(100), unseeded(1, mirrored=1)):
        refused(
            runs[0].folder,
            "no longer scores",
            lambda changed=changed: phenogym.resume(runs[0].folder, wrappers=changed),
        )
    assert len(phenogym.resume(runs[0].folder, generations=3, wrappers=unseeded(1), report=False).history) == 3


@pytest.mark.parametrize("seed", range(12))
def test_an_unchanged_game_of_chance_resumes(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def game(net):
        return float(rng.random() < 0.9 + 0.1 * fit_to(X**2)(net))

    phenogym.evolve(game, 1, 1, generations=2, population=8, out=tmp_path, report=False)
    assert len(phenogym.resume(tmp_path, generations=3, fitness=game, report=False).history) == 3


def test_a_comparison_that_has_no_record_of_its_code_is_refused_before_any_seed_is_added(tmp_path):
    def compare(mirrored, seeds):
        envs = [{"env": "CartPole-v1", "wrappers": steering(mirrored)}]
        return phenogym.compare(["neat"], envs, seeds=seeds, generations=1, settings=FEW, out=tmp_path)

    [run] = compare(0, 1).runs
    Path(run["folder"], "objective.json").unlink()
    refused(tmp_path, "no longer scores.*--out", lambda: compare(1, 2))


def test_a_plug_in_that_has_changed_is_left_out(tmp_path):
    def agent(output):
        return type("Mine", (VectorAgent,), {"size": 1, "network": lambda *_: lambda inputs: [output]})

    for seed, output in enumerate((0.25, 0.5)):
        phenogym.train(
            "Toy-v0", agent(output), seed=seed, generations=1, settings=FEW, out=tmp_path / f"runs/{seed}", report=False
        )
    result = phenogym.compare_runs(tmp_path / "runs", out=tmp_path / "out")
    assert [row["test_return"] for row in result.runs] == [1.5] and "mine has changed" in result.failures[0]


def test_experiments_measure_a_curriculum_on_its_last_stage_alone(tmp_path):
    staged = FEW | {"curriculum": [{"generations": 1, "env_kwargs": {"max_episode_steps": 2}}]}
    start = phenogym.Population("neat", "Toy-v0").ask()[0]
    agents = [
        {"agent": "neat", "settings": FEW | {"start_from": start}},
        {"agent": "neat", "label": "staged", "settings": staged},
    ]
    result = phenogym.compare(agents, ["Toy-v0"], seeds=1, generations=2, out=tmp_path / "compared")
    assert list(result.results["envs"]) == ["Toy-v0", "Toy-v0 (max_episode_steps=2)"]
    table = {"title": "", "env": "Toy-v0", "arms": {"a": agents[1] | {"env_kwargs": {"reward": "constant"}}}}
    del table["arms"]["a"]["label"]
    table |= {"budgets": {"one": {"seeds": 1, "settings": {"generations": 2}}}, "probes": {"same": {"kept": True}}}
    [row] = run_study(Study.parse(table), "one", tmp_path / "study", 1)
    assert (row["return"], row["same"]) == (2, 1)
