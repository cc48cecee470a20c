"""A user's fitness function as an objective. Each call of it counts as an episode of one step."""

import inspect
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, cycle
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phenogym.agents.base import Agent
from phenogym.agents.blueprint import Blueprint
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import EvaluationError, InputError
from phenogym.evaluation import watchdog
from phenogym.evaluation.jobs import Episodes
from phenogym.evaluation.objectives import Objective, Scores
from phenogym.evaluation.workers import Workers
from phenogym.interface import Interface
from phenogym.losses import Loss
from phenogym.search.base import Genomes
from phenogym.search.settings import MAX_OBJECTIVES

SHARED_WATCH = 1.0  # seconds; quick calls share one setting of the watchdog
LEAST_CALLS = 16  # of a job, before a worker is given several
_NUMBERS = {float, np.float64, np.float32, int}


class Score(NamedTuple):
    """What a fitness function returns when it has more to say than a fitness."""

    fitness: ArrayLike
    """A number, or one for each objective. Higher is better."""
    behaviour: ArrayLike | None = None
    """Descriptors, for novelty search or MAP-Elites."""
    improved: EvolvedPolicy | None = None
    """A changed copy of the network, whose fitness this is. It takes the network's place as a parent."""


def function_name(function: Any) -> str:
    """Fit for a folder's name."""
    return re.sub(r"\W", "", getattr(function, "__name__", "").replace("<lambda>", ""))[:40] or "fitness"


@dataclass
class FunctionObjective(Objective):
    function: Callable[..., Any]
    name: str
    interface: Interface
    workers: Workers
    wants_behaviours: bool
    """Whether a pair that the function returns is a fitness and a behaviour, and not two objectives."""
    declared: bool | None = None
    """Whether it is deterministic. By default it is, unless the function has a parameter ``seed``."""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"Bad fitness = {self.function!r:.60}: give a function from a network to a number.")
        self.task, self._seeded = None, "seed" in inspect.signature(self.function).parameters
        self.deterministic = not self._seeded if self.declared is None else self.declared

    @cached_property
    def loss(self) -> Loss | None:
        return self.function if isinstance(self.function, Loss) else None

    def blueprint(self, name: str, agent: Agent) -> Blueprint:
        return Blueprint(name, agent, self.name, {}, ("fitness",))

    def with_options(self, options: Mapping[str, Any]) -> Objective:
        raise InputError("A curriculum changes an environment's options. For another fitness function, use start_from.")

    def score(self, blueprint: Blueprint, genomes: Genomes, seeds: Sequence[int], training: bool = False) -> Scores:
        whole = _Calls(
            self.function, self._seeded, blueprint, genomes, range(len(genomes)), seeds, self.workers.time_limit
        )
        jobs = [whole.part(range(*span)) for span in self.workers.spans(len(genomes), LEAST_CALLS)]
        results = [result for part in self.workers.map(_call_all, jobs) for result in part]
        lengths = np.ones(len(results), np.int64)
        if _NUMBERS.issuperset(map(type, results)):
            return Scores(Episodes(np.array(results, float), lengths, None, None).by_candidate(len(genomes)))
        scores = [self._as_score(result) for result in results]
        fitness = _table([score.fitness for score in scores], "fitness", MAX_OBJECTIVES)
        described = any(score.behaviour is not None for score in scores)
        behaviours = (
            _table([s.behaviour if s.behaviour is not None else np.nan for s in scores], "behaviour")
            if described
            else None
        )
        episodes = Episodes(fitness[:, 0], lengths, None, behaviours, fitness[:, 1:] if fitness.shape[1] > 1 else None)
        improved = [score.improved for score in scores[len(seeds) - 1 :: len(seeds)]]
        return Scores(episodes.by_candidate(len(genomes)), EvolvedPolicy.improved(improved, blueprint, genomes))

    def _as_score(self, result: Any) -> Score:
        if isinstance(result, Score):
            return result
        is_pair = isinstance(result, tuple | list) and len(result) == 2
        return Score(*result) if is_pair and self.wants_behaviours else Score(result)


def _table(values: list[Any], what: str, most: float = np.inf) -> np.ndarray:
    """A row of numbers from each of `values`. A lone NaN or infinity stands for a whole row of failure."""
    rows = []
    for value in values:
        try:
            row = np.asarray(value)
        except ValueError:
            row = np.asarray(None)
        if row.dtype.kind not in "biuf" or row.ndim > 1 or not 1 <= row.size <= most:
            shown = f"an array of {row.shape}" if row.ndim else f"{value!r:.60}"
            remedy = (
                "a list of numbers" if what == "behaviour" else f"one number, or up to {most} as several objectives"
            )
            raise EvaluationError(f"The fitness function returned {shown} as a {what}. Return {remedy}.")
        rows.append(row.astype(float).ravel())
    width = max(map(len, rows))
    if short := next((len(row) for row in rows if len(row) < width and (len(row) > 1 or np.isfinite(row[0]))), 0):
        raise EvaluationError(
            f"The fitness function's {what} has {width} values for one network and {short} for another. "
            "Return the same number for all."
        )
    return np.array([np.broadcast_to(row, width) for row in rows])


@dataclass(frozen=True)
class _Calls:
    function: Callable[..., Any]
    seeded: bool
    blueprint: Blueprint
    genomes: Genomes
    numbers: range
    seeds: Sequence[int]
    timeout: float

    def part(self, numbers: range) -> "_Calls":
        return self if numbers == self.numbers else replace(self, genomes=self.genomes.take(numbers), numbers=numbers)

    def __str__(self) -> str:
        return f"the fitness function on candidates {self.numbers[0]} to {self.numbers[-1]}"


def _call_all(job: _Calls) -> list[Any]:
    """What the function returns for each genome, and within that for each seed."""
    by_seed = [EvolvedPolicy.members(job.blueprint, job.genomes) for _ in job.seeds]  # so that no memory carries over
    calls = zip(chain.from_iterable(zip(*by_seed, strict=True)), cycle(job.seeds))
    function, seeded = job.function, job.seeded
    results: list[Any] = []
    while len(results) < len(job.numbers) * len(job.seeds):
        with watchdog.watching(job, job.timeout):
            deadline = monotonic() + SHARED_WATCH
            for net, seed in calls:
                try:
                    results.append(function(net, seed=seed) if seeded else function(net))
                except (Exception, SystemExit) as error:
                    which = f"candidate {job.numbers[len(results) // len(job.seeds)]}" + f" with seed {seed}" * seeded
                    cause = "".join(traceback.format_exception(error)).rstrip()
                    raise EvaluationError(f"The fitness function failed for {which}:\n{cause}") from error
                if monotonic() > deadline:
                    break
    return results
