"""Runs a study's arms × seeds, each in a run folder of its own, so that a study resumes as its runs do."""

import json
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from phenogym.agents import REGISTERED, register_agent
from phenogym.agents.base import Agent
from phenogym.envs import environment_ids
from phenogym.errors import EvaluationError, InputError, PhenogymError, unknown
from phenogym.evaluation.api import evaluate
from phenogym.evaluation.evaluator import MAX_WORKERS, check_count
from phenogym.evaluation.pool import run_on_executor, run_on_pool
from phenogym.evaluation.task import Task
from phenogym.runs.budget import seconds_of
from phenogym.runs.folder import RunFolder
from phenogym.runs.loading import load_policy
from phenogym.runs.training import resume, train
from phenogym.storage import PARTIAL_SUFFIX, check_vacant, write_text
from phenogym.studies.declaration import Arm, Probe, Study
from phenogym.studies.measures import RandomPolicy, measure, probes_of

Row = dict[str, Any]
FAILED, MARKER = "failed", "study.json"
RANDOM_EPISODES = 8  # for each seed of a random arm


@dataclass(frozen=True)
class Cell:
    study: Study
    budget: str
    arm: str
    seed: int
    out: Path
    plugin: type[Agent] | None
    spec: EnvSpec | None
    """The arm's agent and environment, where a worker would not know them by their names."""

    def __str__(self) -> str:
        return f"{self.arm} with seed {self.seed}"

    def row(self, **values: Any) -> Row:
        return {"arm": self.arm, "seed": self.seed} | values


def folder_of(out: Path, arm: str, seed: int) -> Path:
    return out / arm / f"seed-{seed}"


def run_study(
    study: Study,
    budget: str,
    out: Path,
    workers: int,
    on_row: Callable[[int, int, Row], None] | None = None,
    executor: Executor | None = None,
) -> list[Row]:
    """A row for each arm and seed; that of a run that failed says why under `FAILED`.

    `on_row` is given the runs done, their total and the latest row.
    """
    if budget not in study.budgets:
        raise unknown("budget", budget, study.budgets)
    if executor is None:
        check_count("workers", workers, 1, MAX_WORKERS)
    _claim_folder(study, budget, out)
    specs = {name: _foreign_spec(arm) for name, arm in study.arms.items()}
    cells = [
        Cell(study, budget, name, seed, out.absolute(), REGISTERED.get(arm.agent), specs[name])
        for name, arm in study.arms.items()
        for seed in range(1 if arm.pretrained else arm.seeds or study.budgets[budget].seeds)
    ]
    cells.sort(key=lambda cell: cell.seed)
    done = {}
    for index, rows in run_on_executor(run_cell, cells, executor) if executor else _run_locally(cells, workers):
        done[index] = rows
        if on_row:
            on_row(len(done), len(cells), rows[-1])
    return [row for index in range(len(cells)) for row in done[index]]


def _foreign_spec(arm: Arm) -> EnvSpec | None:
    return Task.resolve(arm.env, arm.env_kwargs).spec if arm.env not in ("", *environment_ids()) else None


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


def _claim_folder(study: Study, budget: str, out: Path) -> None:
    """Runs made under other settings must not be mixed in."""
    plan = json.dumps(
        {
            "budget": budget,
            **study.model_dump(mode="json", include={"env", "arms", "seeded_options"}, exclude_defaults=True),
            **study.budgets[budget].model_dump(mode="json", exclude_defaults=True),
        }
    )
    marker = out / MARKER
    if marker.exists():
        if marker.read_bytes() != plan.encode():
            raise InputError(f"{out} holds another study, comparison or budget. Choose another folder with --out.")
    else:
        check_vacant(out, {marker.name + PARTIAL_SUFFIX})
    write_text(marker, plan)


def run_cell(cell: Cell) -> list[Row]:
    arm = cell.study.arms[cell.arm]
    if not (cell.out / MARKER).exists():
        raise InputError(f"A worker cannot see {cell.out}. Give a folder that all machines share, with --out.")
    try:
        if cell.plugin:
            register_agent(cell.plugin, arm.agent)
        return _played(cell) if arm.pretrained else [_trained(cell) if arm.trains else _random(cell)]
    except Exception as error:
        cause = str(error) if isinstance(error, PhenogymError) else "".join(traceback.format_exception(error))
        return [cell.row(**{FAILED: cause.rstrip()})]


def _trained(cell: Cell) -> Row:
    """A finished run trains no further when resumed, so this only measures it again."""
    study, arm, folder = cell.study, cell.study.arms[cell.arm], RunFolder(folder_of(cell.out, cell.arm, cell.seed))
    env, env_kwargs = arm.env or study.env, arm.env_kwargs | dict.fromkeys(study.seeded_options, cell.seed)
    settings = study.budgets[cell.budget].settings_of(arm)
    if cell.spec:
        gym.registry.setdefault(env, cell.spec)
    if folder.config.exists():
        run = resume(folder.path, report=False)
    else:
        run = train(
            env, arm.agent, seed=cell.seed, out=folder.path, settings=settings, env_kwargs=env_kwargs, report=False
        )
    last = run.history[-1]
    row = cell.row(solved=int(run.solved), generations=len(run.history), evaluations=last["evaluations"])
    row |= {"steps": last["steps"], "return": run.test.fitness}
    for name, probe in probes_of(study, cell.arm).items():
        row[name] = float(measure(probe, run.champion, env, env_kwargs, probe.episodes).mean())
    progress = np.cumsum(list(map(seconds_of, folder.read_timings()))).tolist()
    if "seconds" not in settings or len(progress) != len(run.history):
        progress = [record["generation"] for record in run.history]
    return row | {"curve": (progress, [record["champion"] for record in run.history])}


def _random(cell: Cell) -> Row:
    arm = cell.study.arms[cell.arm]
    env, first = arm.env or cell.study.env, cell.seed * RANDOM_EPISODES
    policy = RandomPolicy(Task.resolve(env, arm.env_kwargs).interface.action_space)
    return cell.row() | {"return": evaluate(policy, env, RANDOM_EPISODES, first, env_kwargs=arm.env_kwargs).fitness}


def _played(cell: Cell) -> list[Row]:
    """A row for each episode of a pretrained policy."""
    arm, episodes = cell.study.arms[cell.arm], cell.study.budgets[cell.budget].seeds
    policy, saved = load_policy(arm.agent), cell.out / cell.arm / "episodes.json"
    columns = json.loads(saved.read_bytes()) if saved.exists() else {}
    for name, probe in ({"return": Probe()} | probes_of(cell.study, cell.arm)).items():
        if name not in columns:
            columns[name] = measure(probe, policy, policy.env_id, policy.env_kwargs | arm.env_kwargs, episodes).tolist()
            write_text(saved, json.dumps(columns))
    return [
        {"arm": cell.arm, "seed": seed} | {name: columns[name][seed] for name in columns} for seed in range(episodes)
    ]
