"""Training on Gymnasium's own tasks, against the bare environment and neat-python; and a user's batched task."""

import runpy
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import neat
import numpy as np

import phenogym
from benchmarks.generation import new_population
from benchmarks.measure import row

TASKS = {"CartPole-v1": 400_000, "Pendulum-v1": 150_000, "LunarLander-v3": 100_000}  # with the steps of a turn
ROUNDS = 5


def trained(env: Any, agent: str, steps: int, **settings: Any) -> float:
    """Steps a second of a whole `train` from making the folder to the one test episode."""
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        run = phenogym.train(
            env, agent, steps=steps, early_stop=False, settings=settings | {"test_episodes": 1}, out=out, report=False
        )
        return (run.history[-1]["steps"] + run.test.lengths.sum()) / (time.perf_counter() - started)


def bare(env_id: str, steps: int) -> float:
    """Random actions that were drawn beforehand, with resets."""
    with gym.make(env_id) as env:
        env.action_space.seed(0)
        actions = [env.action_space.sample() for _ in range(1_000)] * (steps // 1_000)
        env.reset(seed=0)
        started = time.perf_counter()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions) / (time.perf_counter() - started)


def peer(env_id: str, steps: int) -> float:
    """One episode for each genome, with plain lists and no checkpoints."""
    env, taken = gym.make(env_id), 0
    space: Any = env.action_space
    chooses = isinstance(space, gym.spaces.Discrete)

    def score(genomes: list, config: neat.Config) -> None:
        nonlocal taken
        for _, genome in genomes:
            activate, genome.fitness = neat.nn.FeedForwardNetwork.create(genome, config).activate, 0.0
            (observation, _), terminated, truncated = env.reset(seed=population.generation), False, False
            while not (terminated or truncated):
                outputs = activate(observation.tolist())
                action = outputs.index(max(outputs)) if chooses else np.array([4 * outputs[0] - 2], np.float32)
                observation, reward, terminated, truncated, _ = env.step(action)
                genome.fitness, taken = genome.fitness + reward, taken + 1

    sizes = {"num_inputs": gym.spaces.flatdim(env.observation_space), "num_outputs": gym.spaces.flatdim(space)}
    population, started = new_population(feed_forward=True, **sizes), time.perf_counter()
    while taken < steps:
        population.run(score, 1)
    return taken / (time.perf_counter() - started)


def in_turns(sides: list[Callable[[], float]], rounds: int = ROUNDS) -> list[float]:
    """The median rate of each, after a round that warms the kernels."""
    return list(map(statistics.median, zip(*[[side() for side in sides] for _ in range(rounds + 1)][1:], strict=True)))


def main() -> None:
    for env_id, steps in TASKS.items():
        sides = [partial(trained, env_id, agent, steps) for agent in ("neat", "mlp")]
        *ours, plain, theirs = in_turns([*sides, partial(bare, env_id, steps), partial(peer, env_id, steps)])
        for agent, rate in zip(("neat", "mlp"), ours, strict=True):
            row(f"`{agent}` on `{env_id}`", f"{rate:,.0f} steps/s", f"bare: {plain:,.0f}", rate / plain)
        row("The slower of those", f"{min(ours):,.0f} steps/s", f"neat-python: {theirs:,.0f}", min(ours) / theirs)
    cheap = "MountainCarContinuous-v0"
    rate, plain = in_turns([partial(trained, cheap, "neat", 1_000_000), partial(bare, cheap, 1_000_000)])
    row(f"`neat` on `{cheap}`", f"{rate:,.0f} steps/s", f"bare: {plain:,.0f}", rate / plain)
    example = runpy.run_path(str(Path(__file__).parent.parent / "examples/batched_task.py"))
    sides = [
        partial(trained, example[name], "neat", 1_000_000, **example["SETTINGS"]) for name in ("Docking", "DockingEnv")
    ]
    batched, single = in_turns(sides, 3)
    row("`neat` on the example's batched task", f"{batched:,.0f} steps/s", f"its twin: {single:,.0f}", batched / single)
