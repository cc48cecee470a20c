"""The quadruped: its cost beyond MuJoCo's."""

from typing import Any

import gymnasium as gym
import numpy as np
from mujoco.batch import Batch

import phenogym
from benchmarks.measure import evolution, medians_in_turns, row
from phenogym.envs.quadruped.engines import substeps_of
from phenogym.envs.quadruped.robot import load_model
from phenogym.policies.members import Members
from phenogym.tasks.stepping import moments_of

QUADRUPED = "phenogym/Quadruped-v1"
ROBOTS, EXACT = 30, {"start_jitter": 0}


def targets_of(policy: Any) -> list[np.ndarray]:
    """The motors' targets at each step."""
    with gym.make(QUADRUPED, **EXACT) as env:
        return [env.unwrapped.simulation.engine.targets[0].copy() for _ in moments_of(policy, env, 0)][1:]


def main() -> None:
    """Every robot has the same gait, so that both sides solve the same contacts."""
    policy, model = phenogym.load_policy("zoo:quadruped-v1-hyperneat"), load_model()
    targets, batch = targets_of(policy), Batch(model, ROBOTS, nthread=1)
    lanes, substeps = np.arange(ROBOTS), substeps_of(model.opt.timestep)

    def bare() -> None:
        batch.reset(lanes)
        for target in targets:
            batch.ctrl[:] = target
            batch.step(lanes, substeps)

    run, genomes = evolution("hyperneat", QUADRUPED, env_kwargs=EXACT), policy.genome.take([0] * ROBOTS)
    plays = [lambda: run.objective.score(Members.of(run.blueprint, genomes), range(1)), bare]
    ours, peer = (ROBOTS * len(targets) / seconds for seconds in medians_in_turns(plays, 7))
    row(f"{ROBOTS} quadrupeds with HyperNEAT", f"{ours:,.0f} steps/s", f"bare `mujoco.batch`: {peer:,.0f}", ours / peer)
