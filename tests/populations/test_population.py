import copy
import pickle

import numpy as np
import pytest

import phenogym
from phenogym import InputError, Population, evaluate_population
from phenogym.genomes.base import genome_bytes
from tests.agents.test_contract import LEARNERS, NEED_GRIDS, NEED_IMAGES, toy_for
from tests.helpers import ACTING, MAZE, genomes_of, plain_loop, small

EVOLVED = [agent for agent in ACTING if agent not in LEARNERS]
SEARCHES = {"usual": {}, "novelty": {"novelty": True}, "elites": {"map_elites": True}, "pareto": {"objectives": "size"}}


def new(agent="neat", **settings):
    settings |= {"weight_mutation_rate": 1.0} if agent == "direct" else {}  # here it has but one gene
    return Population(agent, "Toy-v0", env_kwargs=toy_for(agent), settings=small(agent) | settings)


def genomes(population):
    return [genome_bytes(member.genome) for member in population.ask()]


def step(population, generation):
    rng, count = np.random.default_rng(generation), len(population.ask())
    if generation == 3:
        population.breed([1, 5])
    else:
        population.tell(rng.random(count), rng.normal(size=(count, 3)))


def test_a_loop_of_ones_own_goes_as_train_does(tmp_path):
    population, best = Population("neat-recurrent", env=MAZE, size=20, seed=3), []
    for _ in range(4):
        members = population.ask()
        assert members is population.ask() and len(members) == 20
        results = evaluate_population(members, MAZE)
        population.tell(result.fitness for result in results)
        best.append(max(result.fitness for result in results))
    run = phenogym.train(MAZE, "neat-recurrent", population=20, seed=3, generations=4, out=tmp_path, report=False)
    assert best == [line["best"] for line in run.history] and genomes(population) == genomes(run.population)
    assert plain_loop(members[7], MAZE, [0])[0] == results[7].returns.tolist()
    assert phenogym.evaluate(population.best, MAZE, 1).mean == population.best_fitness == max(best)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("agent", EVOLVED)
def test_every_search_works_with_every_encoding_and_goes_on_exactly_from_a_file(tmp_path, agent, search):
    whole, parts = (new(agent, **SEARCHES[search]) for _ in range(2))
    for generation in range(6):
        before = genomes(whole)
        for population in (whole, parts):
            step(population, generation)
        parts.save(tmp_path / "population.npz")
        parts = Population.load(tmp_path / "population.npz")
        assert before != genomes(whole) == genomes(parts) and len(before) == 12
    assert parts.generation == 6 and parts.best_fitness == whole.best_fitness
    assert (bool(parts.elites), bool(parts.front)) == (search == "elites", search == "pareto")


@pytest.mark.parametrize("settings", SEARCHES.values(), ids=SEARCHES)
@pytest.mark.parametrize("agent", ["neat", "hyperneat", "ft-neat", "mlp"])
def test_children_are_of_the_chosen_and_of_no_others(agent, settings):
    population = new(agent, **settings)
    parents = np.array([member.genes for member in population.ask()])
    population.breed([3, 7], strength=0)
    children = np.array([member.genes for member in population.ask()])
    from_each = children[:, None] == parents[[3, 7]]
    assert from_each.any(axis=1).all() and (from_each.mean(axis=(0, 2)) > 0.2).all()
    population.breed(population.ask()[:1])
    assert len({member.genes.tobytes() for member in population.ask()}) > 6


def test_a_strategy_goes_on_from_what_was_bred():
    population = new("mlp", sigma=0.01)
    population.ask()
    population.breed([4], strength=100)
    best = population.ask()[9].genes
    population.tell(np.arange(12) == 9)
    assert np.abs([member.genes - best for member in population.ask()]).max() < 0.06


@pytest.mark.parametrize("agent", ["neat", "mlp"])
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.tell([1] * 5), r"shape \(5,\).*12 members"),
        (lambda p: p.tell(1.0), "each of the 12"),
        (lambda p: p.tell([None] * 12), "one number"),
        (lambda p: p.tell([[1, 2]] * 11 + [[1]]), "one row of objectives"),
        (lambda p: p.tell(np.ones((12, 2, 2))), "shape"),
        (lambda p: p.tell(np.ones((12, 50))), "limit is 10"),
        (lambda p: p.tell([1] * 12, behaviours=[[0]] * 3), "Bad behaviours"),
        (lambda p: p.tell([1] * 12, improved=[3] * 12), "changed copy"),
        (lambda p: p.breed([]), "one or more"),
        (lambda p: p.breed([12]), "from 0 to 11"),
        (lambda p: p.breed([0.5]), "from 0 to 11"),
        (lambda p: p.breed([0], strength=-1), "strength"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(agent, call, message):
    population, twin = new(agent), new(agent)
    with pytest.raises(InputError, match=message):
        call(population)
    for one in (population, twin):
        step(one, 0)
    assert genomes(population) == genomes(twin)


def test_a_generation_is_told_once_also_across_a_file(tmp_path):
    population = new()
    step(population, 0)
    population.save(tmp_path / "a.npz")
    for one in (population, Population.load(tmp_path / "a.npz")):
        for call in (lambda p: p.tell([1] * 12), lambda p: p.breed([0])):
            with pytest.raises(InputError, match=r"already been told.*Call ask"):
                call(one)


def test_the_number_of_objectives_stays_and_suits_the_search():
    population = new()
    population.tell(np.ones((12, 2)))
    with pytest.raises(InputError, match="had 2 before"):
        population.tell(np.ones(len(population.ask())))
    for setting in ("novelty", "map_elites"):
        with pytest.raises(InputError, match=f"{setting}=false"):
            new(**{setting: True}).tell(np.ones((12, 2)), np.ones((12, 2)))
    with pytest.raises(InputError, match="Choose one"):
        new(novelty=True, objectives=["size"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give inputs and outputs"),
        ({"inputs": 2}, "give inputs and outputs"),
        ({"env": MAZE, "inputs": 2, "outputs": 1}, "either env, or both"),
        ({"env": MAZE, "agent": "ppo"}, "no population"),
        ({"env": MAZE, "settings": {"ad_node": 1}}, "add_node"),
        ({"env": MAZE, "seed": -1}, "seed"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Population(**arguments)


def test_a_member_travels_alone_and_editing_it_leaves_the_population_as_it_was():
    population = Population("mlp", inputs=50, outputs=5, size=200)
    member, other = population.ask()[3:5]
    assert len(pickle.dumps(member)) < 20_000 and (copy.deepcopy(other)(np.ones(50)) == other(np.ones(50))).all()
    member.genome.weights[:] = 0
    assert (member(np.ones(50)) == 0.5).all() and genomes_of(population).weights[3].any()


@pytest.mark.parametrize("agent", [agent for agent in EVOLVED if agent not in (*NEED_IMAGES, *NEED_GRIDS)][::4])
def test_map_elites_trains_on_behaviours_of_any_range_and_is_reported(tmp_path, agent):
    options, settings = {"max_episode_steps": 40}, small(agent) | {"map_elites": True, "elite_cells": 3}
    run = phenogym.train(MAZE, agent, generations=3, env_kwargs=options, settings=settings, out=tmp_path)
    results = evaluate_population([elite.policy for elite in run.elites], MAZE, env_kwargs=options)
    assert [(r.fitness, tuple(r.behaviours[0])) for r in results] == [(e.fitness, e.behaviour) for e in run.elites]
    assert len(results) > 1 and "The archive of MAP-Elites" in (tmp_path / "report.html").read_text()
