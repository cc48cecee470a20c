from graphlib import TopologicalSorter

import numpy as np
import pytest

from phenogym import Population
from phenogym.agents import agent_type
from phenogym.agents.neat.settings import NeatSettings
from phenogym.genomes.graphs.graphs import Graphs, GraphShape
from phenogym.genomes.graphs.variation import GraphVariation
from phenogym.genomes.variation import Parents
from phenogym.search.selection import offspring_quotas
from phenogym.search.species import SpeciatedSearch
from phenogym.tasks.task import Task
from tests.helpers import DESIGN, PICTURE, TASKS, config_for, drift, quick
from tests.references.xor import evaluations_to_solve

SHAPE = GraphShape(3, 2)
STILL = {"weight_mutation": 0, "add_link": 0, "add_node": 0, "toggle_link": 0}


def new_search(shape=SHAPE, seed=0, **values):
    settings = NeatSettings(**values)
    return SpeciatedSearch(settings, GraphVariation(settings, shape), seed)


def each(graphs):
    return (graphs.take([index]) for index in range(len(graphs)))


def children_of(parents, first, second, count, **values):
    variation = GraphVariation(NeatSettings(**STILL | values), SHAPE)
    pairs = Parents(np.full(count, first), np.full(count, second), np.zeros(count, bool))
    return variation.breed(parents, pairs, np.random.default_rng(0))


