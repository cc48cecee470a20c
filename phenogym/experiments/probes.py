"""The probes: what a study measures of a policy, besides its test return."""

from collections import deque
from collections.abc import Mapping
from contextlib import closing
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np

from phenogym.errors import InputError, unknown
from phenogym.evaluation.api import evaluate
from phenogym.experiments.declaration import Probe, Study
from phenogym.policy import Policy
from phenogym.search.base import rankable
from phenogym.tasks.stepping import moments_of
from phenogym.tasks.task import Task


def probes_of(study: Study, arm: str) -> dict[str, Probe]:
    return {
        name: probe
        for name, probe in study.probes.items()
        if (probe.arms is None or arm in probe.arms)
        and (probe.needs is None or find_spec(probe.needs.partition(".")[0]))
    }


def check_probes(study: Study, arm: str, env: str | Task, env_kwargs: Mapping[str, Any]) -> None:
    for probe in probes_of(study, arm).values():
        task = Task.resolve(probe.env or env, dict(env_kwargs) | probe.env_kwargs)
        if probe.info and task.native:  # other environments may add keys at an episode's end
            with closing(task.make()) as made:
                _check_info(probe.info, made.reset(seed=0)[1])


def measure(probe: Probe, policy: Policy, env: str | Task, env_kwargs: Mapping[str, Any], episodes: int) -> np.ndarray:
    """A value for each episode. One that failed has minus infinity as its return, and NaN as any other number."""
    env, env_kwargs = probe.env or env, dict(env_kwargs) | probe.env_kwargs
    if probe.info in (None, "is_success"):
        result = evaluate(policy, env, episodes, env_kwargs=env_kwargs)
        if probe.info and result.successes is None:
            raise InputError("The environment's last info has no is_success. Give the probe another key.")
        return np.array(result.successes, float) if probe.info else rankable(result.returns)
    task = Task.resolve(env, env_kwargs)
    seeds = range(1 if task.deterministic and task.is_ours else episodes)
    return np.resize([_last_number(policy, task, seed, probe.info) for seed in seeds], episodes)


def shares(returns: Mapping[str, Any], plain: float) -> dict[str, Any]:
    """A policy that scores nothing has nothing to keep, and a share of a negative return has no meaning."""
    with np.errstate(invalid="ignore"):
        return {name: np.divide(own, plain or np.inf).tolist() for name, own in returns.items() if plain >= 0}


def _last_number(policy: Policy, task: Task, seed: int, key: str) -> float:
    with closing(task.make()) as env:
        info = deque(moments_of(policy, env, seed), maxlen=1)[0].info
    _check_info(key, info)
    return float(info[key])


def _check_info(key: str, info: Mapping[str, Any]) -> None:
    if key not in (numbers := [name for name, value in info.items() if isinstance(value, Real | np.bool_)]):
        raise unknown("number in the last info,", key, numbers)
