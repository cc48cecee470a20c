"""One episode, a step at a time, for whatever looks at more than its return."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from phenogym.masks import MaskedEnv, obeying
from phenogym.policy import Policy


class Moment(NamedTuple):
    steps: int
    total: float
    observation: Any
    info: dict[str, Any]
    action: Any = None
    """The one that led here."""
    reward: Any = 0.0
    is_last: bool = False


def moments(env: gym.Env, seed: int, act: Callable[..., Any]) -> Iterator[Moment]:
    """Yield after the reset, and after each step until the episode ends."""
    observation, info = env.reset(seed=seed)
    total, masked = 0.0, MaskedEnv.of(env, observation, info)
    act = obeying(act, masked)
    yield Moment(0, total, observation, info)
    for step in count(1):
        observation, reward, terminated, truncated, info = (masked or env).step(action := act(observation))
        total += np.asarray(reward, float).item()
        yield Moment(step, total, observation, info, action, reward, bool(terminated or truncated))
        if terminated or truncated:
            return


def moments_of(policy: Policy, env: gym.Env, seed: int) -> Iterator[Moment]:
    """The policy is reset after the environment, as in an evaluation."""
    episode = moments(env, seed, policy.act)
    first = next(episode)
    policy.reset(seed=seed)
    yield first
    yield from episode
