"""How long a run may go on: in generations, environment steps or CPU seconds."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil


class Spent(NamedTuple):
    """How much of one limit is used."""

    unit: str
    used: float
    total: float


class Stopwatch:
    """The time of one generation, from when this is made."""

    def __init__(self, counts_cpu: bool) -> None:
        self._started, self._cpu, self._breeding = time.perf_counter(), cpu_seconds() if counts_cpu else None, 0.0

    @contextmanager
    def breeding(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._breeding += time.perf_counter() - started

    def timing(self) -> dict[str, float]:
        """All that was not breeding counts as evaluation."""
        seconds = {"evaluation": time.perf_counter() - self._started - self._breeding, "breeding": self._breeding}
        seconds |= {} if self._cpu is None else {"cpu": max(cpu_seconds() - self._cpu, 0)}
        return {name: round(value, 6) for name, value in seconds.items()}


def seconds_of(timing: Mapping[str, float]) -> float:
    """A generation's CPU seconds, or where those were not measured, its seconds on the clock."""
    return timing.get("cpu", timing["evaluation"] + timing["breeding"])


def cpu_seconds() -> float:
    """Of this process and all under it, such as workers and Doom's engines."""
    total, own = 0.0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
