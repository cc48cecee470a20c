"""One agent's way through the protocol: as a study for the runner, and back from its folders as results."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.agents import NamedAgent
from phenogym.baselines.learning import LearningAgent
from phenogym.config.presets import preset_for
from phenogym.config.resolving import resolve
from phenogym.config.run import RUN, RunConfig, Values
from phenogym.errors import InputError, MissingExtra
from phenogym.experiments.benchmarking.protocol import EVOLVED, BenchmarkTask, protocol
from phenogym.experiments.benchmarking.results import RunResult, TaskResult
from phenogym.experiments.declaration import Arm, Budget, Probe, Study
from phenogym.experiments.records import RunRecord
from phenogym.experiments.replicates import FAILED, Row, folder_of
from phenogym.runs.evolution import Evolution
from phenogym.runs.setup import objective_for
from phenogym.settings import UNITS
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import Task
from phenogym.workers.workers import Workers

FIXED = {
    *UNITS,
    "seed",
    "early_stop",
    "target",
    "target_of",
    "strict_steps",
    "test_episodes",
    "deterministic",
    "start_from",
    "curriculum",
    "training_env_kwargs",
}
"""They would change what is measured, or bring in experience that the budget did not pay for."""
NEVER = 1e9  # seconds. A run counts its CPU time only if that has a limit
CURVE_POINTS = 20


@dataclass(frozen=True)
class Entry:
    agent: NamedAgent
    budget: str
    presets: bool
    settings: Mapping[str, Any]
    task_settings: Mapping[str, Mapping[str, Any]]

    def study(self, tasks: Mapping[str, BenchmarkTask], seeds: int) -> tuple[Study | None, dict[str, str]]:
        """An arm for each task that fits, if any does; and why each of the others does not.

        Raises:
            InputError: A setting is wrong, or a package is missing.
        """
        arms, probes, unfit = {}, dict[str, Probe](), {}
        for name, task in tasks.items():
            try:
                reason, plain = self._misfit(name), replace(self, settings={}, task_settings={})
                if reason and self != plain and not plain._misfit(name):
                    raise InputError(reason)  # it is the settings that do not fit
            except InputError as error:
                raise InputError(f"On the task {name}: {error}") from None
            if reason:
                unfit[name] = reason
                continue
            if self.agent.is_plugin and self._gives_only_nan(name):
                raise InputError(f"On the task {name}, every genome's network gives NaN at its first step. Mend it.")
            arms[name] = Arm(
                agent=self.agent.full_name, env=task.env, env_kwargs=task.env_kwargs, settings=self._settings(name),
                tuned=self.presets,
            )  # fmt: skip
            probes |= {env: Probe(env=env, episodes=task.test_episodes, arms=(name,)) for env in task.tested_on}
        title, budgets = f"Benchmark {protocol().version}, {self.budget}", {self.budget: Budget(seeds=seeds)}
        study = Study(title=title, arms=arms, probes=probes, budgets=budgets, times_runs=True) if arms else None
        return study, unfit

    def result(self, name: str, rows: Sequence[Row], out: Path) -> TaskResult:
        runs, failures = [], []
        for row in (row for row in rows if row["arm"] == name):
            outcome = row.get(FAILED) or self._run_result(protocol().tasks[name], row, out)
            if isinstance(outcome, str):
                failures.append(f"seed {row['seed']}: {outcome}")
            else:
                runs.append(outcome)
        is_tuned = bool(self.settings or self._brought(name) or self.preset(name))
        return TaskResult(runs=tuple(runs), failures=tuple(failures), tuned=is_tuned)

    def _run_result(self, task: BenchmarkTask, row: Row, out: Path) -> RunResult | str:
        record, allowed = RunRecord.read(folder_of(out, row["arm"], row["seed"])), task.steps[self.budget]
        tested = [row[env] for env in task.tested_on] or [record.success if task.measure == "success" else record.score]
        if not math.isfinite(record.score + sum(tested)):
            return "a test episode failed, or returned NaN."
        steps, returns = np.array(record.column("steps")), np.array(record.column("champion"), float)
        if steps[0] > allowed:
            return (
                f"its first generation took {steps[0]:,} steps on a budget of {allowed:,}. "
                "Use fewer genomes or episodes, with another --out."
            )
        points = np.unique(np.searchsorted(steps, np.linspace(0, steps[-1], CURVE_POINTS)))
        curve = [(steps[point], float(f"{returns[point]:.4g}")) for point in points if np.isfinite(returns[point])]
        return RunResult(
            seed=row["seed"], measure=float(f"{np.mean(tested):.6g}"), steps=row["steps"],
            seconds=round(record.seconds[-1], 1), curve=tuple(curve or [(steps[-1], record.score)]),
        )  # fmt: skip

    def _settings(self, name: str) -> dict[str, Any]:
        task = protocol().tasks[name]
        if misplaced := [key for key in protocol().tasks if isinstance(self.settings.get(key), Mapping)]:
            raise InputError(f"{misplaced[0]} is a task. Put its settings under [task_settings.{misplaced[0]}].")
        given = Values({}, {}).under(*(Values.of(own, self.agent) for own in (self.settings, self._brought(name))))
        if taken := FIXED & given.run.keys():
            raise InputError(f"the benchmark sets {min(taken)} for all agents. Take it out of the settings.")
        fixed = {"steps": task.steps[self.budget], "seconds": NEVER, "strict_steps": True}
        fixed["early_stop"] = "target" in task.settings  # the highest return, after which no champion could change
        run, own = Values(task.settings, {}).under(given, Values(fixed | {"test_episodes": task.test_episodes}, {}))
        return own | {RUN: run}

    def _brought(self, name: str) -> dict[str, Any]:
        """Its settings for one task, beyond any preset."""
        kind, ours = self.agent.kind, protocol().tasks[name].ours
        own = kind.benchmark_settings.get(name, {})
        if not self.agent.is_plugin:
            own = ({} if issubclass(kind, LearningAgent) else ours.get(EVOLVED, {})) | ours.get(self.agent.name, {})
        return {**(own if self.presets else {}), **self.task_settings.get(name, {})}

    def preset(self, name: str) -> dict[str, Any]:
        """What a task's preset has for this agent alone."""
        own = preset_for(_problem(protocol().tasks[name]), self.agent).own_under(self.settings) if self.presets else {}
        return {key: value for key, value in own.items() if key not in UNITS}

    def _config(self, name: str) -> RunConfig:
        return resolve(_problem(protocol().tasks[name]), self.agent, [self._settings(name)], tuned=self.presets)

    def _gives_only_nan(self, name: str) -> bool:
        """Among discrete actions NaN chooses the first, so such an agent would pass for one that cannot learn."""
        task = protocol().tasks[name]
        with suppress(Exception), closing(Task.resolve(task.env, task.env_kwargs).make()) as env:
            agent: Any = self._config(name).blueprint(_problem(task).interface).agent
            networks, lanes = agent.networks(genomes := agent.search(0).ask()), np.arange(len(genomes))
            networks.reset(lanes)
            return bool(np.isnan(networks.activate(lanes, agent.encode([env.reset(seed=0)[0]] * len(lanes)))).all())
        return False  # it has no networks; or its runs will fail in the same way, and be listed

    def _misfit(self, name: str) -> str:
        """Why the agent refuses the task, if it does. Wrong settings raise."""
        problem, config = _problem(protocol().tasks[name]), self._config(name)
        try:
            objective = objective_for(config, problem, Workers(1))
            with closing(Evolution(config, config.blueprint(problem.interface), objective)):
                pass
        except MissingExtra:
            raise
        except InputError as error:
            return str(error)
        except Exception:  # its runs will fail in the same way, and be listed
            return ""
        return ""


def _problem(task: BenchmarkTask) -> Problem:
    return Problem.of_task(Task.resolve(task.env, task.env_kwargs))
