"""A policy from a vector of weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phenogym.agents import named_agent
from phenogym.agents.layers.agent import ImageSettings
from phenogym.config.resolving import resolve
from phenogym.errors import InputError
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.search.settings import SearchSettings
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import EnvLike, Task, Wrappers


def policy_from_weights(
    weights: ArrayLike,
    env_id: EnvLike,
    agent: str,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    wrappers: Wrappers = (),
) -> EvolvedPolicy:
    """The policy that `train` would make of one flat genome, for an agent that has a gene for each weight.

    Whatever the preset says, ``attention`` and ``cnn`` act on every step unless `settings` has ``repeat``.

    Args:
        weights: (genes,), in the order of the policy's `genes`.
        env_id: An id, a class or a function that makes the environment.
        agent: Its name, such as ``mlp`` or ``attention``.
        env_kwargs: The environment's options.
        settings: The agent's, such as the size of its layers.
        wrappers: Classes or functions that wrap the environment, the innermost first.

    Raises:
        InputError: The agent needs another number of weights, or has no gene for each.
    """
    task = Task.resolve(env_id, env_kwargs, wrappers)
    named = named_agent(agent)
    plain = {"repeat": 1} if issubclass(named.kind.Settings, ImageSettings) else {}
    plain |= {"scale_observations": False} if issubclass(named.kind.Settings, SearchSettings) else {}
    config = resolve(Problem.of_task(task), named, [plain, settings or {}])
    blueprint = config.blueprint(task.interface)
    try:
        genome = blueprint.agent.load({"weights": np.array(weights, np.float32).reshape(1, -1)})
    except TypeError:
        raise InputError(f"The genome of {agent} is not a vector of weights. Use an agent such as mlp.") from None
    except ValueError as error:
        raise InputError(f"These {np.size(weights):,} weights do not fit {agent} on {config.env}: {error}.") from None
    return EvolvedPolicy.of(blueprint, genome)
