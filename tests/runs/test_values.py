"""Searches whose genome is no network."""

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from scipy.optimize import rosen

import phenogym
from phenogym import InputError


def test_a_plain_vector_reaches_rosenbrocks_minimum(tmp_path):
    run = phenogym.evolve(lambda x: -rosen(x), genome=5, settings={"target": -1e-6}, out=tmp_path)
    assert run.solved and phenogym.load_policy(tmp_path).solution == pytest.approx(np.ones(5), abs=0.01)


def test_a_vector_stays_within_its_bounds(tmp_path):
    space, wanted = (
        Box(np.array([0, 100, -np.inf, 2]), np.array([1e-3, 900, -1, np.inf]), dtype=float),
        [2e-4, 1000, -3, 0],
    )

    def fitness(x):
        assert x in space
        return -np.sum(((x - wanted) / [1e-3, 1e3, 1, 1]) ** 2)

    run = phenogym.evolve(fitness, genome=space, generations=100, out=tmp_path, report=False)
    assert run.champion.solution == pytest.approx([2e-4, 900, -3, 2], rel=0.01)


@pytest.mark.parametrize("space", [MultiBinary(40), MultiDiscrete([2, 7, 30] * 4, start=[0, -3, 5] * 4)], ids=str)
def test_a_row_of_choices_is_found_and_resumes(tmp_path, space):
    space.seed(0)
    wanted = space.sample()

    def matches(row):
        return (row == wanted).mean()

    phenogym.evolve(matches, genome=space, generations=2, settings={"target": 1}, out=tmp_path, report=False)
    run = phenogym.resume(tmp_path, fitness=matches, generations=200, report=False)
    assert run.champion.name == "choices" and np.array_equal(run.champion.solution, wanted)


def test_a_population_of_vectors_and_the_mistakes():
    population = phenogym.Population(genome=2)
    for _ in range(40):
        population.tell([-np.abs(member.solution - [3, -7]).sum() for member in population.ask()])
    assert population.best.solution == pytest.approx([3, -7], abs=0.01)
    with pytest.raises(InputError, match="is a network"):
        _ = phenogym.load_policy("zoo:maze-neat").solution
    for wrong in ({"genome": Discrete(3)}, {"genome": 0}, {"genome": 2, "inputs": 1}):
        with pytest.raises(InputError, match="genome"):
            phenogym.evolve(sum, **wrong)
