"""The quadruped: its cost beyond MuJoCo's, how soon a gait evolves, and whether gaits survive a shorter time step."""

import tempfile
import time
from typing import Any

import gymnasium as gym
import numpy as np
from mujoco.batch import Batch

import phenogym
from benchmarks.measure import evolution, median_seconds, population_steps_per_second, row
from phenogym.envs.quadruped.engines import substeps_of
from phenogym.envs.quadruped.robot import V1

QUADRUPED = "phenogym/Quadruped-v0"
ROBOTS = 100
BODY_LENGTH = 0.5  # metres


def play(policy: Any) -> tuple[list[np.ndarray], dict[str, Any]]:
    """The motors' targets at each step, and the last info."""
    with gym.make(QUADRUPED) as env:
        (observation, info), targets, done = env.reset(), [], False
        policy.reset()
        while not done:
            observation, _, terminated, truncated, info = env.step(policy.act(observation))
            targets.append(env.unwrapped.simulation.engine.targets[0].copy())
            done = terminated or truncated
    return targets, info


def overhead() -> None:
    """Every robot has the same gait, so that both sides solve the same contacts."""
    policy, model = phenogym.load_policy("zoo:quadruped-hyperneat"), V1.model()
    targets, batch = play(policy)[0], Batch(model, ROBOTS, nthread=1)
    lanes, substeps = np.arange(ROBOTS), substeps_of(model.opt.timestep)

    def bare() -> None:
        batch.reset(lanes)
        for target in targets:
            batch.ctrl[:] = target
            batch.step(lanes, substeps)

    peer = ROBOTS * len(targets) / median_seconds(bare)
    ours = population_steps_per_second(evolution("hyperneat", QUADRUPED), policy.genome.take([0] * ROBOTS), range(1))
    row("100 quadrupeds with HyperNEAT", f"{ours:,.0f} steps/s", f"bare `mujoco.batch`: {peer:,.0f}", ours / peer)


def train(**arguments: Any) -> Any:
    with tempfile.TemporaryDirectory() as out:
        return phenogym.train(QUADRUPED, "hyperneat", workers=2, out=out, report=False, **arguments).champion


def default_gait() -> None:
    started = time.perf_counter()
    info = play(train(seed=0))[1]
    ending = "falls" if info["fell"] else "upright"
    lengths = info["distance"] / BODY_LENGTH
    row("`hyperneat` on the quadruped", f"{lengths:.1f} body lengths, {ending}; {time.perf_counter() - started:.0f} s")


def halving(time_step: float) -> None:
    gaits = [train(seed=seed, generations=30, population=40, env_kwargs={"time_step": time_step}) for seed in range(5)]
    options = [{"time_step": step, "start_jitter": 1} for step in (time_step, time_step / 2)]
    own, halved = (
        np.mean([phenogym.evaluate(gait, QUADRUPED, 10, env_kwargs=kwargs).mean for gait in gaits])
        for kwargs in options
    )
    row(f"Gaits evolved at {time_step} s, at half that", f"{halved:.2f} m", f"unhalved: {own:.2f} m", halved / own)


def main() -> None:
    overhead()
    default_gait()
    halving(0.02)
    halving(0.01)
