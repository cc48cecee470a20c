"""The plain loop, for environments that are not batched.

One instance plays one episode at a time, so it need not be copyable and may share state with others of its kind.
"""

import logging
import math
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from phenogym.envs.single import SimulationEnv
from phenogym.errors import EvaluationError, InputError
from phenogym.evaluation.candidates import GenomeCandidates
from phenogym.evaluation.jobs import Episodes, Job, Label, objectives_of, reporting
from phenogym.masks import KEY, SOMETIMES, MaskedEnv, can_be_masked
from phenogym.networks.serial import Act
from phenogym.tasks.layers import outermost
from phenogym.workers import watchdog

NOTICE_AFTER = 3.0  # seconds of an episode that has no limit on its steps
BURST_SECONDS, LONGEST_BURST = 0.001, 100
_noticed: set[str] = set()


class _Ending(NamedTuple):
    total: float
    length: int
    info: Mapping[str, Any]
    has_mask: bool


def play_serially(job: Job, env: gym.Env) -> Episodes:
    parts: list[Episodes] = []
    width, inner = job.candidates.max_lanes, outermost(env)
    for start in range(0, len(job.members), width):
        wave = job.part(start, start + width)
        endings: list[_Ending] = []
        with reporting(wave, job.timeout):
            meter = wave.meter()
            players = wave.candidates.serial(wave.members, wave.seeds, meter)
        for episode, (member, seed) in enumerate(zip(wave.members.tolist(), wave.seeds, strict=True)):
            label = Label([wave.numbers[member]], job.task.spec.id, [seed])
            with reporting(label, job.timeout):
                observation, info = env.reset(seed=seed)
                # Gymnasium's own wrappers check only a first episode. After that, we count the steps for them.
                stepped = inner if parts or endings else env
                masked = MaskedEnv.of(stepped, observation, info)
                act = players.begin(episode, observation, masked)
                endings.append(_play(job, label, env, (masked or stepped).step, act, observation))
                if not masked and endings[-1].has_mask and _obeys(job):
                    raise InputError(SOMETIMES)
        with reporting(wave, job.timeout):
            parts.append(_episodes(endings, job, meter.moments if meter else None))
    return Episodes.join(parts)


def _play(job: Job, label: Label, env: gym.Env, step: Callable[[Any], Any], act: Act, observation: Any) -> _Ending:
    """Even a look at the clock would slow a cheap task, so steps are taken in bursts that last about a millisecond."""
    task, patience, total, losses, length, burst = job.task, job.options.patience, 0.0, 0, 0, 1
    limit, endless = task.max_steps, None if task.has_time_limit else job.options.endless_steps
    last, now = min(limit or math.inf, endless or math.inf), monotonic()
    deadline = alarm = now + job.timeout
    if not task.has_time_limit and task.spec.id not in _noticed:
        alarm = min(now + NOTICE_AFTER, deadline)
    while True:
        for length in range(length + 1, int(min(length + burst, last)) + 1):  # noqa: B020
            observation, reward, terminated, truncated, info = step(act(observation))
            if type(reward) is not float:
                reward = float(reward) if isinstance(reward, float) else np.asarray(reward, float).item()
            total += reward
            if terminated or truncated or (patience and (losses := losses + 1 if reward < 0 else 0) == patience):
                limit = length
                break
        if length == limit:
            break
        if length == endless:
            raise EvaluationError(f"The episode is still going after {length:,} steps. {_no_limit(task.spec.id)}")
        before, now = now, monotonic()
        burst = min(int(BURST_SECONDS * burst / (now - before + 1e-9)) + 1, LONGEST_BURST)
        if now > alarm:
            if alarm == deadline:
                raise watchdog.timed_out(label, job.timeout)
            alarm = deadline
            _noticed.add(task.spec.id)
            logging.getLogger("phenogym").warning(
                "An episode has run for %s steps. %s", f"{length:,}", _no_limit(task.spec.id)
            )
    blew_up = info.get("blew_up") and isinstance(env.unwrapped, SimulationEnv)
    # An environment may write its next episode's info over this one's.
    kept: dict[str, Any] = {key: np.array(info[key]) for key in ("is_success", "behaviour") if key in info}
    if job.options.objectives:
        kept |= {
            key: np.array(value).reshape(()) for key, value in info.items() if _is_number(value) and key not in kept
        }
    return _Ending(math.nan if blew_up else total, length, kept, KEY in info)


def _obeys(job: Job) -> bool:
    own = job.candidates
    reads_masks = isinstance(own, GenomeCandidates) and own.agent.interface.reading.action_masks
    return reads_masks and can_be_masked(job.task.interface.action_space)


def _is_number(value: Any) -> bool:
    return np.isscalar(value) or (isinstance(value, np.ndarray) and value.size == 1)


def _no_limit(env_id: str) -> str:
    return (
        f"{env_id} has no time limit, so a poor policy may never end an episode. Give it one, as in "
        '--env-set max_episode_steps=500 or env_kwargs={"max_episode_steps": 500}.'
    )


def _episodes(endings: list[_Ending], job: Job, moments: np.ndarray | None) -> Episodes:
    totals, lengths, infos, _ = zip(*endings, strict=True)
    successes = behaviours = objectives = None
    if any("is_success" in info for info in infos):  # some environments mention success only when it comes
        successes = np.array([bool(info.get("is_success", False)) for info in infos])
    if all("behaviour" in info for info in infos):
        behaviours = np.array([info["behaviour"].ravel() for info in infos], float)
    if keys := job.options.objectives:
        rows = (objectives_of({key: value[None] for key, value in info.items()}, keys, 1) for info in infos)
        objectives = np.concatenate(list(rows))
    return Episodes(np.array(totals), np.array(lengths), successes, behaviours, objectives, moments)
