"""The lock-step loop, which plays one job's episodes in one process."""

import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from phenogym.compiled import kernel
from phenogym.envs.simulation import Generators, Simulation
from phenogym.errors import EngineCrash, EvaluationError, EvaluationTimeout, PhenogymError, unknown
from phenogym.evaluation import watchdog
from phenogym.evaluation.candidates import Candidates
from phenogym.evaluation.task import Task
from phenogym.policy import PolicyBatch

ENGINE_RESTARTS = 2
_kept: dict[Any, Simulation] = {}


@dataclass(frozen=True)
class Episodes:
    """What happened, with episodes along the leading axes. What the environment does not report is None."""

    returns: np.ndarray
    lengths: np.ndarray
    successes: np.ndarray | None
    behaviours: np.ndarray | None
    objectives: np.ndarray | None = None
    """Those after the return."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if any(part.successes is not None for part in parts):  # some environments mention success only when it comes
            parts = [
                part if part.successes is not None else replace(part, successes=np.zeros(len(part.returns), bool))
                for part in parts
            ]
        columns: Any = zip(*(vars(part).values() for part in parts), strict=True)
        joined: Any = (None if any(rows is None for rows in column) else np.concatenate(column) for column in columns)
        return cls(*joined)

    def by_candidate(self, count: int) -> Self:
        """With the leading axes (candidates, episodes)."""
        columns: Any = (
            rows if rows is None else rows.reshape(count, -1, *rows.shape[1:]) for rows in vars(self).values()
        )
        return type(self)(*columns)


class Rules(NamedTuple):
    """How training episodes differ from others."""

    patience: int = 0
    """An episode is cut off after this many negative rewards running; 0 for never."""
    objectives: tuple[str, ...] = ()
    """Keys of the last info to report."""


@dataclass(frozen=True)
class Job:
    """Episode ``i`` is played by ``candidates[members[i]]`` from ``seeds[i]``. Members are in rising order."""

    task: Task
    candidates: Candidates
    members: np.ndarray
    seeds: list[int]
    numbers: Sequence[int]
    """What the caller knows each candidate by."""
    timeout: float
    rules: Rules

    @property
    def width(self) -> int:
        return min(self.task.max_lanes, self.candidates.max_lanes, len(self.members))

    def part(self, start: int, stop: int) -> "Job":
        members = self.members[start:stop]
        needed = range(members[0], members[-1] + 1)
        numbers = self.numbers[needed.start : needed.stop]
        candidates, seeds = self.candidates.take(needed), self.seeds[start:stop]
        return replace(self, candidates=candidates, members=members - members[0], seeds=seeds, numbers=numbers)

    def __str__(self) -> str:
        def span(noun: str, values: Sequence[int]) -> str:
            low, high = min(values), max(values)
            return f"{noun} {low}" if low == high else f"{noun}s {low} to {high}"

        return f"{span('candidate', self.numbers)} on {self.task.spec.id} with {span('seed', self.seeds)}"


def run_job(job: Job) -> Episodes:
    for _ in range(ENGINE_RESTARTS):
        with suppress(EngineCrash):
            return _run_job(job)
    return _run_job(job)


def _run_job(job: Job) -> Episodes:
    results, decoded, policies = [], None, None
    with _opened(job) as simulation:
        for start in range(0, len(job.members), job.width):
            wave = job.part(start, start + job.width)
            try:
                with watchdog.watching(wave, job.timeout):
                    if policies is None or wave.numbers != decoded:
                        policies, decoded = wave.candidates.batch(job.task), wave.numbers
                    results.append(_play(wave, simulation, policies))
            except (EvaluationTimeout, EngineCrash):
                raise
            except Exception as error:
                # The traceback goes in as text, since not every exception survives the trip from a worker.
                cause = str(error) if isinstance(error, PhenogymError) else "".join(traceback.format_exception(error))
                raise EvaluationError(f"Evaluation failed for {wave}:\n{cause}".rstrip()) from error
    return Episodes.join(results)


@contextmanager
def _opened(job: Job) -> Iterator[Simulation]:
    """A pool's worker keeps a simulation that is slow to open, in case the next job needs the same."""
    key = (job.task.native, job.width)
    with watchdog.watching(job, job.timeout):
        simulation = _kept.pop(key, None) or job.task.open(job.width)
    keep = False
    try:
        yield simulation
        keep = simulation.slow_to_open and watchdog.in_worker()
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
    lanes = np.arange(count)
    returns, (lengths, losses) = np.zeros(count), np.zeros((2, count), np.int64)
    limit, patience = wave.task.max_steps or -1, wave.rules.patience or -1
    simulation.reset(lanes, Generators(wave.seeds))
    policies.reset(wave.members, wave.seeds)
    deadline = time.monotonic() + wave.timeout
    while len(lanes):
        actions = policies.act(lanes, simulation.observations)
        simulation.step(lanes, simulation.as_actions(actions))
        lanes = lanes[: _tally(lanes, simulation.rewards, simulation.ended, limit, patience, returns, lengths, losses)]
        if len(lanes) and time.monotonic() > deadline:
            raise watchdog.timed_out(wave, wave.timeout)
    info = simulation.info()
    if "blew_up" in info:
        returns[info["blew_up"][:count]] = np.nan
    successes = info["is_success"][:count].astype(bool) if "is_success" in info else None
    behaviours = info["behaviour"][:count].astype(float).reshape(count, -1) if "behaviour" in info else None
    return Episodes(returns, lengths, successes, behaviours, _objectives(info, wave.rules.objectives, count))


def _objectives(info: Mapping[str, np.ndarray], keys: Sequence[str], count: int) -> np.ndarray | None:
    for key in keys:
        if key not in info or info[key].ndim != 1 or info[key].dtype.kind not in "biuf":
            numbers = [name for name, rows in info.items() if rows.ndim == 1 and rows.dtype.kind in "biuf"]
            raise unknown("objective, as a number in the last info,", key, ["size", *numbers])
    return np.stack([info[key][:count] for key in keys], axis=1, dtype=float) if keys else None


@kernel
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
