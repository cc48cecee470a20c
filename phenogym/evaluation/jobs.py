"""A job of episodes for one process, and what comes of it."""

import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from phenogym.errors import (
    EngineCrash,
    EvaluationError,
    EvaluationTimeout,
    PhenogymError,
    raise_if_interrupted,
    unknown,
)
from phenogym.evaluation.candidates import Candidates
from phenogym.networks.batches import Meter
from phenogym.tasks.task import Task
from phenogym.workers import watchdog


@dataclass(frozen=True)
class Episodes:
    """What happened, with episodes along the leading axes. What the environment does not report is None."""

    returns: np.ndarray
    lengths: np.ndarray
    successes: np.ndarray | None
    behaviours: np.ndarray | None
    objectives: np.ndarray | None = None
    """Those after the return."""
    moments: np.ndarray | None = None
    """Of each episode's observations: see `Meter`."""

    @classmethod
    def join(cls, parts: Sequence[Self], axis: int = 0) -> Self:
        if len(parts) == 1:
            return parts[0]
        if any(part.successes is not None for part in parts):  # some environments mention success only when it comes
            parts = [
                part if part.successes is not None else replace(part, successes=np.zeros_like(part.returns, bool))
                for part in parts
            ]
        columns: Any = zip(*(vars(part).values() for part in parts), strict=True)
        joined: Any = (
            None if any(rows is None for rows in column) else np.concatenate(column, axis) for column in columns
        )
        return cls(*joined)

    @classmethod
    def placed(cls, count: int, parts: Iterable[tuple[np.ndarray, Self]]) -> Self:
        """With `count` rows, from parts at their indices. What is missing is NaN if it is a score, and else 0."""
        columns: dict[str, Any] = dict.fromkeys(field.name for field in fields(cls))
        for indices, part in parts:
            for name, rows in vars(part).items():
                if rows is not None and columns[name] is None:
                    blank = np.nan if name in ("returns", "behaviours", "objectives") else 0
                    columns[name] = np.full((count, *rows.shape[1:]), blank, rows.dtype)
                if rows is not None:
                    columns[name][indices] = rows
        return cls(**columns)

    def by_candidate(self, count: int) -> Self:
        """With the leading axes (candidates, episodes)."""
        columns: Any = (
            rows if rows is None else rows.reshape(count, -1, *rows.shape[1:]) for rows in vars(self).values()
        )
        return type(self)(*columns)


class EpisodeOptions(NamedTuple):
    """How a run's episodes differ from others."""

    patience: int = 0
    """An episode is cut off after this many negative rewards running; 0 for never."""
    objectives: tuple[str, ...] = ()
    """Keys of the last info to report."""
    measures: bool = False
    """Whether to report the moments of the observations."""
    skips_frames: bool = False
    """Whether a simulation may use `hold` for a policy that holds its actions."""
    endless_steps: int | None = None
    """With no time limit, an episode this long is an error."""
    hope: float = 0.0
    """See `Simulation.hope`."""


class Label(NamedTuple):
    """Some episodes, in words."""

    numbers: Sequence[int]
    env_id: str
    seeds: Sequence[int]

    def __str__(self) -> str:
        def span(noun: str, values: Sequence[int]) -> str:
            low, high = min(values), max(values)
            return f"{noun} {low}" if low == high else f"{noun}s {low} to {high}"

        return f"{span('candidate', self.numbers)} on {self.env_id} with {span('seed', self.seeds)}"


@dataclass(frozen=True)
class Job:
    """Episode ``i`` is played by ``candidates[members[i]]`` from ``seeds[i]``. Members are in rising order."""

    task: Task
    candidates: Candidates
    members: np.ndarray
    seeds: list[int]
    numbers: Sequence[int]
    """What the caller knows each candidate by."""
    timeout: float
    options: EpisodeOptions

    @property
    def width(self) -> int:
        return min(self.task.max_lanes, self.candidates.max_lanes, len(self.members))

    def part(self, start: int, stop: int) -> "Job":
        members = self.members[start:stop]
        needed = range(members[0], members[-1] + 1)
        numbers = self.numbers[needed.start : needed.stop]
        candidates, seeds = self.candidates.take(needed), self.seeds[start:stop]
        return replace(self, candidates=candidates, members=members - members[0], seeds=seeds, numbers=numbers)

    @property
    def may_share_process(self) -> bool:
        """Whether it runs no code but ours, which leaves the global generators alone."""
        kinds = [self.task.native and self.task.native.kind, type(getattr(self.candidates, "agent", None))]
        return all(kind and kind.__module__.startswith("phenogym.") for kind in kinds)

    def meter(self) -> Meter | None:
        return self.candidates.meter(len(self.members)) if self.options.measures else None

    def __str__(self) -> str:
        return str(Label(self.numbers, self.task.spec.id, self.seeds))


@contextmanager
def reporting(what: object, timeout: float) -> Iterator[None]:
    """Any error in the block, or a hang in a worker, becomes an `EvaluationError` that names `what`."""
    try:
        with watchdog.watching(what, timeout):
            yield
    except (EvaluationTimeout, EngineCrash):
        raise
    except (Exception, SystemExit) as error:
        raise_if_interrupted(error)
        # The traceback goes in as text, since not every exception survives the trip from a worker.
        cause = str(error) if isinstance(error, PhenogymError) else "".join(traceback.format_exception(error))
        raise EvaluationError(f"Evaluation failed for {what}:\n{cause}".rstrip()) from error


def objectives_of(info: Mapping[str, np.ndarray], keys: Sequence[str], count: int) -> np.ndarray:
    """(count, keys). A key with a minus before it is negated, unless the info has it with that minus."""
    columns = []
    for given in keys:
        key = given if given in info else given.removeprefix("-")
        if key not in info or info[key].ndim != 1 or info[key].dtype.kind not in "biuf":
            numbers = [name for name, rows in info.items() if rows.ndim == 1 and rows.dtype.kind in "biuf"]
            raise unknown("objective, as a number in the last info,", key, ["size", *numbers])
        columns.append(info[key][:count] * (1.0 if key == given else -1.0))
    return np.stack(columns, axis=1, dtype=float)
