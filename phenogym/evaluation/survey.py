"""What a little random play shows of an environment, before any training."""

import copy
import logging
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from phenogym.agents.base import Agent
from phenogym.agents.scaling import Scaling
from phenogym.evaluation import watchdog
from phenogym.evaluation.stepping import moments
from phenogym.evaluation.task import Task
from phenogym.evaluation.workers import Workers

MOST_OBSERVATIONS, LEAST_OBSERVATIONS, MOST_VALUES = 1_000, 50, 10_000_000
LONGEST_EPISODE, COMPARED_STEPS, ACTIONS = 200, 20, 100
FIRST_COMPARED_SEED = 1_999_000  # above the validation seeds, and below those of training


@dataclass(frozen=True)
class _Survey:
    task: Task
    first_seed: int
    timeout: float
    agent: Agent | None = None

    def __str__(self) -> str:
        return f"random actions on {self.task.spec.id} with seeds from {self.first_seed}"


def first_scaling(task: Task, agent: Agent, first_seed: int, workers: Workers) -> tuple[Scaling, int]:
    """The statistics of some observations under random actions, and the steps that it took to see them."""
    return workers.map(_measure, [_Survey(task, first_seed, workers.time_limit, agent)])[0]


def warn_of_habits(task: Task, workers: Workers) -> None:
    """Say what would make training on someone else's environment mislead."""
    log = logging.getLogger("phenogym")
    if task.left_out:
        log.warning(
            "No network can read %s in the observations of %s, so that is left out.",
            ", ".join(task.left_out),
            task.spec.id,
        )
    if not task.native and (habit := workers.map(_habit, [_Survey(task, FIRST_COMPARED_SEED, workers.time_limit)])[0]):
        log.warning("%s", habit)


def _measure(survey: _Survey) -> tuple[Scaling, int]:
    assert survey.agent
    codec = survey.agent.observations
    rows: list[np.ndarray] = []
    wanted = min(max(MOST_VALUES // codec.size, LEAST_OBSERVATIONS), MOST_OBSERVATIONS)
    # An environment that fails does so again in training, which says where.
    with watchdog.watching(survey, survey.timeout), suppress(Exception), closing(survey.task.make()) as env:
        actions = _some_actions(env, survey.first_seed)
        for seed in count(survey.first_seed):
            for observation, _ in islice(_random_play(env, seed, actions), wanted - len(rows)):
                rows.append(codec.encode([observation])[0].copy())
            if len(rows) >= wanted:
                break
    return Scaling.of(np.array(rows, np.float32).reshape(-1, codec.size), survey.agent.scaling_groups), len(rows)


def _habit(survey: _Survey) -> str | None:
    def episode(env: gym.Env, seed: int) -> list[Any]:
        return [copy.deepcopy(moment) for moment in islice(_random_play(env, seed, actions), COMPARED_STEPS)]

    def alike(one: list[Any], other: list[Any]) -> bool:
        return data_equivalence(one, other) or repr(one) == repr(other)  # NaN is not equal to itself

    task, seed = survey.task, survey.first_seed
    with watchdog.watching(survey, survey.timeout), suppress(Exception):
        with closing(task.make()) as env:
            actions = _some_actions(env, seed)
            first, _, again = (episode(env, own) for own in (seed, seed + 1, seed))
        if alike(first, again):
            return None
        with closing(task.make()) as env:
            depends = alike(first, episode(env, seed))
        if depends:
            return (
                f"Episodes of {task.spec.id} depend on each other: a seed gives another episode once others have been "
                "played. Scores will then vary with the order of play and with workers, and a champion will not play "
                "alone as it did in training. If a wrapper such as NormalizeObservation or NormalizeReward is the "
                "cause, remove it and use the setting scale_observations = true, whose statistics are saved with the "
                "champion. Otherwise make reset(seed) restore all state."
            )
        return (
            f"One seed gives two different episodes of {task.spec.id}, so this run cannot be repeated. Its episodes "
            "may depend on each other, or on a global generator. Call super().reset(seed=seed) in reset, and draw "
            "only from self.np_random."
        )
    return None


def _some_actions(env: gym.Env, seed: int) -> list[Any]:
    """To choose among, since a space takes longer to sample than many environments take to step."""
    space = copy.deepcopy(env.action_space)
    space.seed(seed + 2**31)
    return [space.sample() for _ in range(ACTIONS)]


def _random_play(env: gym.Env, seed: int, actions: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each observation that a policy would act on, with the reward that came with it."""
    rng = np.random.default_rng([seed, 1])  # which is no echo of the environment's own
    choices = iter(rng.integers(len(actions), size=LONGEST_EPISODE).tolist())
    episode = islice(moments(env, seed, lambda _: copy.copy(actions[next(choices)])), LONGEST_EPISODE)
    return ((moment.observation, moment.reward) for moment in episode if not moment.is_last)
