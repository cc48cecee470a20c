"""Runs a study's arms × seeds, each in a run folder of its own, so that a study resumes as its runs do."""

import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from phenogym.agents import REGISTERED, agent_names
from phenogym.digits.data import load_digits
from phenogym.envs import NAMESPACE
from phenogym.errors import EvaluationError, InputError, unknown
from phenogym.evaluation.pool import run_on_executor, run_on_pool
from phenogym.evaluation.task import Task
from phenogym.evaluation.workers import MAX_WORKERS, check_count
from phenogym.populations.adaptation import trial_and_error
from phenogym.populations.sources import load_policy, read_start
from phenogym.runs.config import RunConfig
from phenogym.settings import UNITS, read_toml
from phenogym.storage import PARTIAL_SUFFIX, check_vacant, write_text
from phenogym.studies.cells import FAILED, MARKER, Cell, Row, run_cell
from phenogym.studies.declaration import CONSTANT, RANDOM, Study
from phenogym.studies.measures import check_info, probes_of


def run_study(
    study: Study,
    budget: str,
    out: Path,
    workers: int,
    on_row: Callable[[int, int, Row], None] | None = None,
    executor: Executor | None = None,
    tasks: Mapping[str, Task] | None = None,
) -> list[Row]:
    """A row for each arm and seed; that of a run that failed says why under `FAILED`.

    `on_row` is given the runs done, their total and the latest row. `tasks` has the environments of those arms
    whose ids a worker may not know.
    """
    if budget not in study.budgets:
        raise unknown("budget", budget, study.budgets)
    if executor is None:
        check_count("workers", workers, 1, MAX_WORKERS)
    cells = [
        Cell(study, budget, name, seed, out.absolute(), REGISTERED.get(arm.agent), (tasks or {}).get(name))
        for name, arm in study.arms.items()
        if not arm.after  # the cell of the arm before it makes its rows
        for seed in range(1 if arm.pretrained else arm.seeds or study.budgets[budget].seeds)
    ]
    inherited = {cell.arm: old for cell in cells if (old := _defaults_of_format_1(cell))}
    cells = [replace(cell, inherited=inherited.get(cell.arm, {})) for cell in cells]
    cells.sort(key=lambda cell: cell.seed)
    _claim_folder(study, cells, out)
    done = {}
    for index, rows in run_on_executor(run_cell, cells, executor) if executor else _run_locally(cells, workers):
        done[index] = rows
        if on_row:
            on_row(len(done), len(cells), rows[-1])
    return [row for index in range(len(cells)) for row in done[index]]


def _run_locally(cells: list[Cell], workers: int) -> Iterator[tuple[int, list[Row]]]:
    """A cell that kills its worker breaks the pool. The rest then go one by one, which finds it out."""
    if workers == 1:
        yield from enumerate(map(run_cell, cells))
        return
    left = dict(enumerate(cells))
    with suppress(EvaluationError):
        for index, rows in run_on_pool(run_cell, cells, workers):
            del left[index]
            yield index, rows
    for index, cell in left.items():
        try:
            rows = dict(run_on_pool(run_cell, [cell], workers))[0]
        except EvaluationError as error:
            rows = [cell.row(**{FAILED: str(error)})]
        yield index, rows


def _defaults_of_format_1(cell: Cell) -> dict[str, Any]:
    """Presets have changed since. An arm goes on with the settings that it began with, for new seeds too."""
    stored = cell.folder.read_config() if cell.folder.config.exists() else None
    if not stored or stored.provenance.conventions > 1:
        return {}
    had_preset = stored.env.startswith(f"{NAMESPACE}/")
    return {
        name: value
        for settings in (stored.training, stored.settings)
        for name, value in settings
        if name not in UNITS
        and value is not None
        and (had_preset or value == type(settings).model_fields[name].default)
    }


def _claim_folder(study: Study, cells: list[Cell], out: Path) -> None:
    """Seeds, arms and a larger budget may be added. Runs made under other settings must not be mixed in."""
    plan, marker = json.dumps({"title": study.title}), out / MARKER
    if not marker.exists():
        check_vacant(out, {marker.name + PARTIAL_SUFFIX})
    elif marker.read_bytes() != plan.encode():
        raise InputError(f"{out} holds another study. Choose another folder with --out.")
    for cell in cells:
        if cell.folder.config.exists():
            task = Task.resolve(cell.env, cell.env_kwargs)
            folder, start = cell.folder, read_start(cell.settings.get("start_from"))
            planned = RunConfig.for_task(task, study.arms[cell.arm].agent, cell.settings, start)
            stored = folder.read_config()
            handed = {"code handed to it": (stored.provenance.handed, task.handed)}
            for name, (then, now) in (planned.changes(stored) | handed).items():
                if then != now and not (name in UNITS and then and now and now > then):
                    raise InputError(
                        f"The run in {folder.path} has {name} = {then!r:.60}, not {now!r:.60}. "
                        "Move it away, or choose another folder with --out."
                    )
    write_text(marker, plan)


def check_arms(study: Study, budget: str) -> None:
    """Refuse a misspelt agent, setting or option, and digits that cannot be read, before anything is trained."""
    if budget not in study.budgets:
        raise unknown("budget", budget, study.budgets)
    for name, arm in study.arms.items():
        cell = Cell(study, budget, name, 0, Path(), None, None)
        try:
            if arm.experiment:
                load_digits(study.data)
                continue
            policy = load_policy(arm.agent) if arm.pretrained else None
            env, options = (
                (policy.env_id, policy.env_kwargs | arm.env_kwargs) if policy else (cell.env, cell.env_kwargs)
            )
            task = Task.resolve(env, options)
            if arm.after and arm.recovery in ("evolve again", "start_from"):
                RunConfig.for_task(task, study.arms[arm.after].agent, arm.settings)
            elif arm.after:
                trial_and_error([(None, 1, 0)], lambda _: 1, **_searching(arm.settings))
            if arm.trains:
                if arm.agent not in agent_names():
                    raise unknown("agent", arm.agent, [*agent_names(), RANDOM, CONSTANT])
                for settings in (replace(cell, budget=other).settings for other in study.budgets):
                    RunConfig.for_task(task, arm.agent, settings, read_start(settings.get("start_from")))
            for probe in probes_of(study, name).values() if not arm.after else ():
                probed = Task.resolve(probe.env or env, options | probe.env_kwargs)
                if probe.info and probed.native:  # other environments may add keys at an episode's end
                    with closing(probed.make()) as made:
                        check_info(probe.info, made.reset(seed=0)[1])
        except InputError as error:
            raise InputError(f"The arm {name}: {error}") from None


def _searching(settings: dict[str, Any]) -> dict[str, Any]:
    known = ("good_enough", "length", "noise", "exploration")
    if wrong := next((name for name in settings if name not in known), None):
        raise unknown("setting of trial and error:", wrong, known)
    return settings


def has_runs_of_format_1(out: Path) -> bool:
    return any(read_toml(config).get("format_version") == 1 for config in out.glob("*/seed-*/config.toml"))
