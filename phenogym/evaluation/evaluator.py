"""Splits an evaluation into jobs, and puts their results back in order."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from phenogym.errors import check_count
from phenogym.evaluation.candidates import Candidates, GenomeCandidates
from phenogym.evaluation.jobs import EpisodeOptions, Episodes, Job
from phenogym.evaluation.rollout import run_job
from phenogym.tasks.task import Task
from phenogym.workers.pace import Pace
from phenogym.workers.workers import Workers

MAX_EPISODES = 10_000_000


@dataclass(frozen=True)
class Evaluator:
    task: Task
    workers: Workers = field(default_factory=Workers)
    pace: Pace = field(default_factory=Pace)

    def run(
        self, candidates: Candidates, seeds: Sequence[int], numbers: Sequence[int] | None = None,
        options: EpisodeOptions | None = None,
    ) -> Episodes:  # fmt: skip
        """Play every candidate from every seed."""
        count = len(candidates)
        check_count("candidates × episodes", count * len(seeds), 1, MAX_EPISODES)
        members, timeout = np.repeat(np.arange(count), len(seeds)), self.workers.time_limit
        whole = Job(
            self.task,
            candidates,
            members,
            list(seeds) * count,
            numbers or range(count),
            timeout,
            options or EpisodeOptions(),
        )
        if self._may_stay_here(candidates) and self.pace.stays_here(len(members), self.task.max_lanes):
            started, played = time.perf_counter(), run_job(whole)
            self.pace.record(len(members), time.perf_counter() - started)
            return played.by_candidate(count)
        jobs = [whole.part(*span) for span in self.workers.spans(len(members), whole.width)]
        return Episodes.join(self.workers.map(run_job, jobs)).by_candidate(count)

    def _may_stay_here(self, candidates: Candidates) -> bool:
        """A user's own policy, a timeout and an executor always get the workers that were asked for."""
        is_light = self.task.native is not None and self.task.native.kind.is_light
        is_free = self.workers.executor is None and self.workers.timeout is None
        return is_light and is_free and isinstance(candidates, GenomeCandidates)
