from types import SimpleNamespace

import numpy as np
import pytest

import phenogym
from phenogym.config.resolving import resolve
from phenogym.config.training import TrainingSettings
from phenogym.evaluation.jobs import Episodes
from phenogym.evaluation.objectives import Scores
from phenogym.genomes.vectors import Vectors
from phenogym.runs.halving import successive_halving
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import Task
from tests.helpers import MAZE


def halved(table, keep, **settings):
    """`table` has each genome's return from each seed."""

    def play(genomes, seeds, training):
        returns = table[np.ix_(genomes.weights[:, 0].astype(int), seeds)]
        return Scores(Episodes(returns, np.ones(returns.shape, int), None, None))

    return successive_halving(
        SimpleNamespace(score=play),
        Vectors(np.arange(len(table), dtype=np.float32)[:, None]),
        range(table.shape[1]),
        TrainingSettings(keep_playing=keep, **settings),
    )


def test_the_worse_half_drops_out_after_each_episode_and_a_hard_seed_harms_nobody():
    table = np.add.outer(np.array([3.0, 7, 0, 5, 1, 6, 2, 4]), [0, -900, 60])
    result = halved(table, 0.5)
    assert result.scores.episodes.lengths.sum(axis=1).tolist() == [1, 3, 1, 2, 1, 3, 1, 2]
    assert result.finishers.tolist() == [1, 5] and result.mean == 3.5
    np.testing.assert_allclose(result.fitness, table.mean(axis=1))


def test_finishers_have_their_true_mean_and_a_failure_stays_one():
    table = np.random.default_rng(0).normal(size=(20, 4))
    table[3, 0], table[table[:, 0].argmax(), 1] = np.nan, np.inf
    result = halved(table, 0.7)
    np.testing.assert_allclose(result.fitness[result.finishers], table[result.finishers].mean(axis=1))
    assert (np.isfinite(result.fitness) == np.isfinite(table).all(axis=1)).all()
    assert result.fitness.argmax() in result.finishers


def test_a_cap_takes_away_the_lead_of_the_fast_but_hides_no_failure():
    table = np.array([[910.0, 905], [990, 890], [np.inf, 950]])
    assert halved(table, 1, return_cap=900).fitness.tolist() == [900, 895, -np.inf]


@pytest.mark.parametrize("agent", ["neat", "mlp"])
def test_a_run_saves_steps_and_is_the_same_for_any_workers(tmp_path, agent):
    def run(name, workers, keep):
        settings = {"episodes": 3, "keep_playing": keep, "validation_episodes": 1, "test_episodes": 1}
        return phenogym.train(
            MAZE, agent, generations=2, population=16, workers=workers, settings=settings, out=tmp_path / name,
            env_kwargs={"heading_jitter": 30, "max_episode_steps": 20}, report=False,
        ).history  # fmt: skip

    alone = run("alone", 1, 0.5)
    assert run("shared", 2, 0.5) == alone
    assert run("all", 1, 1)[0]["steps"] - alone[0]["steps"] == (8 + 12) * 20


def test_searches_that_want_poor_genomes_too_refuse_it(tmp_path):
    with pytest.raises(phenogym.InputError, match="novelty wants others too"):
        phenogym.train(MAZE, "neat", settings={"novelty": True, "keep_playing": 0.5}, out=tmp_path / "run")


@pytest.mark.parametrize(("search", "keep"), [({}, 0.7), ({"objectives": ["size"]}, 1)])
def test_a_presets_share_gives_way_to_such_a_search(search, keep):
    problem = Problem.of_task(Task.resolve("phenogym/SoftBotRun-v0", {}))
    assert resolve(problem, "codesign", [search]).training.keep_playing == keep
