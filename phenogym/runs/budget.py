"""How long a run may go on: in generations, environment steps or CPU seconds."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

UNITS = {"generations": "generation", "steps": "step", "seconds": "CPU second"}


class Spent(NamedTuple):
    """How much of one limit is used."""

    unit: str
    used: float
    total: float


def overlaid(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Each over those before it. A new budget replaces the old one whole, whatever its unit."""
    values: dict[str, Any] = {}
    for changes in layers:
        replaced = UNITS if UNITS.keys() & changes.keys() else {}
        values = {name: value for name, value in values.items() if name not in replaced} | dict(changes)
    return values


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
