"""Action masks: where environments put them, and what they must look like."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from phenogym.errors import InputError

KEY = "action_mask"
"""In an observation or an info; and the parameter of a policy's ``act`` that is given one."""


def can_be_masked(space: gym.Space) -> bool:
    return isinstance(space, spaces.Discrete | spaces.MultiDiscrete)


def is_in_observations(space: gym.Space) -> bool:
    return isinstance(space, spaces.Dict) and KEY in space.spaces


class MaskedEnv:
    """Steps an environment that has a mask, and reads that after each step."""

    def __init__(self, env: gym.Env, read: Callable[[Any, Mapping[str, Any]], Any], first: tuple[Any, Any]) -> None:
        self._env, self._read, self._last = env, read, first

    @classmethod
    def of(cls, env: gym.Env, observation: Any, info: Mapping[str, Any]) -> Self | None:
        """Just after a reset. None if the environment has no mask."""
        if not can_be_masked(env.action_space):
            return None
        if is_in_observations(env.observation_space):
            return cls(env, lambda observation, _: observation[KEY], (observation, info))
        if KEY in info and env.action_space == env.unwrapped.action_space:
            return cls(env, lambda _, info: info[KEY], (observation, info))
        return cls._of_wrapper(env, observation, info)

    @classmethod
    def _of_wrapper(cls, env: gym.Env, observation: Any, info: Mapping[str, Any]) -> Self | None:
        """What lies within a wrapper that changes the actions speaks of other actions."""
        layer: Any = env
        while layer.action_space == env.action_space:
            if callable(method := getattr(layer, "action_masks", None)):
                return cls(env, lambda *_: method(), (observation, info))
            if not isinstance(layer, gym.Wrapper):
                break
            layer = layer.env
        return None

    def step(self, action: Any) -> Any:
        result = self._env.step(action)
        self._last = result[0], result[4]
        return result

    def mask(self) -> Any:
        return self._read(*self._last)


def as_rows(masks: Any, space: Any) -> np.ndarray:
    """(lanes, choices). A `MultiDiscrete` may have a row for each part. Where none is legal, all are."""
    if not can_be_masked(space):
        raise InputError(f"An action mask needs Discrete or MultiDiscrete actions, not {space!s:.60}. Leave it out.")
    counts = _counts(space)
    rows = [np.concatenate(mask, axis=None) if isinstance(mask, tuple | list) else np.ravel(mask) for mask in masks]
    if any(len(row) != counts.sum() for row in rows):
        raise InputError(f"An action mask has {len(rows[0])} values. Give one for each of {counts.sum()} choices.")
    legal = np.array(rows) != 0
    return legal | ~np.logical_or.reduceat(legal, counts.cumsum() - counts, axis=1).repeat(counts, axis=1)


def made_legal(action: Any, mask: Any, space: Any, rng: np.random.Generator) -> Any:
    """With a random legal choice in place of each illegal one."""
    counts = _counts(space)
    parts = zip(np.ravel(action - space.start), np.split(as_rows([mask], space)[0], counts.cumsum()), strict=False)
    chosen = [choice if legal[choice] else rng.choice(np.flatnonzero(legal)) for choice, legal in parts]
    return (np.reshape(chosen, space.shape) + space.start).astype(space.dtype)[()]


def obeying(act: Callable[..., Any], env: MaskedEnv | None) -> Callable[[Any], Any]:
    """A policy's ``act``, which is given the mask if it has a parameter for one."""
    return (lambda seen: act(seen, action_mask=env.mask())) if env and takes_mask(act) else act


def takes_mask(act: Callable[..., Any]) -> bool:
    return (inspect.isfunction(act) or inspect.ismethod(act)) and KEY in inspect.signature(act).parameters


def _counts(space: Any) -> np.ndarray:
    return np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
