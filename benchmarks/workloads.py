"""What `release` times. It uses only public names of the first release, so that it runs on either side.

Each line of its input names a workload, and it answers with the seconds for one unit of that.
"""

import sys
import tempfile
import time
from functools import cache

import gymnasium as gym
import numpy as np

import phenogym

FRAMES, GENERATIONS = 300, 20


def racing() -> int:
    policy = phenogym.load_policy("zoo:racing-attention")
    return int(phenogym.evaluate(policy, policy.env_id, 8).lengths.sum())


@cache
def doom_frames() -> list[np.ndarray]:
    with gym.make("phenogym/TakeCover-v0") as env:
        frames = [env.reset(seed=0)[0]]
        for step in range(FRAMES):
            observation, _, terminated, *_ = env.step(1 + step // 20 % 2)
            frames.append(env.reset()[0] if terminated else observation)
    return frames


def doom() -> int:
    policy = phenogym.load_policy("zoo:doom-attention")
    return len([policy.act(frame) for frame in doom_frames() * 10])


def maze() -> int:
    with tempfile.TemporaryDirectory() as out:
        arguments = {"generations": GENERATIONS, "early_stop": False, "report": False}
        return len(phenogym.train("phenogym/HardMaze-v0", "neat-recurrent", out=out, **arguments).history)


if __name__ == "__main__":
    for line in sys.stdin:
        started = time.perf_counter()
        units = {"racing": racing, "doom": doom, "maze": maze}[line.strip()]()
        print((time.perf_counter() - started) / units, flush=True)
