"""Where jobs run: in this process, in the local pool, or on an executor."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from phenogym.errors import InputError, check_count
from phenogym.workers.pool import run_on_executor, run_on_pool

DEFAULT_TIMEOUT = 600.0
JOBS_PER_WORKER = 4  # evens out episodes of unequal length
MAX_WORKERS, MAX_REMOTE_WORKERS = 1_024, 100_000


@dataclass(frozen=True)
class Workers:
    count: int = 1
    executor: Executor | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        check_count("workers", self.count, 1, MAX_REMOTE_WORKERS if self.executor else MAX_WORKERS)
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout <= 1e6):
            raise InputError(f"Bad timeout = {self.timeout!r}: give seconds, above 0 and up to a million.")

    @property
    def time_limit(self) -> float:
        return self.timeout or DEFAULT_TIMEOUT

    @property
    def in_this_process(self) -> bool:
        """Only a separate process can be stopped when it hangs, so a timeout asks for one."""
        return self.count == 1 and self.executor is None and self.timeout is None

    def spans(self, total: int, width: int) -> list[tuple[int, int]]:
        """Cuts `total` items into a job for each worker, or into several if each would still have `width` items."""
        if self.in_this_process:
            return [(0, total)]
        rounds = min(max(total // (width * self.count), 1), JOBS_PER_WORKER)
        return list(pairwise(np.linspace(0, total, min(rounds * self.count, total) + 1).astype(int).tolist()))

    def map(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        if self.in_this_process:
            return [function(job) for job in jobs]
        if self.executor:
            finished = dict(run_on_executor(function, jobs, self.executor))
        else:
            finished = dict(run_on_pool(function, jobs, self.count))
        return [finished[index] for index in range(len(jobs))]
