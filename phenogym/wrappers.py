"""The perturbations that need only pixels, for any environment whose observations are uint8 images.

They change observations and nothing else, and combine by wrapping one in another.
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from phenogym.envs import overlays
from phenogym.errors import InputError

__all__ = ["Blob", "SideBars", "TextBox"]


class _Covered(gym.ObservationWrapper, RecordConstructorArgs):
    _overlay: overlays.Overlay

    def __init__(self, env: gym.Env, **arguments: Any) -> None:
        RecordConstructorArgs.__init__(self, **arguments)
        gym.ObservationWrapper.__init__(self, env)
        space = env.observation_space
        self._shape = space.shape or ()
        if space.dtype != np.uint8 or len(self._shape) < 2 or self._shape[2:] not in ((), (1,), (3,)):
            raise InputError(f"This wrapper needs grey or RGB uint8 images with channels last, not {space}.")

    def observation(self, observation: np.ndarray) -> np.ndarray:
        return self._overlay.onto(observation)


def _checked(strength: float) -> float:
    if not 0 <= strength < math.inf:
        raise InputError(f"Bad strength = {strength!r}: use a number from 0 up; 1 is the published size.")
    return strength


class SideBars(_Covered):
    """Black bars on both sides. At strength 1 each covers 7.5% of the width."""

    def __init__(self, env: gym.Env, strength: float = 1.0) -> None:
        super().__init__(env, strength=strength)
        self._overlay = overlays.side_bars(self._shape, _checked(strength))


class Blob(_Covered):
    """A red patch at the right. At strength 1 it covers 13% of the width and 16% of the height."""

    def __init__(self, env: gym.Env, strength: float = 1.0) -> None:
        super().__init__(env, strength=strength)
        self._overlay = overlays.blob(self._shape, _checked(strength))


class TextBox(_Covered):
    """Words in a blue box near the top."""

    def __init__(self, env: gym.Env, text: str = "Attention Agent") -> None:
        super().__init__(env, text=text)
        self._overlay = overlays.text_box(self._shape, text)
