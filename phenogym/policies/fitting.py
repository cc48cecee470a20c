"""A policy on a task other than its own: as it is, queried at another resolution, or refused."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from phenogym.agents.abilities import requeried
from phenogym.errors import InputError
from phenogym.geometry import Geometry
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policy import Policy
from phenogym.tasks.task import EnvLike, Task, Wrappers, stored_task


def fitted(policy: Policy, task: Task) -> Policy:
    """An evolved policy for the task's spaces: as it is, queried at another resolution, or refused."""
    if not isinstance(policy, EvolvedPolicy):
        return policy
    own, other = policy.agent.interface, task.interface
    if own.fits(other):
        return policy
    if task.spec.id == policy.env_id and own.observation_space.shape != other.observation_space.shape:
        return _requeried(policy, task)
    which = f"with {task.kwargs!r:.100} it" if task.spec.id == policy.env_id else task.spec.id
    raise InputError(
        f"This policy was evolved on {policy.env_id} to map {own}, but {which} needs {other}. "
        + (
            "Give the wrappers that it was evolved with."
            if "wrappers" in policy.given_as_code
            else "Use one that matches."
        )
    )


def requery(
    policy: EvolvedPolicy,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    substrate: Geometry | str | Path | None = None,
    env: EnvLike | None = None,
    wrappers: Wrappers = (),
) -> EvolvedPolicy:
    """Query a trained CPPN again, for its environment with other options or for another substrate.

    `evaluate` does this by itself when `env_kwargs` change the resolution.

    Args:
        policy: Of an agent whose genome is a CPPN.
        env_kwargs: Options of its environment, over those that it was evolved with.
        substrate: A `Geometry`, or the path of its TOML file.
        env: For a policy that was evolved on a class or a function: that one again.
        wrappers: Likewise, its wrappers.

    Returns:
        A new policy with the same genome.

    Raises:
        InputError: The genome is no CPPN, or the new substrate needs other inputs or outputs of it.
    """
    task = stored_task(policy.env_id, policy.env_kwargs | dict(env_kwargs or {}), policy.given_as_code, env, wrappers)
    return _requeried(policy, task, substrate)


def _requeried(policy: EvolvedPolicy, task: Task, substrate: Any = None) -> EvolvedPolicy:
    agent = requeried(policy.agent, policy.genome, policy.agent.interface.applied_to(task.interface), substrate)
    return EvolvedPolicy(policy.name, agent, policy.genome, policy.env_id, task.kwargs, task.given_as_code)
