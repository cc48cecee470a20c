"""PPO's collection of rollouts, through our `VecEnv` and through SB3's."""

from collections.abc import Callable
from functools import partial

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from benchmarks.measure import MAZE, medians_in_turns, row
from phenogym.baselines import make_vec_env

ENVS, STEPS = 64, 455


def collector(envs: VecEnv) -> Callable[[], object]:
    model = PPO("MlpPolicy", envs, n_steps=STEPS, seed=0, device="cpu")
    _, callback = model._setup_learn(10**9)
    return partial(model.collect_rollouts, envs, callback, model.rollout_buffer, STEPS)


def main() -> None:
    works = [collector(make_vec_env(MAZE, ENVS)), collector(DummyVecEnv([partial(gym.make, MAZE)] * ENVS))]
    ours, theirs = (ENVS * STEPS / seconds for seconds in medians_in_turns(works, 7))
    row("PPO's rollouts on 64 mazes", f"{ours:,.0f} steps/s", f"DummyVecEnv: {theirs:,.0f}", ours / theirs)
