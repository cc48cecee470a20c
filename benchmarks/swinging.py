"""``neat`` on Pendulum, beside neat-python with as many steps. Nothing is timed, so it uses all cores."""

import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import neat
import numpy as np

import phenogym
from benchmarks.generation import new_population
from benchmarks.measure import row

TASK, STEPS, EPISODE_STEPS, SEEDS, FINALISTS = "Pendulum-v1", 5_000_000, 200, 6, 20
GENOMES, EPISODES = 64, 2
KEYS = {
    "feed_forward": True, "num_inputs": 3, "num_outputs": 1, "node_add_prob": 0.1, "conn_add_prob": 0.5,
    "activation_default": "tanh", "activation_options": "tanh relu", "activation_mutate_rate": 0.01,
    "weight_mutate_power": 0.3, "weight_mutate_rate": 0.3, "weight_replace_rate": 0.01,
    "bias_mutate_power": 0.3, "bias_mutate_rate": 0.3, "bias_replace_rate": 0.01,
}  # fmt: skip
"""neat-python's, as the best of seven settings. The other six hardly learned."""


def ours(seed: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        return phenogym.train(TASK, "neat", seed=seed, steps=STEPS, out=out, report=False).test.mean


def theirs(seed: int) -> float:
    """As ours does, a generation shares its starts, and the champion is chosen on further ones."""
    population, leaders, env = new_population(seed, GENOMES, **KEYS), [], gym.make(TASK)

    def mean_return(genome: neat.DefaultGenome, first_seed: int, episodes: int) -> float:
        activate, total = neat.nn.FeedForwardNetwork.create(genome, population.config).activate, 0.0
        for start in range(first_seed, first_seed + episodes):
            observation, _ = env.reset(seed=start)
            for _ in range(EPISODE_STEPS):
                observation, reward, *_ = env.step(np.float32([2 * activate(observation.tolist())[0]]))
                total += reward
        return total / episodes

    def score(genomes: list, _: neat.Config) -> None:
        for _key, genome in genomes:
            genome.fitness = mean_return(genome, 10_000 * (seed + 1) + EPISODES * population.generation, EPISODES)
        leaders.append(max((genome for _key, genome in genomes), key=lambda genome: genome.fitness))

    population.run(score, (STEPS // EPISODE_STEPS - FINALISTS * 20) // (GENOMES * EPISODES))
    return mean_return(max(leaders[-FINALISTS:], key=lambda genome: mean_return(genome, 1_000, 20)), 0, 100)


def main() -> None:
    with ProcessPoolExecutor() as pool:
        scores = [[pool.submit(side, seed) for seed in range(SEEDS)] for side in (ours, theirs)]
        results = [[score.result() for score in side] for side in scores]
    own, peer = (f"{statistics.median(side):,.0f} ({min(side):,.0f} to {max(side):,.0f})" for side in results)
    row(f"`neat` on `{TASK}`, {STEPS:,} steps", own, f"neat-python: {peer}")
