"""Fitness functions through `evolve` against neat-python, and a loop of one's own against `train`."""

import tempfile
from collections.abc import Callable
from functools import partial

import neat
import numpy as np

import phenogym
from benchmarks.generation import new_population
from benchmarks.measure import MAZE, medians_in_turns, row

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float), np.array([[0], [1], [1], [0]], float)
ROWS, COLUMNS, GENERATIONS, ROUNDS = 569, 30, 50, 9


def squared_error(outputs: np.ndarray, targets: np.ndarray) -> float:
    return ((outputs - targets) ** 2).sum()


def numpy_mean(outputs: np.ndarray, targets: np.ndarray) -> float:
    """`np.mean` takes longer than a small network does."""
    return np.mean((outputs - targets) ** 2)


def evolve(inputs: np.ndarray, targets: np.ndarray, loss: Callable, **settings: float) -> phenogym.Run:
    def fitness(net: Callable) -> float:
        return -loss(net(inputs), targets)

    with tempfile.TemporaryDirectory() as out:
        return phenogym.evolve(fitness, inputs.shape[1], 1, settings=settings, out=out, report=False)


def peer(inputs: np.ndarray, targets: np.ndarray, generations: int) -> None:
    """With plain lists and no checkpoints, which is its fastest."""
    cases = list(zip(inputs.tolist(), targets[:, 0].tolist(), strict=True))

    def score(genomes: list, config: neat.Config) -> None:
        for _, genome in genomes:
            activate = neat.nn.FeedForwardNetwork.create(genome, config).activate
            genome.fitness = -sum([(activate(case)[0] - target) ** 2 for case, target in cases])

    new_population(num_inputs=inputs.shape[1], num_outputs=1, feed_forward=True).run(score, generations)


def against_peer(name: str, inputs: np.ndarray, targets: np.ndarray, rounds: int) -> None:
    sides = [partial(evolve, inputs, targets, loss, generations=GENERATIONS) for loss in (squared_error, numpy_mean)]
    sides[0]()
    timed = medians_in_turns([*sides, partial(peer, inputs, targets, GENERATIONS)], rounds)
    *ours, theirs = (seconds / GENERATIONS for seconds in timed)
    for label, own in zip((name, "The same, with `np.mean` in the fitness function"), ours, strict=True):
        row(label, f"{own * 1e3:.2f} ms", f"neat-python: {theirs * 1e3:,.1f} ms", theirs / own)


def own_loop() -> None:
    population = phenogym.Population("neat-recurrent", MAZE)
    for _ in range(GENERATIONS):
        population.tell([result.fitness for result in phenogym.evaluate_population(population.ask(), MAZE)])


def trained() -> None:
    with tempfile.TemporaryDirectory() as out:
        phenogym.train(MAZE, "neat-recurrent", generations=GENERATIONS, early_stop=False, out=out, report=False)


def main() -> None:
    against_peer("A generation of XOR", *XOR, ROUNDS)
    table = np.random.default_rng(0).normal(size=(ROWS, COLUMNS))
    labels = (table[:, :5].sum(axis=1) + table[:, 5] * table[:, 6] > 0)[:, None].astype(float)
    against_peer(f"A generation on a table of {ROWS} × {COLUMNS}", table, labels, 3)
    trained()
    loop, train = medians_in_turns([own_loop, trained], ROUNDS)
    row("Time for `ask` and `tell` on the maze", "", "`train`", loop / train)
