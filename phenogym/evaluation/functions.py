"""A user's fitness function as an objective. Each call of it counts as an episode of one step."""

import hashlib
import inspect
import logging
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import InitVar, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phenogym.agents.base import Agent
from phenogym.columns import Columns
from phenogym.errors import EvaluationError, EvaluationTimeout, InputError
from phenogym.evaluation.calls import Calls, call_all, call_observed
from phenogym.evaluation.identity import FLOOR, is_close
from phenogym.evaluation.jobs import Episodes
from phenogym.evaluation.objectives import Objective, Scores
from phenogym.evaluation.observing import Usage
from phenogym.evaluation.probe_networks import probe_networks
from phenogym.evaluation.results import EvaluationResult
from phenogym.genomes.base import Genomes, genome_bytes
from phenogym.losses import Loss
from phenogym.networks.coding import input_groups
from phenogym.networks.scaling import Scaling
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.members import Members
from phenogym.schema import Schema
from phenogym.search.base import rankable
from phenogym.search.settings import MAX_OBJECTIVES
from phenogym.tasks.problem import Problem
from phenogym.tasks.random_rollouts import Fingerprint
from phenogym.tasks.seeds import FIRST_PROBE_SEED
from phenogym.workers.workers import Workers

LEAST_CALLS = 16  # of a job, before a worker is given several
CONFIRMATIONS = 10  # further calls on a champion, before its fitness is believed
MOST_COMPARED = 20  # of the numbers in a score, with its behaviour
NOISY = (
    "The fitness function %s gives one network different scores, so it is scored as noisy: each call is an episode, "
    "and the champion is chosen and tested on calls of their own. Give it a parameter seed to draw its noise from."
)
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
    problem: Problem
    workers: Workers
    wants_behaviours: bool
    """Whether a pair that the function returns is a fitness and a behaviour, and not two objectives."""
    first_members: InitVar[Callable[[], Members]]
    """Gives networks of the run's own agent, for a function that can score no others."""
    declared: bool | None = None
    """Whether it is deterministic. By default it is, unless it has a parameter ``seed`` or is seen to vary."""

    def __post_init__(self, first_members: Callable[[], Members]) -> None:
        if not callable(self.function):
            raise InputError(f"Bad fitness = {self.function!r:.60}: give a function from a network to a number.")
        self._takes_seed, self._seeds_globals = "seed" in inspect.signature(self.function).parameters, False
        self._usage = Usage()
        self.fingerprint = self._tried(probe_networks(self.problem), "") or self._tried_on_own(
            first_members().take([0, 1])
        )
        self._usage.check()
        if len(self._usage.names) == 1:
            schema = Schema(columns=Columns(names=next(iter(self._usage.names))))
            self.problem = self.problem._replace(interface=replace(self.problem.interface, schema=schema))
        is_noisy = self._takes_seed or self.fingerprint.varies
        self.deterministic = not is_noisy if self.declared is None else self.declared
        if is_noisy and not (self._takes_seed or self.deterministic):
            logging.getLogger("phenogym").warning(NOISY, self.problem.name)

    def _tried_on_own(self, members: Members) -> Fingerprint:
        """A function that fails on these too does so again in training, which says where."""
        digest = hashlib.sha256(b"".join(genome_bytes(members.genomes))).hexdigest()[:16]
        return self._tried(members, digest) or Fingerprint(inputs=digest)

    def _tried(self, members: Members, inputs: str) -> Fingerprint | None:
        """None if the function cannot score them."""
        _, blueprint, genomes = next(members.groups())

        def attempt() -> np.ndarray:
            """(numbers in a score, genomes, seeds)"""
            calls = self._calls(blueprint, genomes, range(FIRST_PROBE_SEED, FIRST_PROBE_SEED + 2))
            [(results, self._seeds_globals, self._usage)] = self.workers.map(call_observed, [calls])
            played = self._scores(results, blueprint, genomes, 2).episodes
            parts = (played.returns[..., None], played.objectives, played.behaviours)
            return np.moveaxis(np.concatenate([part for part in parts if part is not None], axis=2), 2, 0)

        try:
            found = attempt()
            differs, is_seeded = not _is_same(found[..., 0], found[..., 1]), self._takes_seed or self._seeds_globals
            is_repeatable = (is_seeded or not differs) and _is_same(found, attempt())
            varies = self._seeds_globals or differs or not is_repeatable
        except EvaluationTimeout:
            raise
        except (EvaluationError, InputError):
            return None
        if not np.isfinite(found[0]).any():
            return None
        brief = tuple(tuple(own.ravel().tolist()) for own in found[:MOST_COMPARED]) if is_repeatable else ()
        return Fingerprint(brief=brief, inputs=inputs, is_repeatable=is_repeatable, varies=varies)

    @cached_property
    def loss(self) -> Loss | None:
        return self.function if isinstance(self.function, Loss) else None

    def first_scaling(self, agent: Agent, first_seed: int) -> tuple[Scaling, int]:
        return self._usage.scaling(input_groups(agent)), 0

    def with_options(self, options: Mapping[str, Any]) -> Objective:
        raise InputError("A curriculum changes an environment's options. For another fitness function, use start_from.")

    def score_alike(self, blueprint: Blueprint, genomes: Genomes, seeds: Sequence[int], training: bool) -> Scores:
        whole = self._calls(blueprint, genomes, seeds)
        jobs = [whole.part(range(*span)) for span in self.workers.spans(len(genomes), LEAST_CALLS)]
        results = [result for part in self.workers.map(call_all, jobs) for result in part]
        return self._scores(results, blueprint, genomes, len(seeds))

    def proves_noisy(self, policy: EvolvedPolicy, fitness: float) -> bool:
        if not self.deterministic or self.declared:
            return False
        for seeds in (range(1), range(CONFIRMATIONS)):  # the first shows whether it learns, and so cannot be repeated
            episodes, improved = self.score_alike(policy.blueprint, policy.genome, seeds, False)
            if improved:
                return False
            if not is_close(np.full(len(seeds), fitness), rankable(episodes.returns[0]), FLOOR):
                logging.getLogger("phenogym").warning(NOISY, self.problem.name)
                return True
        return False

    def test(self, champion: EvolvedPolicy, validation: EvaluationResult, episodes: int) -> EvaluationResult:
        """A deterministic function has no other seeds, and another call might let the champion learn further."""
        return validation if self.deterministic else self.score_policy(champion, range(episodes))

    def _calls(self, blueprint: Blueprint, genomes: Genomes, seeds: Sequence[int]) -> Calls:
        how = self.function, self._takes_seed, self._seeds_globals
        return Calls(*how, blueprint, genomes, range(len(genomes)), seeds, self.workers.time_limit)

    def _scores(self, results: list[Any], blueprint: Blueprint, genomes: Genomes, seeds: int) -> Scores:
        lengths = np.ones(len(results), np.int64)
        if _NUMBERS.issuperset(map(type, results)):
            return Scores(Episodes(np.array(results, float), lengths, None, None).by_candidate(len(genomes)))
        scores = [self._as_score(result) for result in results]
        fitness, behaviours = _table([score.fitness for score in scores], "fitness", MAX_OBJECTIVES), None
        if any(score.behaviour is not None for score in scores):
            behaviours = _table([np.nan if one.behaviour is None else one.behaviour for one in scores], "behaviour")
        episodes = Episodes(fitness[:, 0], lengths, None, behaviours, fitness[:, 1:] if fitness.shape[1] > 1 else None)
        improved = [score.improved for score in scores[seeds - 1 :: seeds]]
        return Scores(episodes.by_candidate(len(genomes)), EvolvedPolicy.improved(improved, blueprint, genomes))

    def _as_score(self, result: Any) -> Score:
        if isinstance(result, Score):
            return result
        is_pair = isinstance(result, tuple | list) and len(result) == 2
        score = Score(*result) if is_pair and self.wants_behaviours else Score(result)
        shape = (len(score.fitness),) if isinstance(score.fitness, list) else tuple(getattr(score.fitness, "shape", ()))
        if math.prod(shape) > 1:
            raise EvaluationError(
                f"The fitness function returned an array of {shape} as a fitness. Return one "
                "number, such as its mean; or a tuple, for several objectives."
            )
        return score


def _is_same(one: np.ndarray, other: np.ndarray) -> bool:
    """But for the rounding of sums that threads share."""
    return one.shape == other.shape and np.allclose(one, other, rtol=1e-6, atol=0, equal_nan=True)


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
