"""Whole generations of 150 recurrent networks on the hard maze, against neat-python on gymnasium-hardmaze."""

import configparser
import statistics
import tempfile
import time
from functools import cache
from pathlib import Path

import gymnasium as gym
import neat
import numpy as np

import phenogym
from benchmarks.maze import PEER
from benchmarks.measure import MAZE, row, timed
from phenogym.runs.folder import RunFolder

GENERATIONS = 10


def new_population(seed: int = 0, size: int = 150, **genome_keys: object) -> neat.Population:
    kinds = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
    keys = configparser.ConfigParser()
    keys.read(Path(__file__).with_name("neat-python.ini"))
    keys.read_dict({"NEAT": {"pop_size": size}, "DefaultGenome": genome_keys})
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "neat.ini").open("w") as file:
            keys.write(file)
        return neat.Population(neat.Config(*kinds, file.name), seed=seed)


@cache
def peer_env() -> gym.Env:
    return gym.make(PEER, max_episode_steps=455)


def fitness_of(genome: neat.DefaultGenome, config: neat.Config) -> float:
    env, network = peer_env(), neat.nn.RecurrentNetwork.create(genome, config)
    (observation, _), fitness, done = env.reset(), 0.0, False
    while not done:
        action = np.array(network.activate(observation.tolist()), np.float32)
        observation, reward, terminated, truncated, _ = env.step(action)
        fitness, done = fitness + float(reward), terminated or truncated
    return fitness


def peer_on_two_workers() -> float:
    population, evaluator = new_population(), neat.ParallelEvaluator(2, fitness_of)
    return statistics.median(timed(lambda: population.run(evaluator.evaluate, 1)) for _ in range(GENERATIONS))


def peer() -> tuple[float, float]:
    """The median seconds of a generation, and of its breeding."""
    population, evaluating = new_population(), []

    def evaluate(genomes: list, config: neat.Config) -> None:
        started = time.perf_counter()
        for _, genome in genomes:
            genome.fitness = fitness_of(genome, config)
        evaluating.append(time.perf_counter() - started)

    totals = [timed(lambda: population.run(evaluate, 1)) for _ in range(GENERATIONS)]
    return statistics.median(totals), float(np.median(np.subtract(totals, evaluating)))


def ours(workers: int = 1) -> tuple[float, float]:
    """The same through `train`, so with the logs and the checkpoint written each generation."""
    ends = [time.perf_counter()]
    with tempfile.TemporaryDirectory() as folder:
        phenogym.train(
            MAZE, "neat-recurrent", generations=GENERATIONS, early_stop=False, out=folder, report=False,
            workers=workers, callback=lambda _: ends.append(time.perf_counter()),
        )  # fmt: skip
        breeding = [timing["breeding"] for timing in RunFolder(folder).read_timings()]
    return float(np.median(np.diff(ends))), statistics.median(breeding)


def main() -> None:
    ours()
    for name, own, other in zip(("A generation of 150", "Its breeding"), ours(), peer(), strict=True):
        row(name, f"{own * 1e3:.2f} ms", f"neat-python: {other * 1e3:,.1f} ms", other / own)
    ours(2)
    own, other = ours(2)[0], peer_on_two_workers()
    row("That generation on two workers", f"{own * 1e3:.2f} ms", f"neat-python: {other * 1e3:,.1f} ms", other / own)
