"""Plays one job's episodes in one process: in lock-step on a simulation, and else by the plain loop."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.envs.simulation import Generators, Simulation
from phenogym.errors import EngineCrash, InputError
from phenogym.evaluation.jobs import Episodes, Job, objectives_of, reporting
from phenogym.evaluation.serial import play_serially
from phenogym.masks import KEY, can_be_masked
from phenogym.networks.batches import HeldPolicies, NetworkPolicies
from phenogym.policy import PolicyBatch
from phenogym.tasks.foreign import explaining_old_gym
from phenogym.workers import watchdog

ENGINE_RESTARTS = 2
_kept: dict[Any, Any] = {}


def run_job(job: Job) -> Episodes:
    for _ in range(ENGINE_RESTARTS):
        with suppress(EngineCrash):
            return _run_job(job)
    return _run_job(job)


def _run_job(job: Job) -> Episodes:
    if not job.task.native:
        with _opened(job) as env, explaining_old_gym(job.task.spec.id, job.task.make):
            return play_serially(job, env)
    results, decoded, policies = [], None, None
    with _opened(job) as simulation:
        for start in range(0, len(job.members), job.width):
            wave = job.part(start, start + job.width)
            with reporting(wave, job.timeout):
                if policies is None or wave.numbers != decoded:
                    policies, decoded = wave.candidates.batch(), wave.numbers
                results.append(_play(wave, simulation, policies))
    return Episodes.join(results)


@contextmanager
def _opened(job: Job) -> Iterator[Any]:
    """A simulation, or else an environment. One that is slow to open is kept, in case the next job needs the same."""
    task = job.task
    key = (task.native, job.width) if task.native else (task.spec.id, repr((task.spec, task.kwargs)), task.is_reusable)
    with watchdog.watching(job, job.timeout):
        simulation: Any = _kept.pop(key, None) or (task.open(job.width) if task.native else task.make())
    keep = False
    try:
        yield simulation
        keep = simulation.slow_to_open and watchdog.in_worker() if task.native else task.is_reusable
    finally:
        if keep:
            close_kept()
            _kept[key] = simulation
        else:
            simulation.close()


def close_kept() -> None:
    while _kept:
        _kept.popitem()[1].close()


def _play(wave: Job, simulation: Simulation, policies: PolicyBatch) -> Episodes:
    count = len(wave.members)
    lanes, meter = np.arange(count), wave.meter()
    returns, (lengths, losses) = np.zeros(count), np.zeros((2, count), np.int64)
    limit, patience = wave.task.max_steps or -1, wave.options.patience or -1
    simulation.hope = wave.options.hope
    simulation.reset(lanes, Generators(wave.seeds, reset_once=True))
    if isinstance(policies, NetworkPolicies):
        policies.meter = meter
    policies.reset(wave.members, wave.seeds)
    deadline = time.monotonic() + wave.timeout
    may_skip = wave.options.skips_frames and simulation.can_hold and patience < 0
    held = policies if may_skip and isinstance(policies, HeldPolicies) else None
    as_actions = simulation.as_actions if isinstance(policies, NetworkPolicies) else simulation.as_bounded_actions
    has_masks = not wave.task.is_ours and can_be_masked(simulation.action_space) and KEY in simulation.info()
    while len(lanes):
        if has_masks:
            simulation.step(lanes, as_actions(policies.act(lanes, simulation.observations, simulation.info()[KEY])))
        elif held:
            steps = held.repeat if limit < 0 else min(held.repeat, limit - lengths.item(lanes[0]))
            actions = simulation.as_actions(held.decide(lanes, simulation.observations))
            lengths[lanes] += simulation.hold(lanes, actions, steps)[lanes] - 1  # the tally counts the last
        else:
            simulation.step(lanes, as_actions(policies.act(lanes, simulation.observations)))
        if min(len(simulation.observations), len(simulation.rewards), len(simulation.ended)) < count:
            raise InputError("A simulation must keep a row for every lane. Write into rewards[lanes], not rewards.")
        lanes = lanes[: _tally(lanes, simulation.rewards, simulation.ended, limit, patience, returns, lengths, losses)]
        if len(lanes) and time.monotonic() > deadline:
            raise watchdog.timed_out(wave, wave.timeout)
    info = simulation.info()
    if "blew_up" in info:
        returns[info["blew_up"][:count]] = np.nan
    successes = info["is_success"][:count].astype(bool) if "is_success" in info else None
    behaviours = info["behaviour"][:count].astype(float).reshape(count, -1) if "behaviour" in info else None
    objectives = objectives_of(info, wave.options.objectives, count) if wave.options.objectives else None
    return Episodes(returns, lengths, successes, behaviours, objectives, meter.moments if meter else None)


@lean_kernel
def _tally(
    lanes: np.ndarray, rewards: np.ndarray, ended: np.ndarray, limit: int, patience: int,
    returns: np.ndarray, lengths: np.ndarray, losses: np.ndarray,
) -> int:  # fmt: skip
    """Count a step. Moves the lanes that go on to the front of `lanes`, and returns their number."""
    playing = 0
    for lane in lanes:
        returns[lane] += rewards[lane]
        lengths[lane] += 1
        losses[lane] = losses[lane] + 1 if rewards[lane] < 0 else 0
        if not ended[lane] and lengths[lane] != limit and losses[lane] != patience:
            lanes[playing] = lane
            playing += 1
    return playing
