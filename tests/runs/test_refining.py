"""A stage of a curriculum that changes how a run searches, and not its task."""

import numpy as np
import pytest
from gymnasium.spaces import Box

import phenogym
from phenogym import InputError
from phenogym.genomes.vectors import GaussianVariation, Vectors, VectorSpace
from phenogym.search.strategies.search import STRATEGIES, StrategySearch
from phenogym.search.strategies.settings import StrategySettings
from phenogym.tasks.task import Task
from tests.helpers import RACING, config_for, make_agent

SMALL = {
    "population": 8,
    "episodes": 1,
    "validate_every": 1,
    "validation_share": 1,
    "validation_episodes": 2,
    "test_episodes": 2,
    "early_stop": False,
}


def search_in(space, **settings):
    return StrategySearch(StrategySettings(population=16, **settings), GaussianVariation(space, 1, 1), 0)


def test_the_average_of_the_means_is_nearer_a_noisy_optimum_than_the_last_of_them():
    search, rng = search_in(VectorSpace(np.ones(20)), sigma=3, sigma_decay=0.5), np.random.default_rng(0)
    search.refine(Vectors(np.ones((1, 20), np.float32)), 0.2)
    assert np.array_equal(search.centre().weights, np.ones((1, 20)))
    assert search.ask().weights.std() == pytest.approx(0.2, rel=0.2)
    for _ in range(150):
        search.tell(-np.square(search.ask().weights).sum(axis=1) + rng.normal(0, 0.5, 16))
    assert np.linalg.norm(search.centre().weights) < 0.8 * np.linalg.norm(1 + search.state()["mean"]) < 1


@pytest.mark.parametrize("mirror", ["filter", "policy"])
def test_the_finer_space_of_attention_holds_the_coarse_one_and_tells_patches_apart(mirror):
    agent = make_agent("attention", RACING, {}, coarse=True, coarse_units=2, mirror=mirror)
    coarse, fine = (
        space.expand(np.eye(len(space.bounds))) - space.origin
        for space in (agent.search_space(), agent.search_space().finer)
    )
    assert np.linalg.matrix_rank(np.vstack([coarse, fine])) == len(fine) > len(coarse)
    inputs = slice(-51 - 64 * 20, -51)
    by_rank = [np.ptp(basis[:, inputs].reshape(-1, 10, 2), axis=1).max() for basis in (coarse, fine)]
    assert by_rank[0] == 0 < by_rank[1]


@pytest.mark.parametrize("search", STRATEGIES)
def test_a_run_refines_from_its_champion_and_resumes_exactly(tmp_path, search):
    stage = {"generations": 2, "refine": 1e-4, "episodes": 3, "validation_episodes": 5}
    settings = SMALL | {"search": search, "sigma": 1, "curriculum": [stage]}
    champions = []

    def train(name, generations, **more):
        return phenogym.train(
            "Pendulum-v1", "mlp", generations=generations, settings=settings, out=tmp_path / name, report=False, **more
        )

    whole = train("whole", 5, callback=lambda progress: champions.append(progress.champion))
    assert np.allclose(champions[1].genes, whole.champion.genes, atol=0.1)
    assert [record["sigma"] < 0.01 for record in whole.history] == [False, False, True, True, True]
    assert whole.history[4]["steps"] - whole.history[3]["steps"] == (8 * 3 + 5) * 200
    for cut in (2, 3):
        resumed = phenogym.resume(train(f"cut at {cut}", cut).folder, generations=5, report=False)
        assert resumed.history == whole.history
    members = phenogym.Population.load(whole.folder).ask()
    assert len(members) == 8 and np.allclose(members[0].genes, champions[1].genes, atol=0.01)


def test_what_was_learned_since_the_last_challenge_is_what_is_refined(tmp_path):
    def fitness(vector, seed):
        return -np.square(vector - 3).sum() + np.random.default_rng(seed).normal()

    settings = {"validate_every": 99, "sigma": 1, "curriculum": [{"generations": 20, "refine": 0.01}]}
    run = phenogym.evolve(
        fitness, genome=Box(-10, 10, (4,)), generations=22, settings=settings, out=tmp_path, report=False
    )
    assert run.history[0]["champion"] < -5 and run.history[-1]["mean"] > -3


def test_a_stage_lifts_the_patience(tmp_path):
    settings = SMALL | {"patience": 5, "validate_every": 99, "curriculum": [{"generations": 2, "patience": 0}]}
    run = phenogym.train("Pendulum-v1", "mlp", generations=4, settings=settings, out=tmp_path, report=False)
    assert np.diff([record["steps"] for record in run.history])[::2].tolist() == [8 * 5, 8 * 200]


@pytest.mark.parametrize(
    ("agent", "settings", "stage", "message"),
    [
        ("neat", {}, {"refine": 0.1}, "Only an evolution strategy"),
        ("mlp", {}, {"sigma": 0.1}, "Give refine"),
        ("mlp", {"aging": True}, {"refine": 0.1}, "Only an evolution strategy"),
        ("mlp", {"objectives": ["size"]}, {"refine": 0.1}, "Only an evolution strategy"),
        ("mlp", {"objectives": ["size"]}, {"keep_playing": 0.5}, "wants others too"),
    ],
)
def test_a_stage_that_cannot_hold_is_refused_at_once(tmp_path, agent, settings, stage, message):
    with pytest.raises(InputError, match=message):
        phenogym.train(
            "Pendulum-v1", agent, settings=settings | {"curriculum": [{"steps": 10**9} | stage]}, out=tmp_path
        )


def test_a_function_of_several_objectives_is_refused_in_its_first_generation(tmp_path):
    settings = {"curriculum": [{"generations": 10**6, "refine": 0.1}]}
    with pytest.raises(InputError, match="several objectives"):
        phenogym.evolve(tuple, genome=Box(-1, 1, (2,)), generations=1, settings=settings, out=tmp_path)


@pytest.mark.parametrize(
    ("given", "refines"),
    [
        ({}, True),
        ({"steps": None}, False),
        ({"learning_rate": 0.1}, False),
        ({"steps": 9_000_000}, False),
        ({"episodes": 2}, False),
        ({"aging": True}, False),
        ({"aging": False}, True),
        ({"sigma": 0.02}, False),
        ({"target": 700}, False),
        ({"curriculum": []}, False),
        ({"objectives": ["size"]}, False),
    ],
)
def test_the_presets_refinement_gives_way_to_the_users_settings(given, refines):
    training = config_for(Task.resolve(RACING), "attention", {"steps": 10**8} | given).training
    assert bool(training.curriculum) == refines