def genome(*links):
    """From (innovation, enabled, weight)."""
    return Graphs.single([(4, 0), (5, 0)], [(n, n // 2, 4 + n % 2, enabled, weight) for n, enabled, weight in links])


@pytest.mark.parametrize("recurrent", [False, True])
def test_genomes_stay_sound_and_markings_unique_across_restores(recurrent):
    shape, values = (
        GraphShape(3, 2, recurrent),
        {"population": 40, "add_node": 0.4, "add_link": 0.9, "toggle_link": 0.3},
    )
    search, meaning, cycles, dead_species, last_species = new_search(shape, **values), {}, 0, set(), set()
    rng = np.random.default_rng(0)
    for _ in range(40):
        species = set(search.tell(rng.random(40))["species"])
        assert not species & dead_species
        dead_species, last_species = dead_species | (last_species - species), species
        state, search = search.state(), new_search(shape, **values)
        search.restore(state)  # which also checks every genome's order and references
        for one in each(search.ask()):
            pairs = one.links[["source", "target"]].tolist()
            assert len(set(pairs)) == len(pairs)
            order = TopologicalSorter()
            for innovation, pair in zip(one.links["innovation"].tolist(), pairs, strict=True):
                assert meaning.setdefault(innovation, pair) == pair
                order.add(*pair)
            try:
                order.prepare()
            except ValueError:
                cycles += 1
    assert bool(cycles) == recurrent
    assert len(meaning) > 500 and dead_species


def test_a_split_keeps_the_weight_and_gets_the_same_numbers_within_a_generation():
    children = children_of(genome((2, 1, -2.5)), 0, 0, 5, add_node=1)
    for child in each(children):
        assert child.nodes["id"].tolist() == [4, 5, 6]
        assert child.links.tolist() == [(2, 1, 4, 0, -2.5), (8, 1, 6, 1, 1.0), (9, 6, 4, 1, -2.5)]


def test_crossover_mixes_matching_genes_and_takes_the_rest_from_the_fitter():
    parents = Graphs.join([genome((0, 1, 1), (2, 1, 1), (3, 1, 1), (7, 1, 1)), genome((0, 1, 2), (1, 1, 2), (3, 0, 2))])
    links = children_of(parents, 0, 1, 2_000).links.reshape(2_000, 4)
    assert (links["innovation"] == [0, 2, 3, 7]).all()
    np.testing.assert_allclose(links["weight"].mean(axis=0), [1.5, 1, 1.5, 1], atol=0.04)
    np.testing.assert_allclose(links["enabled"].mean(axis=0), [1, 1, 0.25, 1], atol=0.04)


def test_weight_mutation_follows_its_rates():
    values = {
        "weight_mutation": 0.8,
        "weight_mutation_rate": 0.5,
        "weight_power": 0.1,
        "weight_redraw": 0.1,
        "weight_limit": 7.1,
    }
    weights = children_of(genome((0, 1, 7)), 0, 0, 10_000, **values).links["weight"]
    assert (weights != 7).mean() == pytest.approx(0.4, abs=0.02)
    assert (weights < 5).mean() == pytest.approx(0.04, abs=0.01)
    assert weights.max() == np.float32(7.1)


def test_distance_matches_the_formula():
    search = new_search(population=30, add_node=0.5, excess_coefficient=2, disjoint_coefficient=3, weight_coefficient=5)
    graphs = drift(search, 10)
    genes = [dict(one.links[["innovation", "weight"]].tolist()) for one in each(graphs)]
    expected = []
    for own in genes:
        lone = own.keys() ^ genes[0].keys()
        excess = sum(n > min(max(own), max(genes[0])) for n in lone)
        gap = np.mean([abs(own[n] - genes[0][n]) for n in own.keys() & genes[0].keys()])
        expected.append(2 * excess + 3 * (len(lone) - excess) + 5 * gap)
    measured = search.variation.inner.distances(graphs, np.arange(len(graphs)), graphs, 0)
    np.testing.assert_allclose(measured, expected, rtol=1e-5)
    rows = search.variation.inner.speciate(graphs, graphs.take([0]), np.median(expected) + 1e-3)
    assert ((rows == 0) == (expected < np.median(expected) + 1e-3)).all() and rows.max() > 0


@pytest.mark.parametrize("population", [2, 3, 51])
@pytest.mark.parametrize(
    "values", [{}, {"target_species": 0, "species_threshold": 1e-9}], ids=["adaptive", "all-alone"]
)
@pytest.mark.parametrize("scale", [0, 1, -1e308, np.nan, np.inf])
def test_population_size_is_exact(population, values, scale):
    search, rng = new_search(population=population, stagnation=2, **values), np.random.default_rng(0)
    for _ in range(12):
        assert sum(search.tell(scale * rng.random(population))["species"].values()) == len(search.ask()) == population


def test_fitness_is_shared_within_a_species():
    fitness, species = np.array([3.0] * 90 + [9.0] * 10 + [0.0]), np.array([0] * 90 + [1] * 10 + [2])
    assert offspring_quotas(fitness, species, np.ones(3, bool)).tolist() == [25, 76, 0]
    assert offspring_quotas(fitness - 50, species, np.array([False, True, True])).tolist() == [0, 101, 0]


def test_a_stagnant_species_dies_unless_it_is_the_best():
    search = new_search(population=40, stagnation=5, target_species=0, species_threshold=0.45, crossover=0, **STILL)
    alive = [set(search.tell(np.ones(40))["species"]) for _ in range(7)]
    assert len(alive[0] & alive[5]) > 1 and alive[0] & alive[6] == {"0"}


def test_the_best_genome_survives_unchanged_and_nan_never_breeds():
    search, rng = new_search(population=30), np.random.default_rng(0)
    for _ in range(15):
        before, fitness = search.ask(), rng.normal(size=30)
        fitness[rng.choice(30, 5)] = np.nan
        search.tell(fitness)
        assert before.take([np.nanargmax(fitness)]).links.tobytes() in {
            one.links.tobytes() for one in each(search.ask())
        }
        assert np.isnan(fitness[search.parents]).mean() < 0.1


@pytest.mark.parametrize(("target", "threshold"), [(5, 100.0), (15, 0.01)])
def test_species_settle_near_the_target(target, threshold):
    search, rng = new_search(target_species=target, species_threshold=threshold), np.random.default_rng(0)
    counts = [len(search.tell(rng.random(150))["species"]) for _ in range(120)]
    assert np.mean(counts[60:]) == pytest.approx(target, rel=0.2)


@pytest.mark.parametrize("env_id", TASKS)
def test_species_settle_under_each_tasks_preset(env_id):
    """On random fitness, which leaves the preset's mutation rates and the task's sizes."""
    task, rng = Task.resolve(env_id, quick(env_id)), np.random.default_rng(0)
    name = "cppn" if env_id in (DESIGN, PICTURE) else "neat"
    settings = config_for(task, name, {"population": 50}).settings
    search = agent_type(name)(settings, task.interface).search(0)
    counts = [len(search.tell(rng.random(50))["species"]) for _ in range(80)]
    assert np.mean(counts[50:]) == pytest.approx(settings.target_species, rel=0.3)


def test_many_inputs_start_sparsely():
    graphs = new_search(GraphShape(30_000, 3), population=4).ask()
    assert np.diff(Graphs.from_arrays(graphs.arrays(), GraphShape(30_000, 3)).link_starts).tolist() == [1_000] * 4


def test_xor_is_solved():
    assert all(evaluations_to_solve(seed) for seed in range(10))


@pytest.mark.parametrize("arguments", [{"agent": "cppn", "env": PICTURE}, {"inputs": 2, "outputs": 1}])
def test_species_settle_within_a_few_generations(arguments):
    population, rng = Population(**arguments), np.random.default_rng(0)
    counts = [len(population.tell(rng.random(len(population.ask())))["species"]) for _ in range(30)]
    assert max(counts) <= 15 and min(counts[4:]) >= 5


def test_deletion_shrinks_genomes_and_leaves_them_sound():
    grown = drift(new_search(population=40, add_node=0.6, add_link=0.9), 15)
    variation, rng = (
        new_search(delete_node=1, delete_link=1, add_node=0, add_link=0).variation.inner,
        np.random.default_rng(0),
    )
    everyone, graphs = np.arange(40), variation.adopt(grown)
    for _ in range(60):
        parents, graphs = graphs, variation.breed(graphs, Parents(everyone, everyone, everyone < 0), rng)
        variation.load(graphs.arrays())  # which checks them
        for old, new in zip(each(parents), each(graphs), strict=True):
            gone = set(old.nodes["id"]) - set(new.nodes["id"])
            kept = [link for link in old.links if not gone & {link["source"], link["target"]}]
            assert len(new.nodes) == max(len(old.nodes) - 1, variation.shape.outputs)
            assert len(new.links) == max(len(kept) - 1, 0) and set(new.links["innovation"]) <= set(
                old.links["innovation"]
            )
    assert not len(graphs.links)


def test_offspring_take_steps_of_many_sizes():
    settings = {"weight_mutation": 1, "weight_redraw": 0, "weight_power_range": 1000, "add_node": 0, "add_link": 0}
    search, only = new_search(**settings), np.zeros(400, np.int64)
    parent = search.ask().take([0])
    children = search.variation.inner.breed(parent, Parents(only, only, only < 0), np.random.default_rng(0))
    steps = [np.sqrt(np.mean((one.genes() - parent.genes()) ** 2)) for one in each(children)]
    assert np.log10(np.quantile(steps, [0.25, 0.5, 0.75])) == pytest.approx([-2.25, -1.5, -0.75], abs=0.25)
