"""Fitness functions."""

import json

import numpy as np
import pytest
from gymnasium import spaces

import phenogym
from phenogym import EvaluationError, InputError, Score, evolve, resume
from tests.agents.test_contract import LEARNERS, NEED_IMAGES
from tests.helpers import ACTING, MAZE, cli, small, without_examples

X, Y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0], [1], [1], [0]])
QUIET = {"population": 12, "generations": 3, "report": False}


def xor(net):
    return -np.mean((net(X) - Y) ** 2)


def stored(folder):
    return [(folder / name).read_bytes() for name in ("history.jsonl", "champion.npz", "checkpoint.npz")]


def test_xor_is_solved_reported_and_stored(tmp_path):
    run = evolve(xor, inputs=2, outputs=1, generations=100, settings={"target": -0.01}, out=tmp_path)
    assert run.solved and len(run.history) < 100 and (run.champion(X).round() == Y).all()
    loaded = phenogym.load_run(tmp_path)
    assert (loaded.history, loaded.solved) == (run.history, True)
    assert xor(loaded.champion) == loaded.test.mean == run.history[-1]["champion"]
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("neat on xor", "Test fitness", "Species", "Network"))
    assert page.count("<p>") == 1 and "<p>The test is by the fitness function" in page


@pytest.mark.parametrize(
    "agent", [agent for agent in ACTING if agent not in (*LEARNERS, "direct", "picbreeder", "choices", "codesign")]
)
def test_every_evolved_agent_improves_and_resumes_exactly(tmp_path, agent):
    inputs = spaces.Box(0, 1, (20, 20)) if agent in NEED_IMAGES else spaces.Box(0, 1, (2,))
    table = np.random.default_rng(0).random((6, *inputs.shape))

    def fitness(net):
        return -np.mean((net(table) - np.linspace(0.6, 0.9, 6)[:, None]) ** 2)

    arguments = {"settings": small(agent) | without_examples(agent), "report": False}
    whole = evolve(fitness, inputs, 1, agent, generations=12, out=tmp_path / "a", **arguments)
    assert whole.history[0]["champion"] < whole.test.mean == fitness(whole.champion)
    evolve(fitness, inputs, 1, agent, generations=5, out=tmp_path / "b", **arguments)
    resume(tmp_path / "b", generations=12, fitness=fitness, report=False)
    assert stored(tmp_path / "a") == stored(tmp_path / "b")


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("ppo", "evolved agent"),
        ("direct", "Use cppn"),
        ("picbreeder", "use cppn"),
        ("cnn", "images"),
        ("choices", "Use vector"),
    ],
)
def test_an_agent_that_does_not_fit_says_so(tmp_path, agent, message):
    with pytest.raises(InputError, match=message):
        evolve(xor, 2, 1, agent, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_workers_change_nothing_even_with_an_activation_of_ones_own(tmp_path):
    phenogym.register_activation("softsign", lambda x: x / (1 + abs(x)))
    arguments = QUIET | {"generations": 8, "settings": {"activations": ["softsign", "relu"], "add_node": 0.8}}
    one, two = (evolve(xor, 2, 1, workers=n, out=tmp_path / str(n), **arguments) for n in (1, 2))
    assert stored(one.folder) == stored(two.folder)
    assert "softsign" in {node.function for member in two.population.ask() for node in member.nodes}


def test_only_a_recurrent_network_learns_a_sequence(tmp_path):
    sequences = np.random.default_rng(0).integers(2, size=(8, 10, 1))

    def delayed(net):
        return np.mean(net(sequences)[:, 1:].round() == sequences[:, :-1])

    arguments = {"generations": 60, "settings": {"target": 1}, "report": False}
    runs = [evolve(delayed, 1, 1, agent, out=tmp_path / agent, **arguments) for agent in ("rnn", "mlp")]
    assert runs[0].solved and runs[1].test.mean < 0.7


def test_a_function_with_a_seed_has_training_validation_and_test_seeds(tmp_path):
    settings = {"episodes": 2, "validation_episodes": 4, "test_episodes": 3}
    run = evolve(lambda net, seed: seed, 1, 1, settings=settings, out=tmp_path, **QUIET)
    assert run.test.returns.tolist() == [0, 1, 2] and {line["champion"] for line in run.history} == {1_000_001.5}
    assert len({line["best"] for line in run.history if line["best"] > 2e6}) == 3


def test_offspring_inherit_what_the_function_improves(tmp_path):
    def learn(net):
        learned = net.with_genes(net.genes + 1)
        return Score(learned.genes.mean(), improved=learned)

    frozen = {"weight_mutation": 0, "add_link": 0, "add_node": 0, "crossover": 0}
    run = evolve(learn, 2, 1, settings=frozen, out=tmp_path, **QUIET)
    assert np.diff([line["best"] for line in run.history]) == pytest.approx([1, 1])
    assert run.champion.genes.mean() == pytest.approx(run.history[-1]["champion"])


@pytest.mark.parametrize("settings", [{"novelty": True}, {"map_elites": True, "elite_cells": 2}])
def test_a_function_gives_behaviours_as_a_pair(tmp_path, settings):
    run = evolve(lambda net: (xor(net), net(X)[:, 0]), 2, 1, settings=settings, out=tmp_path / "a", generations=4)
    assert run.history[-1].keys() & {"archive", "elites"}
    assert ("MAP-Elites" if run.elites else "novelty search has been") in (tmp_path / "a/report.html").read_text()
    assert all(elite.behaviour == tuple(elite.policy(X)[:, 0]) for elite in run.elites)
    with pytest.raises(InputError, match=r"\(fitness, behaviour\)"):
        evolve(xor, 2, 1, settings=settings, out=tmp_path / "b")


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("further", [(), (1.0,)])
def test_a_failed_fitness_ranks_last_and_is_counted(tmp_path, failure, further):
    def fitness(net):
        return failure if (value := net([1, 1])[0]) > 0.5 else (value, *further)

    run = evolve(fitness, 2, 1, out=tmp_path, **QUIET)
    assert run.history[0]["failures"] > 0 and 0 <= run.test.mean <= 0.5


@pytest.mark.parametrize(
    ("fitness", "message"),
    [
        (lambda net: 1 / 0, r"(?s)candidate 0:.*ZeroDivisionError"),
        (lambda net: None, "returned None as a fitness"),
        (lambda net: "1.5", "returned '1.5'"),
        (lambda net: net(X) - Y, r"array of \(4, 1\)"),
        (lambda net: np.zeros(569), r"array of \(569,\)"),
        (lambda net: (1.0, [2, 3]), "Return one number"),
        (lambda net: (0.0,) * (1 + int(net([1, 1])[0] > 0.5)), "2 values for one network and 1"),
        (lambda net: net(np.zeros((4, 3))), r"\(rows, 2\).*not \(4, 3\)"),
        (lambda net: net([["a", "b"]]), "rows of numbers"),
    ],
)
def test_a_bad_fitness_is_named_and_the_folder_stays_free(tmp_path, fitness, message):
    with pytest.raises(EvaluationError, match=message):
        evolve(fitness, 2, 1, out=tmp_path, **QUIET)
    assert len(evolve(xor, 2, 1, out=tmp_path, **QUIET).history) == 3


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_an_interruption_loses_no_generation_that_was_waiting_to_be_saved(tmp_path, error):
    def fitness(net):
        calls.append(len(done))
        if len(done) == 4 and calls.count(4) == 5:
            raise error
        return xor(net)

    calls, done = [], []
    arguments = QUIET | {"generations": 7, "settings": {"checkpoint_every": 1e6}}
    with pytest.raises((EvaluationError, KeyboardInterrupt)):
        evolve(fitness, 2, 1, out=tmp_path / "a", callback=done.append, **arguments)
    unfinished = phenogym.load_run(tmp_path / "a")
    assert len(unfinished.history) == unfinished.population.generation == 4 and np.isnan(unfinished.test.mean)
    resume(tmp_path / "a", fitness=fitness, report=False)
    evolve(fitness, 2, 1, out=tmp_path / "b", **arguments)
    assert stored(tmp_path / "a") == stored(tmp_path / "b")


def test_resume_must_be_handed_the_function_and_only_that(tmp_path):
    evolve(xor, 2, 1, out=tmp_path / "run", **QUIET)
    for arguments in ({}, {"fitness": xor, "env": MAZE}):
        with pytest.raises(InputError, match="fitness="):
            resume(tmp_path / "run", **arguments)
    cli("resume", "run", "--fitness", f"{__name__}:xor", "--generations", 4, "--workers", 1, cwd=tmp_path)
    assert json.loads((tmp_path / "run/result.json").read_text())["generations"] == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": 0}, "count from 1"),
        ({"outputs": "one"}, "Gymnasium space"),
        ({"fitness": 3}, "give a function"),
        ({"settings": {"objectives": ["speed"]}}, "returns its own objectives"),
        ({"settings": {"curriculum": [{"score": 1, "env_kwargs": {"a": 1}}]}}, "use start_from"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        evolve(**{"fitness": xor, "inputs": 2, "outputs": 1} | arguments, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_callback_sees_the_generation_and_can_stop_the_run(tmp_path):
    def watch(progress):
        assert [xor(member) for member in progress.members] == progress.fitness.tolist()
        assert xor(progress.champion) == progress.record["champion"] == progress.population.best_fitness
        assert len(phenogym.load_run(progress.folder).history) == progress.population.generation
        with pytest.raises(InputError, match="A run is evolving"):
            progress.population.tell(progress.fitness)
        if progress.record["generation"] == 2:
            progress.stop()
        return True  # as tqdm's update does, which must stop nothing

    assert len(evolve(xor, 2, 1, out=tmp_path / "a", callback=watch, **QUIET).history) == 2
    assert (
        resume(tmp_path / "a", fitness=xor, report=False).history
        == evolve(xor, 2, 1, out=tmp_path / "b", **QUIET).history
    )


def test_after_lamarckian_learning_the_test_score_is_the_champions(tmp_path):
    def learning(net):
        learned = net.with_genes(net.genes / 2)
        return phenogym.Score(xor(learned), improved=learned)

    run = evolve(learning, 2, 1, out=tmp_path, **QUIET)
    assert run.test.mean == xor(run.champion)
