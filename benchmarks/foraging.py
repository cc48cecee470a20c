"""Foraging with its networks, against gymnasium-hardmaze with none."""

import gymnasium as gym

from benchmarks.maze import PEER
from benchmarks.measure import evolution, genomes_of, population_steps_per_second, row, steps_per_second

GENERATIONS = 50  # so that the networks have grown


def main() -> None:
    peer = steps_per_second(gym.make(PEER, max_episode_steps=455), 4_550)
    for agent in ("neat-recurrent", "neat-hebbian"):
        run = evolution(agent, "phenogym/Foraging-v0")
        for _ in range(GENERATIONS):
            run.advance()
        ours = population_steps_per_second(run, genomes_of(run), range(4))
        name = f"Foraging with `{agent}`, generation {GENERATIONS}"
        row(name, f"{ours:,.0f} steps/s", f"gymnasium-hardmaze: {peer:,.0f}", ours / peer)
