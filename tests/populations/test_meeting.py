"""Wherever genomes meet or move, each acts as it did."""

import numpy as np
import pandas
import pytest

import phenogym
from phenogym import InputError

ENV = "Pendulum-v1"
SEEN = np.random.default_rng(0).uniform([-1, -1, -8], [1, 1, 8], (30, 3)).astype(np.float32)
FEW = {"population": 8, "episodes": 1, "validation_episodes": 2, "test_episodes": 2, "scale_observations": True}


def trained(out, agent="neat", seed=0, generations=3, settings=None, **arguments):
    return phenogym.train(
        ENV, agent, seed=seed, generations=generations, settings=FEW | (settings or {}), out=out, report=False,
        env_kwargs={"max_episode_steps": 40}, **arguments,
    )  # fmt: skip


def acts_as_one_of(policy, others):
    return any(np.array_equal(policy(SEEN), other(SEEN)) for other in others)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    made = [trained(tmp_path_factory.mktemp("run"), seed=seed, generations=6) for seed in (0, 1)]
    assert not np.allclose(*(run.champion.scaling.mean for run in made), atol=0.01)
    return made


def test_a_runs_members_and_its_champion_act_as_they_did(runs):
    run = runs[0]
    assert not np.array_equal(run.champion.scaling.mean, run.population.ask()[0].scaling.mean)
    members = phenogym.Population(env=ENV, start_from=run, size=12).ask()
    assert all(acts_as_one_of(policy, members) for policy in (run.champion, *run.population.ask()))


@pytest.mark.parametrize("settings", [{}, {"objectives": ["size"]}])
def test_policies_of_two_runs_act_as_they_did_and_their_run_resumes_exactly(tmp_path, runs, settings):
    champions, first = [run.champion for run in runs], []
    arguments = {"start_from": champions, "settings": settings}
    whole = trained(tmp_path / "whole", callback=lambda progress: first.append(progress.members), **arguments)
    assert all(acts_as_one_of(policy, first[0]) for policy in champions)
    trained(tmp_path / "parts", generations=1, workers=2, **arguments)
    assert phenogym.resume(tmp_path / "parts", generations=3, report=False).history == whole.history


def test_a_saved_population_keeps_each_members_statistics(tmp_path, runs):
    population = phenogym.Population(env=ENV, start_from=[run.champion for run in runs])
    population.ask()
    population.breed([0, 1], strength=0.5)
    population.save(tmp_path / "population.npz")
    members, loaded = population.ask(), phenogym.Population.load(tmp_path / "population.npz").ask()
    assert len({member.scaling.mean.tobytes() for member in loaded}) == 2
    assert all(acts_as_one_of(one, [other]) for one, other in zip(members, loaded, strict=True))
    together = phenogym.evaluate_population(loaded, ENV, 1)
    assert [one.mean for one in together] == [phenogym.evaluate(member, ENV, 1).mean for member in members]


@pytest.mark.parametrize("agent", ["linear", "mlp"])
def test_crossing_converts_the_other_parents_weights(tmp_path, agent):
    one, other = (trained(tmp_path / str(seed), agent, seed).champion for seed in (0, 1))
    children = np.array([one.cross(other, seed).genes for seed in range(20)])
    theirs = children[np.abs(children - one.genes).argmax(axis=0), range(children.shape[1])]
    np.testing.assert_allclose(one.with_genes(theirs)(SEEN), other(SEEN), atol=1e-3)
    assert not np.allclose(one.with_genes(other.genes)(SEEN), other(SEEN), atol=1e-3)


def test_cppns_under_different_statistics_are_not_crossed(tmp_path):
    one, other = (trained(tmp_path / str(seed), "hyperneat", seed, 1).champion for seed in (0, 1))
    with pytest.raises(InputError, match="scal"):
        one.cross(other, 0)


@pytest.mark.parametrize("form", [dict, pandas.Series])
def test_fitness_by_index_is_read_by_its_values(form):
    fitness = {index: -abs(index - 2.0) for index in (3, 0, 2, 1)}
    population = phenogym.Population("neat", inputs=3, outputs=1, size=4)
    members = population.ask()
    with pytest.raises(InputError):
        population.tell({index + 1: value for index, value in fitness.items()})
    population.tell(form(fitness))
    assert population.best_fitness == 0 and acts_as_one_of(population.best, [members[2]])


def test_fitness_with_no_order_is_refused():
    population = phenogym.Population("neat", inputs=3, outputs=1, size=4)
    population.ask()
    for call in (lambda: population.tell({0.5, 1, 2, 3}), lambda: population.breed({1: 2})):
        with pytest.raises(InputError):
            call()
    assert population.generation == 0
