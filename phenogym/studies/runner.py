"""Runs a study's arms × seeds, each in a run folder of its own, so that a study resumes as its runs do."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phenogym.errors import InputError, unknown
from phenogym.evaluation.api import evaluate
from phenogym.evaluation.evaluator import MAX_WORKERS, check_count
from phenogym.evaluation.pool import run_on_pool
from phenogym.runs.folder import RunFolder
from phenogym.runs.training import resume, train
from phenogym.storage import PARTIAL_SUFFIX, check_vacant, write_text
from phenogym.studies.declaration import SOLVED, Study

Row = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    study: Study
    budget: str
    arm: str
    seed: int
    folder: Path

    def __str__(self) -> str:
        return f"{self.arm} with seed {self.seed}"


def run_study(
    study: Study, budget: str, out: Path, workers: int, on_row: Callable[[int, int, Row], None] | None = None
) -> list[Row]:
    """A row for each run, by seed and then arm. `on_row` is given the runs done, their total and the latest row."""
    if budget not in study.budgets:
        raise unknown("budget", budget, study.budgets)
    check_count("workers", workers, 1, MAX_WORKERS)
    _claim_folder(study, budget, out)
    seeds = range(study.budgets[budget].seeds)
    cells = [Cell(study, budget, arm, seed, out / arm / f"seed-{seed}") for seed in seeds for arm in study.arms]
    rows = {}
    for index, row in enumerate(map(run_cell, cells)) if workers == 1 else run_on_pool(run_cell, cells, workers):
        rows[index] = row
        if on_row:
            on_row(len(rows), len(cells), row)
    return [rows[index] for index in range(len(cells))]


def _claim_folder(study: Study, budget: str, out: Path) -> None:
    """Runs made under other settings must not be mixed in."""
    plan = json.dumps(
        {"budget": budget, **study.model_dump(include={"env", "arms"}), **study.budgets[budget].model_dump()}
    )
    marker = out / "study.json"
    if marker.exists():
        if marker.read_bytes() != plan.encode():
            raise InputError(f"{out} holds another study or budget. Choose another folder with --out.")
    else:
        check_vacant(out, {marker.name + PARTIAL_SUFFIX})
    out.mkdir(parents=True, exist_ok=True)
    write_text(marker, plan)


def run_cell(cell: Cell) -> Row:
    """A finished run trains no further when resumed, so this only measures it again."""
    study, arm, folder = cell.study, cell.study.arms[cell.arm], RunFolder(cell.folder)
    if folder.config.exists():
        run = resume(folder.path, report=False)
    else:
        settings = arm.settings | study.budgets[cell.budget].settings
        run = train(
            study.env,
            arm.agent,
            seed=cell.seed,
            out=folder.path,
            settings=settings,
            env_kwargs=arm.env_kwargs,
            report=False,
        )
    row = {
        "arm": cell.arm,
        "seed": cell.seed,
        SOLVED: int(run.solved),
        "generations": len(run.history),
        "evaluations": run.history[-1]["evaluations"],
        "return": run.test.fitness,
    }
    for name, probe in study.probes.items():
        if probe.arms is None or cell.arm in probe.arms:
            row[name] = evaluate(
                run.champion, study.env, probe.episodes, env_kwargs=arm.env_kwargs | probe.env_kwargs
            ).fitness
    return row | {"curve": [record["champion"] for record in run.history]}
