"""Action masks: where environments put them, and what they must look like."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Self, cast

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from phenogym.errors import InputError

KEY = "action_mask"
"""In an observation or an info; and the parameter of a policy's ``act`` that is given one."""
SOMETIMES = f"Some of the environment's infos have an {KEY}, and some do not. Give one from reset and from every step."


def can_be_masked(space: gym.Space) -> bool:
    return isinstance(space, spaces.Discrete | spaces.MultiDiscrete)


def is_in_observations(observations: gym.Space, actions: gym.Space) -> bool:
    is_there = can_be_masked(actions) and isinstance(observations, spaces.Dict) and KEY in observations.spaces
    return is_there and spaces.flatdim(cast(spaces.Dict, observations)[KEY]) == _counts(actions).sum()


def keep_masks(env: Any) -> None:
    """Where a wrapper flattens or stacks observations that hold a mask, have the info hold it too."""
    while isinstance(env, gym.Wrapper) and not is_in_observations(env.observation_space, env.action_space):
        if is_in_observations(env.env.observation_space, env.env.action_space):
            env.env = _MaskInInfo(env.env)
            return
        env = env.env


class _MaskInInfo(gym.Wrapper):
    def reset(self, **arguments: Any) -> Any:
        observation, info = self.env.reset(**arguments)
        return observation, {KEY: observation[KEY]} | info

    def step(self, action: Any) -> Any:
        observation, *outcome, info = self.env.step(action)
        return observation, *outcome, {KEY: observation[KEY]} | info


class MaskedEnv:
    """Steps an environment that has a mask, and reads that after each step."""

    def __init__(self, env: gym.Env, read: Callable[[Any, Mapping[str, Any]], Any], first: tuple[Any, Any]) -> None:
        self._env, self._read, self._last = env, read, first

    @classmethod
    def of(cls, env: gym.Env, observation: Any, info: Mapping[str, Any]) -> Self | None:
        """Just after a reset. None if the environment has no mask.

        Raises:
            InputError: The mask is for the actions within a wrapper that changes them.
        """
        if not can_be_masked(env.action_space):
            return None
        layer: Any = env
        is_changed = False
        while not callable(method := getattr(layer, "action_masks", None)) and isinstance(layer, gym.Wrapper):
            is_changed |= isinstance(layer, gym.ActionWrapper) or layer.action_space != layer.env.action_space
            layer = layer.env
        if method and not is_changed:
            return cls(env, lambda *_: method(), (observation, info))
        is_seen = is_in_observations(env.observation_space, env.action_space)
        if not (is_seen or KEY in info or method):
            return None
        if is_changed:
            raise InputError(
                "The environment has an action mask, and a wrapper that changes its actions. Give that wrapper a "
                "method action_masks(), which says which of its own actions are legal."
            )
        return cls(env, (lambda seen, _: seen[KEY]) if is_seen else _in_info, (observation, info))

    def step(self, action: Any) -> Any:
        result = self._env.step(action)
        self._last = result[0], result[4]
        return result

    def mask(self) -> Any:
        return self._read(*self._last)


def _in_info(_: Any, info: Mapping[str, Any]) -> Any:
    if KEY not in info:
        raise InputError(SOMETIMES)
    return info[KEY]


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
