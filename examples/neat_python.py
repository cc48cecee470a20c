"""neat-python breeds the networks, and phenogym evaluates them. It reads the benchmarks' settings for the maze."""

from pathlib import Path

import neat
import numpy as np

import phenogym

ENV = "phenogym/HardMaze-v0"
SETTINGS = Path(__file__).parent.parent / "benchmarks" / "neat-python.ini"


class Network:
    def __init__(self, genome: neat.DefaultGenome, config: neat.Config) -> None:
        self.network = neat.nn.RecurrentNetwork.create(genome, config)

    def reset(self, seed: int | None = None) -> None:
        self.network.reset()

    def act(self, observation: np.ndarray) -> list[float]:
        return self.network.activate(observation.tolist())


def score(genomes: list[tuple[int, neat.DefaultGenome]], config: neat.Config) -> None:
    results = phenogym.evaluate_population([Network(genome, config) for _, genome in genomes], ENV)
    for (_, genome), result in zip(genomes, results, strict=True):
        genome.fitness = result.fitness


if __name__ == "__main__":
    parts = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
    config = neat.Config(*parts, SETTINGS)
    config.pop_size = 30
    best = neat.Population(config, seed=0).run(score, 3)
    print(f"Mean return {phenogym.evaluate(Network(best, config), ENV, episodes=1).mean:.3f}")
