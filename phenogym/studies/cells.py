"""One arm of a study with one seed: what a worker is sent, and the rows that it makes of that."""

import hashlib
import json
import pkgutil
import threading
import traceback
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.agents import register_agent
from phenogym.agents.base import Agent
from phenogym.agents.genetics import genome_bytes
from phenogym.digits import EXPERIMENTS
from phenogym.digits.data import load_digits
from phenogym.digits.pictures import PICTURE
from phenogym.errors import InputError, PhenogymError
from phenogym.evaluation.api import evaluate
from phenogym.evaluation.task import Task
from phenogym.populations.sources import load_policy
from phenogym.runs.budget import seconds_of
from phenogym.runs.folder import RunFolder
from phenogym.runs.outcomes import Run
from phenogym.runs.training import resume, train, warm_up
from phenogym.settings import UNITS
from phenogym.storage import write_text
from phenogym.studies.declaration import GENES, KEPT, KEPT_EARLY, RANDOM, Probe, Study
from phenogym.studies.measures import RandomPolicy, best_constant, measure, probes_of
from phenogym.studies.recovery import FEW_TRIALS, recovery_curve

Row = dict[str, Any]
FAILED, MARKER, RESULT = "failed", "study.json", "result.json"
_alone = threading.Lock()  # CPU time is the whole process's, so threads take turns at runs that count it
_warm: set[tuple[Path, str]] = set()  # the arms whose kernels this process has


@dataclass(frozen=True)
class Cell:
    study: Study
    budget: str
    arm: str
    seed: int
    out: Path
    plugin: type[Agent] | None
    task: Task | None
    """The arm's agent and environment, where a worker would not know them by their names."""
    inherited: dict[str, Any] = field(default_factory=dict)
    """Defaults that the arm's earlier runs had, and that a preset has since replaced."""

    def __str__(self) -> str:
        return f"{self.arm} with seed {self.seed}"

    def row(self, **values: Any) -> Row:
        return {"arm": self.arm, "seed": self.seed} | values

    @property
    def folder(self) -> RunFolder:
        return RunFolder(folder_of(self.out, self.arm, self.seed))

    @property
    def env(self) -> str | Task:
        arms = self.study.arms
        return self.task or arms[self.arm].env or arms[arms[self.arm].after or self.arm].env or self.study.env

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return self.study.arms[self.arm].env_kwargs | dict.fromkeys(self.study.seeded_options, self.seed)

    @property
    def settings(self) -> dict[str, Any]:
        own = self.study.budgets[self.budget].settings_of(self.study.arms[self.arm])
        return self.inherited | own | {"seed": self.seed}


def folder_of(out: Path, arm: str, seed: int) -> Path:
    return out / arm / f"seed-{seed}"


def run_cell(cell: Cell) -> list[Row]:
    arm = cell.study.arms[cell.arm]
    if not (cell.out / MARKER).exists():
        raise InputError(f"A worker cannot see {cell.out}. Give a folder that all machines share, with --out.")
    try:
        if cell.plugin:
            register_agent(cell.plugin, arm.agent)
        with _alone if "seconds" in cell.settings else nullcontext():
            if arm.trains or arm.pretrained:
                return _trained(cell) if arm.trains else _played(cell)
            return [_experiment(cell) if arm.experiment else _control(cell)]
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, PhenogymError) else "".join(traceback.format_exception(error))
        return [cell.row(**{FAILED: cause.rstrip()})]


def _trained(cell: Cell) -> list[Row]:
    """A finished run trains no further when resumed, so this only measures it again."""
    study, folder, env, env_kwargs, settings = cell.study, cell.folder, cell.env, cell.env_kwargs, cell.settings
    if study.times_runs and not folder.result.exists() and (cell.out, cell.arm) not in _warm:
        warm_up(Task.resolve(env, env_kwargs), study.arms[cell.arm].agent, settings)
        _warm.add((cell.out, cell.arm))
    if folder.config.exists():
        budget = {name: settings[name] for name in UNITS if name in settings}
        run = resume(folder.path, settings=budget, report=False, progress=False, env=cell.task)
    else:
        agent = study.arms[cell.arm].agent
        run = train(env, agent, out=folder.path, settings=settings, env_kwargs=env_kwargs, report=False, progress=False)
    last = run.history[-1]
    row = cell.row(solved=int(run.solved), generations=len(run.history), evaluations=last["evaluations"])
    row |= {"steps": last["steps"], GENES: run.champion.agent.parameters(run.champion.genome)}
    row |= {"return": run.test.fitness}
    for name, probe in probes_of(study, cell.arm).items():
        mean = measure(
            probe, run.champion, env, env_kwargs, study.budgets[cell.budget].episodes or probe.episodes
        ).mean()
        row |= _shares({name: mean}, run.test.fitness) if probe.kept else {name: float(mean)}
    progress = np.cumsum(list(map(seconds_of, folder.read_timings()))).tolist()
    if "seconds" not in settings or len(progress) != len(run.history):
        progress = [record["steps" if "steps" in settings else "generation"] for record in run.history]
    recovered = [_recovered(replace(cell, arm=name), run) for name, arm in study.arms.items() if arm.after == cell.arm]
    return [*recovered, row | {"curve": (progress, [record["champion"] for record in run.history])}]


