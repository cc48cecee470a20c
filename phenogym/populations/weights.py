"""A policy from a vector of weights."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from phenogym.agents import named_agent
from phenogym.agents.layers.agent import HeldSettings, Mlp
from phenogym.config.resolving import resolve
from phenogym.errors import InputError
from phenogym.networks.codec import ObservationCodec
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.search.settings import SearchSettings
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import EnvLike, Task, Wrappers


def policy_from_weights(
    weights: Any,
    env_id: EnvLike,
    agent: str,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    wrappers: Wrappers = (),
) -> EvolvedPolicy:
    """The policy that `train` would make of one flat genome, for an agent that has a gene for each weight.

    Whatever the preset says, the policy acts on every step unless `settings` has ``repeat``.

    Args:
        weights: (genes,), in the order of the policy's `genes`, where a layer's biases come before its weights. For
            ``mlp``, a `torch.nn.Module` of linear layers may stand in their place, and gives the sizes too.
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
    module = weights if hasattr(weights, "named_modules") else None
    if module is None and (hasattr(weights, "detach") or isinstance(weights, Mapping | Iterator)):
        raise InputError("PyTorch orders its parameters otherwise than our genes. Give the module itself.")
    if module is not None and named.kind is not Mlp:
        raise InputError(f"Only mlp takes a module, and not {agent}. For any module, use plugins.torch_agent.")
    sizes: dict[str, Any] = {}
    if module is not None:
        weights, sizes = genes_of_module(module, ObservationCodec(task.interface.observation_space).size)
    if clash := sorted(sizes.keys() & dict(settings or {})):
        raise InputError(f"The module itself says what {clash[0]} is. Leave that setting out.")
    plain = {"repeat": 1} if issubclass(named.kind.Settings, HeldSettings) else {}
    plain |= {"scale_observations": False} if issubclass(named.kind.Settings, SearchSettings) else {}
    config = resolve(Problem.of_task(task), named, [plain, sizes, settings or {}])
    blueprint = config.blueprint(task.interface)
    try:
        genome = blueprint.agent.load({"weights": np.array(weights, np.float32).reshape(1, -1)})
    except TypeError:
        raise InputError(f"The genome of {agent} is not a vector of weights. Use an agent such as mlp.") from None
    except ValueError as error:
        raise InputError(f"These {np.size(weights):,} weights do not fit {agent} on {config.env}: {error}.") from None
    return EvolvedPolicy.of(blueprint, genome)


def genes_of_module(module: Any, inputs: int) -> tuple[np.ndarray, dict[str, Any]]:
    """Those of the ``mlp`` that is seen to compute what the module does, with its settings."""
    import torch

    layers = [one for one in module.modules() if isinstance(one, torch.nn.Linear)]
    rows = 2 * torch.cos(torch.arange(16.0 * inputs) ** 2).reshape(16, inputs)
    with torch.no_grad(), suppress(RuntimeError, TypeError, IndexError):
        wanted = copy.deepcopy(module).eval()(rows)
        for (name, function), squash in product({"tanh": torch.tanh, "relu": torch.relu}.items(), (False, True)):
            sums = layers[-1](reduce(lambda values, layer: function(layer(values)), layers[:-1], rows))
            if torch.allclose(sums.tanh() if squash else sums, wanted, atol=1e-5):
                blocks = (
                    (torch.zeros(one.out_features) if one.bias is None else one.bias, one.weight) for one in layers
                )
                genes = torch.cat([block.ravel() for pair in blocks for block in pair]).numpy()
                return genes, {
                    "hidden": [one.out_features for one in layers[:-1]],
                    "activation": name,
                    "squash": squash,
                }
    raise InputError(
        f"This module is not linear layers from {inputs} inputs, with Tanh or ReLU between them and perhaps a last "
        "Tanh. For any module, use plugins.torch_agent."
    )
