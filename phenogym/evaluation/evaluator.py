"""Splits an evaluation into jobs, and puts their results back in order."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real

import numpy as np

from phenogym.errors import InputError
from phenogym.evaluation.candidates import Candidates
from phenogym.evaluation.pool import run_on_executor, run_on_pool
from phenogym.evaluation.rollout import Episodes, Job, run_job
from phenogym.evaluation.task import Task

DEFAULT_TIMEOUT = 600.0
JOBS_PER_WORKER = 4  # evens out episodes of unequal length
MAX_WORKERS, MAX_REMOTE_WORKERS = 1_024, 100_000
MAX_EPISODES = 10_000_000


@dataclass(frozen=True)
class Evaluator:
    task: Task
    workers: int = 1
    executor: Executor | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        check_count("workers", self.workers, 1, MAX_REMOTE_WORKERS if self.executor else MAX_WORKERS)
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout <= 1e6):
            raise InputError(f"Bad timeout = {self.timeout!r}: give seconds, above 0 and up to a million.")

    def run(
        self, candidates: Candidates, seeds: Sequence[int], numbers: Sequence[int] | None = None, patience: int = 0
    ) -> Episodes:
        """Play every candidate from every seed."""
        count = len(candidates)
        check_count("candidates × episodes", count * len(seeds), 1, MAX_EPISODES)
        members = np.repeat(np.arange(count), len(seeds))
        whole = Job(
            self.task,
            candidates,
            members,
            list(seeds) * count,
            numbers or range(count),
            self.timeout or DEFAULT_TIMEOUT,
            patience,
        )
        # Only a separate process can be stopped when it hangs, so a timeout asks for one.
        if self.workers == 1 and self.executor is None and self.timeout is None:
            return run_job(whole).by_candidate(count)
        jobs = self._split(whole)
        if self.executor:
            finished = dict(run_on_executor(run_job, jobs, self.executor))
        else:
            finished = dict(run_on_pool(run_job, jobs, self.workers))
        return Episodes.join([finished[index] for index in range(len(jobs))]).by_candidate(count)

    def _split(self, whole: Job) -> list[Job]:
        """A job for each worker, or several if they would still fill their lanes."""
        total = len(whole.members)
        rounds = min(max(total // (whole.width * self.workers), 1), JOBS_PER_WORKER)
        edges = np.linspace(0, total, min(rounds * self.workers, total) + 1).astype(int).tolist()
        return [whole.part(start, stop) for start, stop in pairwise(edges)]


def check_count(name: str, value: int, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= value <= high):
        raise InputError(f"Bad {name} = {value!r}: use a whole number from {low} to {high:,}.")
