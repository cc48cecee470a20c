"""Runs a study's arms × seeds, each in a folder of its own, so that a study resumes as its runs do."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from phenogym.agents import named_agent
from phenogym.errors import EvaluationError, InputError, PhenogymError, check_count, raise_if_interrupted, unknown
from phenogym.experiments.declaration import Study
from phenogym.experiments.folder import MARKER, StudyFile, check_ours, locked
from phenogym.experiments.procedures import procedure_of
from phenogym.experiments.replicates import FAILED, Replicate, Row
from phenogym.settings import tagged
from phenogym.tasks.task import Task
from phenogym.workers.pool import run_on_executor, run_on_pool
from phenogym.workers.workers import MAX_WORKERS

OnRow = Callable[[int, int, Row], None]
"""Given the replicates done, their total and the latest row."""


def check_arms(study: Study, budget: str) -> None:
    """Refuse a misspelt agent, setting or option, and data that cannot be read, before anything is trained."""
    _check_budget(study, budget)
    for name, arm in study.arms.items():
        try:
            procedure_of(arm).check(Replicate(study, budget, name, 0, Path()))
        except InputError as error:
            raise InputError(f"The arm {name}: {error}") from None


def run_study(
    study: Study, budget: str, out: Path, workers: int, on_row: OnRow | None = None, executor: Executor | None = None,
    tasks: Mapping[str, Task] | None = None, name: str = "",
) -> list[Row]:  # fmt: skip
    """A row for each seed and arm. That of a replicate that failed says why under `FAILED`.

    `tasks` has the environments of those arms whose ids a worker may not know. A study that has a `name` leaves its
    declaration in the folder.
    """
    _check_budget(study, budget)
    if executor is None:
        check_count("workers", workers, 1, MAX_WORKERS)
    with locked(out.absolute()):
        return _run_all(claim_folder(study, budget, out.absolute(), tasks, name), workers, on_row, executor)


def _run_all(replicates: list[Replicate], workers: int, on_row: OnRow | None, executor: Executor | None) -> list[Row]:
    done: dict[tuple[str, int], list[Row]] = {}
    for phase in sorted({procedure_of(one.arm).phase for one in replicates}):
        due = []
        for one in (one for one in replicates if procedure_of(one.arm).phase == phase):
            if one.arm.after and FAILED in done[one.arm.after, one.seed][0]:
                done[one.name, one.seed] = [one.row({FAILED: f"the arm before it, {one.arm.after}, failed."})]
            else:
                due.append(one)
        for index, rows in _run_on(executor, due) if executor else _run_locally(due, workers):
            done[due[index].name, due[index].seed] = rows
            if on_row:
                on_row(len(done), len(replicates), rows[-1])
    return [row for one in replicates for row in done[one.name, one.seed]]


def _check_budget(study: Study, budget: str) -> None:
    if budget not in study.budgets:
        raise unknown("budget", budget, study.budgets)


def claim_folder(
    study: Study, budget: str, out: Path, tasks: Mapping[str, Task] | None = None, name: str = ""
) -> list[Replicate]:
    """The replicates, seed by seed. A folder that is refused stays as it was."""
    check_ours(out)
    if (stored := StudyFile.read(out)) and stored.title != study.title:
        raise InputError(f"{out} holds another study. Choose another folder with --out.")
    replicates, given, options = [], dict(stored.arms if stored else {}), stored.options if stored else {}
    for key, arm in study.arms.items():
        procedure = procedure_of(arm)
        seeds = range(procedure.seeds(study, arm, study.budgets[budget]))
        first = Replicate(
            study, budget, key, 0, out, task=(tasks or {}).get(key), options=options.get(arm.after or key)
        )
        replicates += procedure.prepared([replace(first, seed=seed) for seed in seeds], given)
    declaration = tagged(study.model_dump(exclude_defaults=True)) if name else None
    file = StudyFile(title=study.title, name=name, budget=budget, declaration=declaration, arms=given, options=options)
    file.write(out)
    return sorted(replicates, key=lambda one: one.seed)


def _run(replicate: Replicate) -> list[Row]:
    if not (replicate.out / MARKER).exists():
        raise InputError(f"A worker cannot see {replicate.out}. Give a folder that all machines share, with --out.")
    try:
        if replicate.agent:
            named_agent(replicate.agent)  # which makes it known to this process
        return procedure_of(replicate.arm).run(replicate)
    except (Exception, SystemExit) as error:
        raise_if_interrupted(error)
        cause = str(error) if isinstance(error, PhenogymError) else "".join(traceback.format_exception(error))
        return [replicate.row({FAILED: cause.rstrip()})]


def _run_on(executor: Executor, replicates: list[Replicate]) -> Iterator[tuple[int, list[Row]]]:
    killed = {FAILED: "every worker that took it died. It may crash its process or exhaust memory."}
    return run_on_executor(_run, replicates, executor, lambda index: [replicates[index].row(killed)])


def _run_locally(replicates: list[Replicate], workers: int) -> Iterator[tuple[int, list[Row]]]:
    """One that kills its worker breaks the pool. The rest then go one by one, which finds it out."""
    if workers == 1:
        yield from enumerate(map(_run, replicates))
        return
    left = dict(enumerate(replicates))
    with suppress(EvaluationError):
        for index, rows in run_on_pool(_run, replicates, workers):
            del left[index]
            yield index, rows
    for index, replicate in left.items():
        try:
            rows = dict(run_on_pool(_run, [replicate], workers))[0]
        except EvaluationError as error:
            rows = [replicate.row({FAILED: str(error)})]
        yield index, rows
