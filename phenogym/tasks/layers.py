"""What an environment and the wrappers around it say of themselves."""

from typing import Any

import gymnasium as gym

from phenogym.errors import InputError
from phenogym.geometry import Geometry, Layer

_BOOKKEEPING = (gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)
_NORMALISERS = (gym.wrappers.NormalizeObservation, gym.wrappers.NormalizeReward)


def layers(env: gym.Env) -> list[gym.Env]:
    """The outermost first."""
    return [env, *layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


def geometry_of(env: gym.Env) -> Geometry | None:
    """That of the outermost layer that has one, fitted to what the wrappers around that layer have changed."""
    owner: Any = next((one for one in layers(env) if isinstance(getattr(one, "geometry", None), Geometry)), None)
    if owner is None:
        return None
    geometry, outer, inner = owner.geometry, env.observation_space, owner.observation_space
    if not all(space.is_np_flattenable for space in (outer, inner, env.action_space, owner.action_space)):
        return None
    inputs, outputs, changes = gym.spaces.flatdim(outer), gym.spaces.flatdim(env.action_space), {}
    if outer.shape and outer.shape[1:] == inner.shape:
        changes["inputs"] = geometry.inputs.model_copy(
            update={"frames": outer.shape[0] * (geometry.inputs.frames or 1)}
        )
    elif inputs != gym.spaces.flatdim(inner):
        return None
    if outputs != gym.spaces.flatdim(owner.action_space):
        changes["outputs"] = Layer.row(outputs, 1)
    return geometry.model_copy(update=changes)


def outermost(env: gym.Env) -> gym.Env:
    """The first layer that Gymnasium did not add by itself."""
    while isinstance(env, gym.Wrapper) and type(env) in _BOOKKEEPING:
        env = env.env
    return env


def outer_limit(env: gym.Env) -> int | None:
    """The shortest time limit outside `outermost`."""
    outer = layers(env)[: -len(layers(outermost(env)))]
    return min((one._max_episode_steps for one in outer if isinstance(one, gym.wrappers.TimeLimit)), default=None)


def declares_deterministic(env: gym.Env) -> bool:
    """A wrapper may add noise, so the word of what is inside it does not count."""
    env = outermost(env)
    inherited = isinstance(env, gym.Wrapper) and env.metadata is env.env.metadata
    return not inherited and env.metadata.get("deterministic") is True


def check_no_running_statistics(env: gym.Env) -> None:
    for layer in layers(env):
        if isinstance(layer, _NORMALISERS) and layer.update_running_mean:
            raise InputError(
                f"{type(layer).__name__} learns its statistics as it plays, and no policy is saved with them. So a "
                "score would depend on the episodes before it, and a replay would give another. Remove it. The setting "
                "scale_observations = true standardises observations, and evolution needs no scaling of rewards."
            )


def layer_names(env: gym.Env) -> list[str]:
    """The class of each layer that matters, with any time limit. The outermost is first."""
    return [
        type(one).__name__ + (f"({one._max_episode_steps})" if isinstance(one, gym.wrappers.TimeLimit) else "")
        for one in layers(env)
        if not isinstance(one, gym.wrappers.OrderEnforcing | gym.wrappers.PassiveEnvChecker)
    ]
