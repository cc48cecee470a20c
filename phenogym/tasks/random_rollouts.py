"""What a little random play shows of an environment: the spread of its observations, and what tells it from others."""

import copy
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from phenogym.errors import InputError
from phenogym.masks import made_legal
from phenogym.networks.codec import ObservationCodec
from phenogym.networks.coding import Coding, input_groups
from phenogym.networks.scaling import Scaling
from phenogym.tasks.layers import layer_names
from phenogym.tasks.seeds import FIRST_PROBE_SEED
from phenogym.tasks.stepping import Moment, moments
from phenogym.tasks.task import Task
from phenogym.workers import watchdog
from phenogym.workers.workers import Workers

MOST_OBSERVATIONS, LEAST_OBSERVATIONS, MOST_VALUES = 1_000, 50, 10_000_000
LONGEST_EPISODE, COMPARED_STEPS, ACTIONS = 200, 20, 100


class Fingerprint(NamedTuple):
    """What some code did when it was tried on fixed inputs."""

    layers: tuple[str, ...] = ()
    """The classes of an environment and its wrappers."""
    brief: tuple[tuple[float, ...], ...] = ()
    """Series of results that rounding moves only a little. There are none if the code failed or cannot be repeated."""
    lengthy: tuple[float, ...] = ()
    """The results of longer play, which another CPU's rounding may change altogether."""
    inputs: str = ""
    """A digest of the inputs, if they were not the standard ones."""
    is_repeatable: bool = True
    """Whether one seed gave one result."""
    varies: bool = False
    """Whether two seeds gave two results."""
    data: str = ""
    """A digest of a table of examples, which needs no trial."""


@dataclass(frozen=True)
class _RandomPlay:
    task: Task
    first_seed: int
    timeout: float
    coding: Coding | None = None

    def __str__(self) -> str:
        return f"random actions on {self.task.spec.id} with seeds from {self.first_seed}"


def first_scaling(task: Task, coding: Coding, first_seed: int, workers: Workers) -> tuple[Scaling, int]:
    """The statistics of some observations under random actions, and the steps that it took to see them."""
    return workers.map(_measure, [_RandomPlay(task, first_seed, workers.time_limit, coding)])[0]


def fingerprint_of(task: Task, workers: Workers) -> Fingerprint:
    """Ours need none, since their ids change when they do.

    Raises:
        InputError: An episode depends on those before it, so that no score could be replayed.
    """
    if task.is_ours:
        return Fingerprint()
    return workers.map(_fingerprint, [_RandomPlay(task, FIRST_PROBE_SEED, workers.time_limit)])[0]


def _measure(play: _RandomPlay) -> tuple[Scaling, int]:
    assert play.coding
    codec = play.coding.observations
    rows: list[np.ndarray] = []
    wanted = _affordable_steps(codec)
    # An environment that fails does so again in training, which says where.
    with watchdog.watching(play, play.timeout), suppress(Exception), closing(play.task.make()) as env:
        actions = _some_actions(env, play.first_seed)
        for seed in count(play.first_seed):
            acted_on = (moment for moment in _episode(env, seed, actions, LONGEST_EPISODE, seed) if not moment.is_last)
            rows += (codec.exactly([moment.observation])[0] for moment in islice(acted_on, wanted - len(rows)))
            if len(rows) >= wanted:
                break
    return Scaling.of(np.array(rows).reshape(-1, codec.size), input_groups(play.coding)), len(rows)


def _fingerprint(play: _RandomPlay) -> Fingerprint:
    task, seed, found, is_dependent = play.task, play.first_seed, Fingerprint(), False
    codec = ObservationCodec(task.interface.observation_space)
    weights = np.cos(np.arange(codec.size))

    def series(env: gym.Env, seed: int, steps: int = COMPARED_STEPS) -> np.ndarray:
        """(2, steps): the rewards, and a number that stands for each observation. Every seed gets the same actions."""
        with np.errstate(invalid="ignore", over="ignore"):
            rows = [
                (np.asarray(moment.reward, float).item(), codec.encode([moment.observation])[0] @ weights)
                for moment in _episode(env, seed, actions, steps, play.first_seed)
            ]
        return np.transpose(rows)

    def alike(one: np.ndarray, other: np.ndarray) -> bool:
        return np.array_equal(one, other, equal_nan=True)

    with watchdog.watching(play, play.timeout), suppress(Exception):
        with closing(task.make()) as env:
            found, actions = Fingerprint(tuple(layer_names(env))), _some_actions(env, play.first_seed)
            first, other = series(env, seed), series(env, seed + 1)
            lengthy = series(env, seed + 2, _affordable_steps(codec))
            is_repeatable = alike(first, series(env, seed))
        if is_repeatable:
            brief = tuple(tuple(row.tolist()) for row in (*first, *other))
            totals = (lengthy.shape[1], *np.nan_to_num(lengthy).sum(axis=1).tolist())
            found = found._replace(brief=brief, lengthy=totals, varies=not alike(first, other))
        else:
            found = found._replace(is_repeatable=False, varies=True)
            with closing(task.make()) as env:
                is_dependent = alike(first, series(env, seed))
        if is_repeatable and task.wrappers:  # random play may neither earn a reward nor last to a time limit
            with closing(replace(task, wrappers=(_paying, *task.wrappers)).make()) as env:
                found = found._replace(brief=(*found.brief, tuple(series(env, seed)[0].tolist())))
    if is_dependent:
        raise InputError(
            f"Episodes of {task.spec.id} depend on each other: a seed gives another episode once others have been "
            "played. So a champion would not play alone as it did in training. Make reset(seed) restore all state, in "
            "the wrappers too. To standardise observations, use the setting scale_observations = true; to change the "
            "task as training goes on, use a curriculum."
        )
    return found


def _paying(env: gym.Env) -> gym.Env:
    return gym.wrappers.TransformReward(gym.wrappers.TimeLimit(env, 6), lambda reward: np.asarray(reward) + 1.0)


def _affordable_steps(codec: ObservationCodec) -> int:
    return min(max(MOST_VALUES // max(codec.size, 1), LEAST_OBSERVATIONS), MOST_OBSERVATIONS)


def _some_actions(env: gym.Env, seed: int) -> list[Any]:
    """To choose among, since a space takes longer to sample than many environments take to step."""
    space = copy.deepcopy(env.action_space)
    space.seed(seed + 2**31)
    return [space.sample() for _ in range(ACTIONS)]


def _episode(env: gym.Env, seed: int, actions: list[Any], most: int, choice_seed: int) -> Iterator[Moment]:
    rng = np.random.default_rng([choice_seed, 1])  # which is no echo of the environment's own
    choices = iter(rng.integers(len(actions), size=most).tolist())

    def act(_: Any, action_mask: Any = None) -> Any:
        action = copy.copy(actions[next(choices)])
        return action if action_mask is None else made_legal(action, action_mask, env.action_space, rng)

    return islice(moments(env, seed, act), most)
