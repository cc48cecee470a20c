"""Getting a policy without training: from a file, a run, the zoo or a vector of weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phenogym.agents import agent_type
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import InputError, unknown
from phenogym.evaluation.task import Task
from phenogym.runs.config import RunConfig
from phenogym.runs.folder import RunFolder
from phenogym.settings import ASSETS, read_toml

ZOO = ASSETS / "zoo"
ZOO_PREFIX = "zoo:"


def zoo() -> dict[str, dict[str, Any]]:
    """Each pretrained policy's ``command``, ``cost`` and ``score``, by the name that `load_policy` takes."""
    return {ZOO_PREFIX + name: entry for name, entry in read_toml(ZOO / "index.toml").items()}


def load_policy(source: str | Path) -> EvolvedPolicy:
    """Load a policy file, a run folder's champion or ``zoo:NAME``. This runs no code, and makes no environment."""
    if isinstance(source, str) and source.startswith(ZOO_PREFIX):
        if source not in zoo():
            raise unknown("policy", source, zoo())
        source = ZOO / f"{source.removeprefix(ZOO_PREFIX)}.npz"
    path = Path(source).expanduser()
    return EvolvedPolicy.load(RunFolder(path).champion if path.is_dir() else path)


def policy_from_weights(
    weights: ArrayLike,
    env_id: str,
    agent: str,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> EvolvedPolicy:
    """The policy that `train` would make of one flat genome, for an agent that has a gene for each weight."""
    task = Task.resolve(env_id, env_kwargs)
    config = RunConfig.for_task(task, agent, settings or {})
    made = agent_type(agent)(config.settings, task.interface)
    try:
        genome = made.load({"weights": np.array(weights, np.float32).reshape(1, -1)})
    except TypeError:
        raise InputError(f"The genome of {agent} is not a vector of weights. Use an agent such as mlp.") from None
    except ValueError as error:
        raise InputError(f"These {np.size(weights):,} weights do not fit {agent} on {env_id}: {error}.") from None
    return EvolvedPolicy(agent, made, genome, config.env, config.env_kwargs)
