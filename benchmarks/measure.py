"""Timing and reporting for all benchmarks."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym

from phenogym.config.resolving import resolve
from phenogym.genomes.base import Genomes
from phenogym.policies.members import Members
from phenogym.runs.evolution import Evolution
from phenogym.runs.setup import objective_for
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import Task
from phenogym.workers.workers import Workers

MAZE = "phenogym/HardMaze-v0"


def timed(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians_in_turns(works: Sequence[Callable[[], Any]], rounds: int) -> list[float]:
    """The seconds of each. They take turns, so that a drift in the machine's speed touches all alike."""
    turns = [[timed(work) for work in works] for _ in range(rounds)]
    return [statistics.median(seconds) for seconds in zip(*turns, strict=True)]


def median_seconds(work: Callable[[], Any], repeats: int = 5) -> float:
    """After one run that warms kernels and caches."""
    work()
    return statistics.median(timed(work) for _ in range(repeats))


def steps_per_second(env: gym.Env | gym.vector.VectorEnv, steps: int) -> float:
    """With random actions drawn beforehand, and resets included."""
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(steps)]

    def play() -> None:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if isinstance(env, gym.Env) and (terminated or truncated):
                env.reset()

    return steps * getattr(env, "num_envs", 1) / median_seconds(play)


def evolution(
    agent: str, env: str = MAZE, workers: int | Workers = 1, env_kwargs: Any = None, **settings: Any
) -> Evolution:
    problem = Problem.of_task(Task.resolve(env, env_kwargs))
    config = resolve(problem, agent, [settings])
    objective = objective_for(config, problem, workers if isinstance(workers, Workers) else Workers(workers))
    return Evolution(config, config.blueprint(problem.interface), objective, None)


def genomes_of(run: Evolution) -> Genomes:
    return run.trainer.ask(run.generation + 1).genomes


def population_steps_per_second(run: Evolution, genomes: Genomes, seeds: range) -> float:
    """Decoding, networks and resets included."""
    play = partial(run.objective.score, Members.of(run.blueprint, genomes), seeds)
    return play().episodes.lengths.sum() / median_seconds(play)


def row(measure: str, ours: str, peer: str = "", ratio: float | None = None) -> None:
    shown = "" if ratio is None else f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.2f}×"
    print(f"| {measure} | {ours} | {peer} | {shown} |", flush=True)
