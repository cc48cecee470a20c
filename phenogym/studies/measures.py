"""The probes: what a study measures of a policy, besides its test return."""

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Discrete

from phenogym.errors import InputError, unknown
from phenogym.evaluation.api import evaluate, evaluate_population
from phenogym.evaluation.seeds import FIRST_VALIDATION_SEED
from phenogym.evaluation.stepping import moments_of
from phenogym.evaluation.task import Task
from phenogym.policy import Policy
from phenogym.studies.declaration import Probe, Study


class RandomPolicy:
    def __init__(self, actions: Space) -> None:
        self._actions = actions

    def reset(self, seed: int | None = None) -> None:
        self._actions.seed(seed)

    def act(self, observation: Any) -> Any:
        return self._actions.sample()


def best_constant(task: Task) -> Callable[[Any], Any]:
    """Always the one discrete action that scores most on the first validation seed."""
    space = task.interface.action_space
    if not isinstance(space, Discrete):
        raise InputError(f"The best constant needs Discrete actions, not {space}. Use random.")
    policies = [lambda _, action=action: action for action in space.start + np.arange(space.n)]
    results = evaluate_population(policies, task, 1, FIRST_VALIDATION_SEED, env_kwargs=task.kwargs)
    return policies[int(np.argmax([result.fitness for result in results]))]


def probes_of(study: Study, arm: str) -> dict[str, Probe]:
    return {
        name: probe
        for name, probe in study.probes.items()
        if (probe.arms is None or arm in probe.arms)
        and (probe.needs is None or find_spec(probe.needs.partition(".")[0]))
    }


def measure(probe: Probe, policy: Policy, env: str | Task, env_kwargs: Mapping[str, Any], episodes: int) -> np.ndarray:
    """A value for each episode. One that failed has minus infinity."""
    env, env_kwargs = probe.env or env, dict(env_kwargs) | probe.env_kwargs
    if probe.info in (None, "is_success"):
        result = evaluate(policy, env, episodes, env_kwargs=env_kwargs)
        return np.array(result.successes, float) if probe.info else np.nan_to_num(result.returns, nan=-np.inf)
    task = Task.resolve(env, env_kwargs)
    return np.array(
        [_last_number(policy, task, seed, probe.info) for seed in range(1 if task.deterministic else episodes)], float
    )


def _last_number(policy: Policy, task: Task, seed: int, key: str) -> float:
    with closing(task.make()) as env:
        info = deque(moments_of(policy, env, seed), maxlen=1)[0].info
    check_info(key, info)
    return float(info[key])


def check_info(key: str, info: Mapping[str, Any]) -> None:
    if key not in (numbers := [name for name, value in info.items() if isinstance(value, Real | np.bool_)]):
        raise unknown("number in the last info,", key, numbers)
