"""Doom through `gym.make`, against the bare engine with the same settings, seed and actions."""

import os
import sys
from contextlib import closing
from functools import partial

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding

from benchmarks.measure import medians_in_turns, row
from phenogym.envs.doom.engine import BUTTONS, Engine

ACTIONS = np.random.default_rng(0).integers(3, size=100).repeat(20).tolist()
ROUNDS = 7


def through_gymnasium(env: gym.Env) -> None:
    env.reset(seed=0)
    for action in ACTIONS:
        if env.step(action)[2]:
            env.reset(seed=0)


def bare(engine: Engine) -> None:
    seed, game = int(seeding.np_random(0)[0].integers(2**32)), engine.game
    engine.begin(seed)
    for action in ACTIONS:
        game.make_action(BUTTONS[action])
        if game.get_state() is None:
            engine.begin(seed)


def main() -> None:
    if sys.platform == "linux":  # the engine is a process of its own, and would take a second core
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for resolution in ("640x480", "160x120"):
        with (
            gym.make("phenogym/TakeCover-v0", resolution=resolution) as env,
            closing(Engine(resolution, 0, False)) as engine,
        ):
            plays = (partial(through_gymnasium, env), partial(bare, engine))
            ours, peer = (len(ACTIONS) / seconds for seconds in medians_in_turns(plays, ROUNDS))
        row(f"Doom at {resolution}", f"{ours:,.0f} steps/s", f"bare engine: {peer:,.0f}", ours / peer)
