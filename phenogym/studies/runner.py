"""Runs a study's arms × seeds, each in a run folder of its own, so that a study resumes as its runs do."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phenogym.errors import InputError, unknown
from phenogym.evaluation.evaluator import MAX_WORKERS, check_count
from phenogym.evaluation.pool import run_on_pool
from phenogym.runs.folder import RunFolder
from phenogym.runs.loading import load_policy
from phenogym.runs.training import resume, train
from phenogym.storage import PARTIAL_SUFFIX, check_vacant, write_text
from phenogym.studies.declaration import SOLVED, Probe, Study
from phenogym.studies.measures import measure, probes_of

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
    """A row for each arm and seed. `on_row` is given the runs done, their total and the latest row."""
    if budget not in study.budgets:
        raise unknown("budget", budget, study.budgets)
    check_count("workers", workers, 1, MAX_WORKERS)
    _claim_folder(study, budget, out)
    seeds = range(study.budgets[budget].seeds)
    cells = [
        Cell(study, budget, name, seed, out / name / f"seed-{seed}")
        for seed in seeds
        for name, arm in study.arms.items()
        if seed == 0 or not arm.pretrained
    ]
    done = {}
    for index, rows in enumerate(map(run_cell, cells)) if workers == 1 else run_on_pool(run_cell, cells, workers):
        done[index] = rows
        if on_row:
            on_row(len(done), len(cells), rows[-1])
    return [row for index in range(len(cells)) for row in done[index]]


def _claim_folder(study: Study, budget: str, out: Path) -> None:
    """Runs made under other settings must not be mixed in."""
    plan = json.dumps(
        {
            "budget": budget,
            **study.model_dump(include={"env", "arms", "seeded_options"}),
            **study.budgets[budget].model_dump(),
        }
    )
    marker = out / "study.json"
    if marker.exists():
        if marker.read_bytes() != plan.encode():
            raise InputError(f"{out} holds another study or budget. Choose another folder with --out.")
    else:
        check_vacant(out, {marker.name + PARTIAL_SUFFIX})
    out.mkdir(parents=True, exist_ok=True)
    write_text(marker, plan)


def run_cell(cell: Cell) -> list[Row]:
    return _played(cell) if cell.study.arms[cell.arm].pretrained else [_trained(cell)]


def _trained(cell: Cell) -> Row:
    """A finished run trains no further when resumed, so this only measures it again."""
    study, arm, folder = cell.study, cell.study.arms[cell.arm], RunFolder(cell.folder)
    env_kwargs = arm.env_kwargs | dict.fromkeys(study.seeded_options, cell.seed)
    if folder.config.exists():
        run = resume(folder.path, report=False)
    else:
        settings = study.budgets[cell.budget].settings_of(arm)
        run = train(
            study.env,
            arm.agent,
            seed=cell.seed,
            out=folder.path,
            settings=settings,
            env_kwargs=env_kwargs,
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
    for name, probe in probes_of(study, cell.arm).items():
        row[name] = float(measure(probe, run.champion, study.env, env_kwargs, probe.episodes).mean())
    return row | {"curve": [record["champion"] for record in run.history]}


def _played(cell: Cell) -> list[Row]:
    """A row for each episode of a pretrained policy."""
    arm, episodes = cell.study.arms[cell.arm], cell.study.budgets[cell.budget].seeds
    policy, saved = load_policy(arm.agent), cell.folder.with_name("episodes.json")
    columns = json.loads(saved.read_bytes()) if saved.exists() else {}
    saved.parent.mkdir(exist_ok=True)
    for name, probe in ({"return": Probe()} | probes_of(cell.study, cell.arm)).items():
        if name not in columns:
            columns[name] = measure(probe, policy, policy.env_id, policy.env_kwargs | arm.env_kwargs, episodes).tolist()
            write_text(saved, json.dumps(columns))
    return [
        {"arm": cell.arm, "seed": seed} | {name: columns[name][seed] for name in columns} for seed in range(episodes)
    ]
