"""What a card holds, and its file. The references that ship are such a file too."""

import json
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from phenogym.errors import InputError
from phenogym.experiments import statistics
from phenogym.experiments.benchmarking.protocol import FOLDER, protocol
from phenogym.experiments.statistics import Estimate
from phenogym.settings import Settings, read_limited
from phenogym.storage.files import write_text
from phenogym.storage.migrations import FORMAT_VERSION, check_version

FILE, MAX_BYTES = "card.json", 20_000_000


class RunResult(Settings):
    seed: int
    measure: float
    """In the task's own units."""
    steps: int
    seconds: float
    """The CPU's."""
    curve: Annotated[tuple[tuple[int, float], ...], Field(min_length=1)]
    """The steps taken, and the champion's validation return by then."""


class TaskResult(Settings):
    runs: tuple[RunResult, ...] = ()
    failures: tuple[str, ...] = ()
    unfit: str = ""
    """Why the agent cannot play the task, if it cannot."""
    tuned: bool = False
    """Whether the agent had settings for this task."""


class AgentResult(Settings):
    label: Annotated[str, Field(max_length=200)]
    tasks: dict[str, TaskResult]

    @property
    def failures(self) -> list[str]:
        return [f"{self.label} on {name}, {why}" for name, own in self.tasks.items() for why in own.failures]

    def over(self, earlier: "AgentResult") -> Self:
        """With the tasks of `earlier` that it lacks."""
        tasks = earlier.tasks | self.tasks
        return self.model_copy(update={"tasks": {name: tasks[name] for name in protocol().chosen(list(tasks))}})

    def scores(self, task: str) -> np.ndarray:
        """Of each run."""
        runs = self.tasks[task].runs if task in self.tasks else ()
        return np.array([protocol().tasks[task].score(run.measure) for run in runs])

    def score(self, task: str) -> Estimate | None:
        return statistics.trimmed_mean(scores) if len(scores := self.scores(task)) else None

    def mean(self) -> Estimate | None:
        """Over the tasks that count, if it has every run of each. A seed's runs of all of them are one sample."""
        counted = [name for name, task in protocol().tasks.items() if task.in_mean]
        scores = [self.scores(name) for name in counted]
        if not min(map(len, scores)) or len(set(map(len, scores))) > 1 or any(self.tasks[n].failures for n in counted):
            return None
        return statistics.trimmed_mean(np.mean(scores, axis=0))


class Results(Settings):
    format_version: int = FORMAT_VERSION
    protocol: int
    budget: str
    agents: tuple[AgentResult, ...]

    @classmethod
    def read(cls, path: str | Path, budget: str) -> Self:
        """From a card's folder or its file. Raises `InputError` unless it is of this protocol and that budget."""
        path = path / FILE if (path := Path(path).expanduser()).is_dir() else path
        data = read_limited(path, MAX_BYTES)
        try:
            table = json.loads(data)
            check_version(table["format_version"])
            results = cls.parse(table, "key")
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path} is not a card ({error}). Give a benchmark's folder, or its {FILE}.") from None
        if (results.protocol, results.budget) != (protocol().version, budget):
            raise InputError(
                f"{path} is of version {results.protocol} at the budget {results.budget!r:.30}, so it cannot be set "
                f"beside version {protocol().version} at {budget!r}. Run that agent again."
            )
        protocol().chosen([name for agent in results.agents for name in agent.tasks] or None)
        return results

    def write(self, path: Path) -> None:
        table = self.model_dump(exclude_defaults=True)
        write_text(path, json.dumps({"format_version": self.format_version} | table, separators=(",", ":")) + "\n")


def references_file(budget: str) -> Path:
    return FOLDER / f"references-{budget}.json"


def references(budget: str) -> tuple[AgentResult, ...]:
    path = references_file(budget)
    return Results.read(path, budget).agents if path.exists() else ()
