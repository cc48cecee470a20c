"""How long a run may go on: in generations, environment steps or CPU seconds."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import psutil


class Spent(NamedTuple):
    """How much of one limit is used."""

    unit: str
    used: float
    total: float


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
