"""PPO's collection of rollouts, through our `VecEnv` and through SB3's."""

from collections import deque
from collections.abc import Callable
from functools import partial

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from benchmarks.measure import MAZE, medians_in_turns, row
from phenogym.baselines import make_vec_env

ENVS, STEPS = 64, 455


def collector(envs: VecEnv) -> Callable[[], object]:
    model = PPO("MlpPolicy", envs, n_steps=STEPS, seed=0, device="cpu")
    _, callback = model._setup_learn(10**9)
    return partial(model.collect_rollouts, envs, callback, model.rollout_buffer, STEPS)


def stepper(envs: VecEnv) -> Callable[[], object]:
    actions = np.random.default_rng(0).random((STEPS, ENVS, *envs.action_space.shape), np.float32)
    envs.reset()
    return lambda: deque(map(envs.step, actions), maxlen=0)


def native() -> VecEnv:
    return make_vec_env(MAZE, ENVS)


def dummy() -> VecEnv:
    return DummyVecEnv([partial(gym.make, MAZE)] * ENVS)


def costless() -> VecEnv:
    """Repeats its first step's result, so that only PPO's own time is left. No `VecEnv` can be faster."""
    envs = native()
    envs.reset()
    result = envs.step(np.zeros((ENVS, *envs.action_space.shape), np.float32))
    envs.step = lambda actions: result
    return envs


def main() -> None:
    works = [collector(native()), collector(costless()), collector(dummy()), stepper(native()), stepper(dummy())]
    ours, most, theirs, alone, theirs_alone = (ENVS * STEPS / seconds for seconds in medians_in_turns(works, 15))
    for name, own, other in (
        ("PPO's rollouts on 64 mazes", ours, theirs),
        ("Those rollouts if steps cost nothing", most, theirs),
        ("Stepping the 64 mazes with no PPO", alone, theirs_alone),
    ):
        row(name, f"{own:,.0f} steps/s", f"DummyVecEnv: {other:,.0f}", own / other)
