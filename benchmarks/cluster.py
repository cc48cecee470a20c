"""A generation on two Dask workers against two local ones, and what limits it on more."""

import statistics
import tempfile
import time
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

from distributed import LocalCluster

from benchmarks.measure import evolution, row, timed
from phenogym.evaluation.evaluator import Evaluator
from phenogym.runs.folder import RunFolder
from phenogym.runs.journal import Journal
from phenogym.workers.cluster import executing
from phenogym.workers.workers import Workers

ENV, POPULATION, ROUNDS, MANY = "phenogym/Quadruped-v1", 2_000, 15, 64
OPTIONS = {"engine": "compiled"}  # for validation too, so that one evaluator plays every episode


class Meter(Executor):
    """Counts the bytes that it is given, and the seconds for which it works."""

    sent = seconds = 0.0

    def submit(self, function: Any, /, *arguments: Any, **_: Any) -> Future:
        future: Future = Future()
        self.sent += len(arguments[0])
        self.seconds += timed(lambda: future.set_result(function(*arguments)))
        return future


def main() -> None:
    local = evolution("hyperneat", ENV, 2, env_kwargs=OPTIONS, population=POPULATION)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        executing(cluster.scheduler_address, None, 1) as (executor, workers),
    ):
        remote = evolution("hyperneat", ENV, Workers(workers, executor), env_kwargs=OPTIONS, population=POPULATION)
        turns = [[run.advance() for run in (remote, local)] for _ in range(1 + ROUNDS)]
        per_job = timed(lambda: list(executor.map(abs, range(500)))) / 500
    same = all(there[0] == here[0] for there, here in turns)
    ours, theirs = (
        statistics.mean(t["evaluation"] + t["breeding"] for _, t in side) for side in zip(*turns[1:], strict=True)
    )
    name = f"A generation of {POPULATION:,} quadrupeds on Dask; {'the same' if same else 'ANOTHER'} history"
    row(name, f"{ours:.2f} s", f"local workers: {theirs:.2f} s", ours / theirs)

    local.objective.evaluator = Evaluator(local.objective.problem.task, Workers(MANY, meter := Meter()))
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        Journal(local, RunFolder(Path(folder))).add(*local.advance())
        serial = time.perf_counter() - started - meter.seconds + MANY * per_job
    row(f"Split for {MANY} workers: sent", f"{meter.sent / 1e6:.2f} MB")
    row("Its serial part", f"{1e3 * serial:.0f} ms, with {1e3 * per_job:.1f} ms a job in Dask")
    row("Its parallel part", f"{meter.seconds:.1f} s")
    row(f"So the speed-up to expect on {MANY}", "", "", (meter.seconds + serial) / (meter.seconds / MANY + serial))
