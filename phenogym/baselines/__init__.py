"""Reinforcement learning with Stable-Baselines3. The manual page is ``docs/baselines.md``."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from phenogym.baselines.models import from_sb3
from phenogym.errors import require

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

    from phenogym.tasks.task import EnvLike

__all__ = ["from_sb3", "make_vec_env"]


def make_vec_env(
    env_id: "EnvLike", n_envs: int = 1, seed: int | None = None, env_kwargs: Mapping[str, Any] | None = None
) -> "VecEnv":
    """An SB3 `VecEnv` that is one batched simulation. It gives what a `DummyVecEnv` of monitored envs would.

    Args:
        env_id: One of our ids, or a `Simulation` of your own.
        n_envs: How many episodes are stepped together.
        seed: That of the first. The others count up from it.
        env_kwargs: The environment's options.

    Raises:
        InputError: The environment is not a batched simulation, or the extra ``rl`` is missing.
    """
    require("stable_baselines3", "A VecEnv", "rl")
    from phenogym.baselines.vec_env import NativeVecEnv
    from phenogym.tasks.task import Task

    envs = NativeVecEnv(Task.resolve(env_id, env_kwargs), n_envs)
    if seed is not None:
        envs.seed(seed)
    return envs
