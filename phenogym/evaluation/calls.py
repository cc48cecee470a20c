"""Calls a user's fitness function on some genomes, in one process."""

import math
import random
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import chain, cycle
from time import monotonic
from typing import Any

import numpy as np

from phenogym.errors import EvaluationError, raise_if_interrupted
from phenogym.evaluation.observing import Usage
from phenogym.genomes.base import Genomes
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.workers import watchdog

SHUFFLES = 12
SHARED_WATCH = 1.0  # seconds; quick calls share one setting of the watchdog


@dataclass(frozen=True)
class Calls:
    function: Callable[..., Any]
    takes_seed: bool
    seeds_globals: bool
    """Whether it may draw from the global generators. They are then seeded for each call, and put back afterwards."""
    blueprint: Blueprint
    genomes: Genomes
    numbers: range
    seeds: Sequence[int]
    timeout: float

    def part(self, numbers: range) -> "Calls":
        return self if numbers == self.numbers else replace(self, genomes=self.genomes.take(numbers), numbers=numbers)

    def __str__(self) -> str:
        return f"the fitness function on candidates {self.numbers[0]} to {self.numbers[-1]}"


def call_all(job: Calls, after_each: Callable[[int], None] | None = None) -> list[Any]:
    """What the function returns for each genome, and within that for each seed. `after_each` is given that seed."""
    by_seed = [_arguments(job) for _ in job.seeds]  # so that no memory carries over
    calls = zip(chain.from_iterable(zip(*by_seed, strict=True)), cycle(job.seeds))
    function, takes_seed, seeds_globals = job.function, job.takes_seed, job.seeds_globals
    results: list[Any] = []
    while len(results) < len(job.numbers) * len(job.seeds):
        with watchdog.watching(job, job.timeout), _globals_put_back() if seeds_globals else nullcontext():
            deadline = monotonic() + SHARED_WATCH
            for net, seed in calls:
                if seeds_globals:
                    _seed_globals(seed)
                try:
                    results.append(function(net, seed=seed) if takes_seed else function(net))
                except (Exception, SystemExit) as error:
                    raise_if_interrupted(error)
                    which = (
                        f"candidate {job.numbers[len(results) // len(job.seeds)]}" + f" with seed {seed}" * takes_seed
                    )
                    cause = "".join(traceback.format_exception(error)).rstrip()
                    raise EvaluationError(f"The fitness function failed for {which}:\n{cause}") from error
                if after_each:
                    after_each(seed)
                if monotonic() > deadline:
                    break
    return results


def _arguments(job: Calls) -> Sequence[Any]:
    if job.blueprint.agent.interface.is_genome:
        return list(job.blueprint.agent.policies(job.genomes).solutions(len(job.genomes)))
    return EvolvedPolicy.members(job.blueprint, job.genomes)


def call_observed(job: Calls) -> tuple[list[Any], bool, Usage]:
    """`call_all`; whether the function drew from a global generator that it had not seeded; and its `Usage`."""
    usage = Usage()
    drawn: list[set[float]] = [set(), set()]  # by each generator after a call, where that was not its first draw

    def note(seed: int) -> None:
        after = _draws()
        _seed_globals(seed)
        for own, now, untouched in zip(drawn, after, _draws(), strict=True):
            own |= {now} - {untouched}

    try:
        results = call_all(replace(job, function=usage.noting(job.function), seeds_globals=True), note)
    except EvaluationError:
        if not usage.clash:  # which is the cause, and is explained better than by a traceback
            raise
        results = [np.nan] * len(job.numbers) * len(job.seeds)
    if not usage.clash and usage.may_pair_all_rows(job.function) and _ignores_order(job, usage.answered):
        usage.clash = f"{usage.answered, 1} with {(usage.answered,)}"
    return results, any(len(own) > 1 for own in drawn), usage


def _ignores_order(job: Calls, rows: int) -> bool:
    """Whether the score stays the same whichever row has which output, as when each meets every target."""

    def score(outputs: np.ndarray) -> Any:
        noting = Usage(script=cycle(outputs.tolist())).noting(job.function)
        return call_all(replace(job.part(range(1)), function=noting, seeds=job.seeds[:1], seeds_globals=True))[0]

    rng, outputs = np.random.default_rng(0), np.linspace(0.05, 0.95, rows)
    with suppress(EvaluationError, TypeError, ValueError):
        first = float(score(outputs))
        is_same = all(math.isclose(score(rng.permutation(outputs)), first) for _ in range(SHUFFLES))
        return is_same and not all(math.isclose(score(0 * outputs + level), first) for level in (0, 1))
    return False


def _draws() -> tuple[float, float]:
    return random.random(), np.random.random()  # noqa: NPY002


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


@contextmanager
def _globals_put_back() -> Iterator[None]:
    plain, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(plain)
        np.random.set_state(numpy)  # noqa: NPY002
