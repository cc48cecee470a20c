"""The perturbations that need only pixels, for any environment whose observations are uint8 images, or dicts of them.

They change observations and nothing else, and combine by wrapping one in another.
"""

import math
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from phenogym.envs import overlays
from phenogym.errors import InputError
from phenogym.networks.images import ImageLayout


def image_keys(space: gym.Space) -> list[str | None]:
    """The entries of a `Dict` that are grey or RGB bytes, stacked or not. None stands for the whole observation."""
    parts: Any = space.items() if isinstance(space, gym.spaces.Dict) else [(None, space)]
    layouts = {key: ImageLayout.of(part) for key, part in parts if part.dtype == np.uint8}
    return [key for key, layout in layouts.items() if layout and layout.channels in (1, 3)]


class _Covered(gym.ObservationWrapper, RecordConstructorArgs):
    def __init__(self, env: gym.Env, make: Callable[..., overlays.Overlay], **arguments: Any) -> None:
        RecordConstructorArgs.__init__(self, **arguments)
        gym.ObservationWrapper.__init__(self, env)
        space: Any = env.observation_space
        self._layouts: Any = {key: ImageLayout.of(space if key is None else space[key]) for key in image_keys(space)}
        if not self._layouts:
            raise InputError(f"This wrapper needs grey or RGB uint8 images, or a Dict that has some, not {space}.")
        self._overlays = {key: make(astuple(layout)[1:], **arguments) for key, layout in self._layouts.items()}

    def observation(self, observation: Any) -> Any:
        if None in self._layouts:
            return self._cover(None, observation)
        return {key: self._cover(key, part) if key in self._layouts else part for key, part in observation.items()}

    def _cover(self, key: str | None, image: np.ndarray) -> np.ndarray:
        frames = np.reshape(image, astuple(self._layouts[key]))
        return np.reshape([self._overlays[key].onto(frame) for frame in frames], np.shape(image))


def _checked(strength: float) -> float:
    if not 0 <= strength < math.inf:
        raise InputError(f"Bad strength = {strength!r}: use a number from 0 up; 1 is the published size.")
    return strength


class SideBars(_Covered):
    """Black bars on both sides. At strength 1 each covers 7.5% of the width."""

    def __init__(self, env: gym.Env, strength: float = 1.0) -> None:
        super().__init__(env, overlays.side_bars, strength=_checked(strength))


class Blob(_Covered):
    """A red patch at the right. At strength 1 it covers 13% of the width and 16% of the height."""

    def __init__(self, env: gym.Env, strength: float = 1.0) -> None:
        super().__init__(env, overlays.blob, strength=_checked(strength))


class TextBox(_Covered):
    """Words in a blue box near the top."""

    def __init__(self, env: gym.Env, text: str = "Attention Agent") -> None:
        super().__init__(env, overlays.text_box, text=text)
