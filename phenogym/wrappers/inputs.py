"""Hiding part of what a task shows, so that it takes memory."""

from collections.abc import Sequence
from numbers import Integral

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box

from phenogym.errors import InputError


class HideInputs(gym.ObservationWrapper, gym.utils.RecordConstructorArgs):
    """Leaves some values out of each observation. On ``CartPole-v1``, ``(1, 3)`` are the two velocities.

    Args:
        env: Whose observation is a row of numbers.
        places: Their indices.

    Raises:
        InputError: The observation is no such row, an index is beyond it, or nothing would be left.
    """

    def __init__(self, env: gym.Env, places: Sequence[int]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, places=places)
        gym.ObservationWrapper.__init__(self, env)
        space = env.observation_space
        if not (isinstance(space, Box) and len(space.shape) == 1):
            raise InputError(f"HideInputs needs a Box with one axis, not {space!s:.80}. Use FlattenObservation first.")
        count, hidden = space.shape[0], set(np.ravel(places).tolist())
        if not (all(isinstance(place, Integral) for place in hidden) and hidden < {*range(count)}):
            raise InputError(f"Bad places = {places!r:.60}: give some indices from 0 to {count - 1}, but not all.")
        self._kept = np.array([place for place in range(count) if place not in hidden])
        self.observation_space = Box(space.low[self._kept], space.high[self._kept], dtype=space.dtype.type)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        return observation[self._kept]
