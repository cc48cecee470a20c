import numpy as np
import pytest

from phenogym import InputError, Population


def new(**settings):
    return Population("mlp", inputs=1, outputs=1, size=20, settings={"map_elites": True} | settings)


@pytest.mark.parametrize("cells", [(7,), (2, 3, 2), (2,) * 9])
def test_the_best_of_each_cell_is_kept_over_any_descriptors(cells):
    population, rng, best = new(elite_cells=cells, elite_ranges=[(-5, 5)] * len(cells)), np.random.default_rng(0), {}
    for _ in range(5):
        fitness, behaviours = rng.normal(size=20), rng.uniform(-6, 6, (20, len(cells)))
        for member, value, behaviour in zip(population.ask(), fitness, behaviours, strict=True):
            cell = tuple(min(max(int((x + 5) / 10 * n), 0), n - 1) for x, n in zip(behaviour, cells, strict=True))
            best[cell] = max(best.get(cell, (-np.inf,)), (value, member.genes.tolist()))
        population.tell(fitness, behaviours)
    assert [(elite.fitness, elite.policy.genes.tolist()) for elite in population.elites] == sorted(best.values())[::-1]


def test_a_grid_with_no_ranges_spans_what_it_first_sees():
    population = new(elite_cells=4)
    population.tell(np.arange(20), np.linspace(100, 140, 20))
    assert sorted(elite.fitness for elite in population.elites) == [4, 9, 14, 19]


@pytest.mark.parametrize("outlier", [100, -100, 1e300])
@pytest.mark.parametrize("when", [0, 3])
def test_an_outlier_costs_no_elite(outlier, when):
    plain, disturbed, rng = new(elite_cells=8), new(elite_cells=8), np.random.default_rng(0)
    for generation in range(5):
        fitness, behaviours = rng.random(20), rng.random((20, 2))
        for population in (plain, disturbed):
            population.ask()
            if generation == when:
                fitness[0], behaviours[0, 0] = (np.nan, 0) if population is plain else (-1, outlier)
            population.tell(fitness, behaviours)
    assert [one.fitness for one in disturbed.elites] == [*(one.fitness for one in plain.elites), -1]
    assert len(plain.elites) > 40


def test_behaviours_must_suit_the_grid():
    for settings in ({"elite_cells": [3, 3]}, {"elite_ranges": [[0, 1]]}):
        with pytest.raises(InputError, match="for 3 descriptors"):
            new(**settings).tell(np.ones(20), np.ones((20, 3)))
    population = new()
    population.tell(np.ones(20), np.ones((20, 3)))
    with pytest.raises(InputError, match="earlier ones had 3"):
        population.tell(np.ones(len(population.ask())), np.ones((20, 2)))
    with pytest.raises(InputError, match="lowest first"):
        new(elite_ranges=[[1, 0]])
