"""Splits an evaluation into jobs, and puts their results back in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from phenogym.evaluation.candidates import Candidates
from phenogym.evaluation.jobs import Episodes, Job, Rules
from phenogym.evaluation.rollout import run_job
from phenogym.evaluation.task import Task
from phenogym.evaluation.workers import Workers, check_count

MAX_EPISODES = 10_000_000


@dataclass(frozen=True)
class Evaluator:
    task: Task
    workers: Workers = field(default_factory=Workers)

    def run(
        self, candidates: Candidates, seeds: Sequence[int], numbers: Sequence[int] | None = None,
        rules: Rules | None = None,
    ) -> Episodes:  # fmt: skip
        """Play every candidate from every seed."""
        count = len(candidates)
        check_count("candidates × episodes", count * len(seeds), 1, MAX_EPISODES)
        members, timeout = np.repeat(np.arange(count), len(seeds)), self.workers.time_limit
        whole = Job(
            self.task, candidates, members, list(seeds) * count, numbers or range(count), timeout, rules or Rules()
        )
        jobs = [whole.part(*span) for span in self.workers.spans(len(members), whole.width)]
        return Episodes.join(self.workers.map(run_job, jobs)).by_candidate(count)