def _recovered(cell: Cell, run: Run) -> Row:
    arm, budget = cell.study.arms[cell.arm], cell.study.budgets[cell.budget]
    damaged, episodes = Task.resolve(cell.env, cell.env_kwargs), budget.episodes or len(run.test.returns)
    curve = recovery_curve(run, arm.recovery, damaged, arm.settings, cell.seed, budget.trials, episodes)
    last, early = curve[budget.trials], curve[min(FEW_TRIALS, budget.trials)]
    shares = _shares({KEPT_EARLY: early, KEPT: last}, run.test.fitness)
    return cell.row(**{"return": last, **shares, "curve": (list(curve), list(curve.values()))})


def _experiment(cell: Cell) -> Row:
    """Its result is kept for as long as its digits and settings stay the same."""
    digits, name = load_digits(cell.study.data), cell.study.arms[cell.arm].experiment
    settings = {key: value for key, value in cell.settings.items() if key != "seed"}
    digest = hashlib.sha256(json.dumps([name, settings]).encode() + digits.train.images.tobytes()).hexdigest()[:8]
    folder = cell.folder.path / digest
    if not (folder / RESULT).exists():
        measures = pkgutil.resolve_name(f"phenogym.digits.{EXPERIMENTS[name]}")(digits, settings, cell.seed, folder)
        write_text(folder / RESULT, json.dumps(measures))
    picture = {"picture": folder / PICTURE} if (folder / PICTURE).exists() else {}
    return cell.row(**json.loads((folder / RESULT).read_bytes()), data=str(digits), **picture)


def _control(cell: Cell) -> Row:
    task, policy = Task.resolve(cell.env, cell.env_kwargs), cell.study.arms[cell.arm].agent
    episodes = cell.study.budgets[cell.budget].control_episodes
    player = RandomPolicy(task.interface.action_space) if policy == RANDOM else best_constant(task)
    result = evaluate(player, cell.env, episodes, cell.seed * episodes, env_kwargs=cell.env_kwargs)
    return cell.row() | {"return": result.fitness}


def _played(cell: Cell) -> list[Row]:
    """A row for each episode of a pretrained policy."""
    arm, budget, probes = cell.study.arms[cell.arm], cell.study.budgets[cell.budget], probes_of(cell.study, cell.arm)
    episodes = budget.episodes or budget.seeds
    policy, saved = load_policy(arm.agent), cell.out / cell.arm / f"{episodes}-episodes-{_digest(arm.agent)}.json"
    known, columns = json.loads(saved.read_bytes()) if saved.exists() else {}, {}
    for name, probe in ({"return": Probe()} | probes).items():
        key = json.dumps([probe.env, arm.env_kwargs | probe.env_kwargs, probe.info], default=str)
        if key not in known:
            known[key] = measure(probe, policy, policy.env_id, policy.env_kwargs | arm.env_kwargs, episodes).tolist()
            write_text(saved, json.dumps(known))
        if not probe.kept:
            columns[name] = known[key]
        else:
            columns |= _shares({name: np.array(known[key])}, np.mean(columns["return"]))
    return [
        {"arm": cell.arm, "seed": seed} | {name: columns[name][seed] for name in columns} for seed in range(episodes)
    ]


def _digest(name: str) -> str:
    """A later release may have a better policy under the same name."""
    return hashlib.sha256(b"".join(genome_bytes(load_policy(name).genome))).hexdigest()[:8]


def _shares(returns: dict[str, Any], plain: float) -> dict[str, Any]:
    """A policy that scores nothing has nothing to keep, and a share of a negative return has no meaning."""
    return {name: np.divide(own, plain or np.inf).tolist() for name, own in returns.items() if plain >= 0}
