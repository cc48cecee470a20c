import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete

import phenogym
from phenogym.plugins import StrategySettings, VectorAgent
from tests.test_variation import Speller


def choices(**settings):
    settings = {"aging": True, "exact_mutations": True} | settings
    return phenogym.Population(genome=MultiDiscrete([9] * 12), size=5, settings=settings)


def rows(population):
    return np.array([member.solution for member in population.ask()])


def test_each_child_is_one_mutation_from_the_best_of_the_living_who_are_the_latest():
    population, rng, born, scores = choices(aging_sample=200), np.random.default_rng(0), [], []
    for generation in range(60):
        children = rows(population)
        assert len(children) == (1 if generation else 5)
        if generation:
            assert (children[0] != born[-5:][np.argmax(scores[-5:])]).sum() == 1
        born += list(children)
        scores += list(rng.random(len(children)) + (generation == 0))  # the first are the best, and die all the same
        population.tell(scores[-len(children) :])


def test_a_tournament_is_won_as_often_as_drawing_with_replacement_says():
    population = choices(aging_sample=2, aging_children=5_000)
    parents = rows(population)
    population.tell([3, np.nan, 1, 4, 2])
    winners = ((rows(population)[:, None] != parents).sum(axis=2) == 1).mean(axis=0)
    np.testing.assert_allclose(winners, np.array([7, 1, 3, 9, 5]) / 25, atol=0.02)


def test_it_searches_a_genome_of_the_users(tmp_path):
    settings = {"aging": True, "population": 6, "episodes": 1, "validation_episodes": 1, "test_episodes": 1}
    run = phenogym.train(
        "MountainCarContinuous-v0",
        Speller,
        generations=4,
        settings=settings,
        env_kwargs={"max_episode_steps": 5},
        out=tmp_path,
    )
    assert [record["evaluations"] for record in run.history] == [6, 7, 8, 9]


def test_it_is_one_search_among_others():
    with pytest.raises(phenogym.InputError, match="novelty and aging are two different"):
        choices(novelty=True)


def test_a_plug_ins_own_setting_of_that_name_is_left_to_it():
    class Old(VectorAgent):
        class Settings(StrategySettings):
            aging: bool = True

        size = 2

        def network(self, genes):
            return lambda _: [0.5]

    population = phenogym.Population(Old, inputs=1, outputs=1, size=6)
    population.tell(range(len(population.ask())))
    assert len(population) == 6
