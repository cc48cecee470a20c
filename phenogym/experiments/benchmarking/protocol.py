"""The benchmark's tasks, budgets and scales. They are fixed for each version, in ``assets/benchmark/protocol.toml``."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from phenogym.errors import InputError, unknown
from phenogym.settings import ASSETS, Settings, listed, read_toml

FOLDER = ASSETS / "benchmark"
EVOLVED = "evolved"


class BenchmarkTask(Settings):
    tests: str
    """The capability."""
    env: str
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    measure: Literal["return", "success"] = "return"
    """Of the champion's test episodes: their mean return, or the share that succeed."""
    tested_on: tuple[str, ...] = ()
    """Variants that no run trains on. The measure is then the mean over those."""
    random: float
    """The measure of random play, which scores 0."""
    top: float
    """The measure that scores 1."""
    top_is: str
    steps: dict[str, int]
    """By budget."""
    test_episodes: int
    settings: dict[str, Any] = {}  # noqa: RUF012
    """Of every agent's runs, unless it brings its own."""
    ours: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """What our agents bring, beyond their presets: by name, over what `EVOLVED` has for all but the baselines."""
    in_mean: bool = True
    """Whether it counts toward the mean. Tasks with pictures do not, since many agents cannot take those."""
    is_optional: bool = False
    """Whether it is played only when it is named."""

    def score(self, measure: float) -> float:
        return (measure - self.random) / (self.top - self.random)


class Contestant(Settings):
    """An agent whose results ship with the package."""

    agent: str
    presets: bool = True
    also: tuple[str, ...] = ()
    """The optional tasks that it plays."""
    without: tuple[str, ...] = ()

    @property
    def tasks(self) -> list[str]:
        return [name for name in (*protocol().chosen(None), *self.also) if name not in self.without]


class Protocol(Settings):
    version: int
    seeds: dict[str, int]
    """By budget."""
    tasks: dict[str, BenchmarkTask]
    references: tuple[Contestant, ...]

    def check_budget(self, budget: str) -> None:
        if not isinstance(budget, str) or budget not in self.seeds:
            raise unknown("budget", budget, self.seeds)

    def chosen(self, names: Sequence[str] | None) -> dict[str, BenchmarkTask]:
        """In the protocol's order. Raises `InputError` for a name that is no task's."""
        if names is None:
            return {name: task for name, task in self.tasks.items() if not task.is_optional}
        if not (names := list(listed(names))):
            raise InputError(f"No task is named. Give some of {', '.join(self.tasks)}, or leave that out.")
        for name in names:
            if name not in self.tasks:
                raise unknown("task", name, self.tasks)
        return {name: task for name, task in self.tasks.items() if name in names}


@cache
def protocol() -> Protocol:
    return Protocol.parse(read_toml(FOLDER / "protocol.toml"), "key")
