"""What `release` times. It uses only public names of the last release, so that it runs on either side.

Each line of its input names a workload, and it answers with the seconds for one unit of that. Its argument is the
folder of that release's zoo, so that both sides play the same policies.
"""

import sys
import tempfile
import time
from functools import cache, partial
from itertools import count
from pathlib import Path

import gymnasium as gym
import numpy as np

import phenogym

DOOM, MAZE = "phenogym/TakeCover-v0", "phenogym/HardMaze-v0"
FRAMES, GENERATIONS, ZOO = 300, 20, Path(sys.argv[1])


def racing() -> int:
    policy = phenogym.load_policy(ZOO / "racing-attention.npz")
    return int(phenogym.evaluate(policy, policy.env_id, 8).lengths.sum())


@cache
def doom_frames() -> list[np.ndarray]:
    with gym.make(DOOM) as env:
        frames = [env.reset(seed=0)[0]]
        for step in range(FRAMES):
            observation, _, terminated, *_ = env.step(1 + step // 20 % 2)
            frames.append(env.reset()[0] if terminated else observation)
    return frames


def doom(policy: phenogym.Policy) -> int:
    return len([policy.act(frame) for frame in doom_frames() * 5])


def train(env: str, agent: str, generations: int, **arguments: object) -> int:
    with tempfile.TemporaryDirectory() as out:
        phenogym.train(env, agent, generations=generations, early_stop=False, report=False, out=out, **arguments)
    return generations


def xor(generations: int = 100) -> int:
    examples = phenogym.Examples([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    with tempfile.TemporaryDirectory() as out:
        phenogym.evolve(examples, 2, 1, generations=generations, report=False, out=out)
    return generations


def loop() -> int:
    population = phenogym.Population("neat-recurrent", env=MAZE)
    for _ in range(GENERATIONS):
        population.tell([result.fitness for result in phenogym.evaluate_population(population.ask(), MAZE, 1)])
    return GENERATIONS


if __name__ == "__main__":
    # The zoo's patches all ask one question, which spares the vote. With every weight drawn at random, none do.
    drawn = phenogym.policy_from_weights(np.random.default_rng(0).normal(0, 0.4, 3633), DOOM, "attention")
    maze, seeds = partial(train, MAZE, "neat-recurrent", GENERATIONS), count()
    workloads = {
        "racing": racing,
        "doom": partial(doom, drawn),
        "doom-zoo": partial(doom, phenogym.load_policy(ZOO / "doom-attention.npz")),
        "maze": maze,
        "maze-two": partial(maze, workers=2),
        "scaled": partial(train, "Pendulum-v1", "neat", 5, settings={"test_episodes": 5}),
        "xor": xor,
        "loop": loop,
        "softbots": lambda: train("phenogym/SoftBotDesign-v0", "cppn", 1, seed=next(seeds)),  # no body is remembered
    }
    for line in sys.stdin:
        started = time.perf_counter()
        units = workloads[line.strip()]()
        print((time.perf_counter() - started) / units, flush=True)
