"""An arm that trains an agent from each seed, in a run folder of its own."""

import json
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from phenogym.agents import AGENTS, NamedAgent, agent_names, named_agent
from phenogym.config.resolving import resolve, start_source
from phenogym.config.run import RUN, Change, RunConfig
from phenogym.errors import InputError, unknown
from phenogym.evaluation.identity import Identity
from phenogym.evaluation.objectives import Objective
from phenogym.experiments.declaration import CONSTANT, COSTS, RANDOM, Arm, Budget
from phenogym.experiments.probes import check_probes, measure, probes_of, shares
from phenogym.experiments.procedures.base import Procedure
from phenogym.experiments.records import CPU_SECONDS, RunRecord
from phenogym.experiments.replicates import Replicate, Row
from phenogym.populations.sources import read_start
from phenogym.runs.loop import Reporting
from phenogym.runs.resuming import check_identity, has_users_code, restored
from phenogym.runs.setup import NewRun, objective_for
from phenogym.runs.training import resume
from phenogym.settings import UNITS, tagged, untagged
from phenogym.storage.migrations import SUCCESSORS
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import Task
from phenogym.workers.workers import Workers

_alone = threading.Lock()  # CPU time is the whole process's, so threads take turns at runs that count it
_warm: set[tuple[Path, str]] = set()  # the arms whose kernels this process has
REMEDY = "Move it away, or choose another folder with --out."


class Training(Procedure):
    def takes(self, arm: Arm) -> bool:
        return arm.trains

    def check(self, replicate: Replicate) -> None:
        study, arm, task = replicate.study, replicate.arm, replicate.resolved_task()
        if arm.agent == arm.agent_name and arm.agent not in (*agent_names(), *AGENTS):
            raise unknown("agent", arm.agent, [*agent_names(), RANDOM, CONSTANT])
        runs = {budget: _new_run(replace(replicate, budget_name=budget), task) for budget in study.budgets}
        for claim in study.claims:
            is_race = claim.metric in COSTS and claim.beats and replicate.name in (claim.arm, claim.beats)
            if is_race and not runs[replicate.budget_name].config.training.early_stop:
                raise InputError(
                    f"the claim {claim.text!r:.60} is on the {claim.metric} that it takes to solve the task, but its "
                    "runs would go on after that. Leave out early_stop = false."
                )
        check_probes(study, replicate.name, replicate.env, replicate.env_kwargs)

    def prepared(self, replicates: list[Replicate], given: dict[str, Any]) -> list[Replicate]:
        """An arm that is given what it had goes on with the settings that it began with, whatever defaults change."""
        first, agent = replicates[0], named_agent(replicates[0].arm.agent)
        begun = [one for one in replicates if one.folder.config.exists()]
        now = json.loads(json.dumps(tagged(_without_limits(first.settings, agent)), default=str))
        then, inherited = given.get(first.name, False), None
        if begun and then in (now, None):
            run, own = untagged(list(begun[0].folder.read_config().values))
            inherited = own | {RUN: run}
        replicates = [replace(one, agent=agent, inherited=inherited) for one in replicates]
        _check_continue([one for one in replicates if one.folder.config.exists()])
        given[first.name] = None if begun and then is None else now
        return replicates

    def run(self, replicate: Replicate) -> list[Row]:
        """A finished run trains no further when resumed, so it is only checked and measured again."""
        task, folder = replicate.resolved_task(), replicate.folder
        new = _new_run(replicate, task)
        limits = {unit: limit for unit in UNITS if (limit := getattr(new.config.training, unit))}
        with _alone if "seconds" in limits else nullcontext():
            if (
                replicate.study.times_runs
                and not folder.result.exists()
                and (replicate.out, replicate.name) not in _warm
            ):
                with closing(new.evolution(_objective(new.config, task))) as evolution:
                    evolution.warm_up()
                _warm.add((replicate.out, replicate.name))
            if folder.config.exists():
                resume(folder.path, settings={RUN: limits}, report=False, progress=False, env=replicate.task)
            else:
                new.begin(_objective(new.config, task), Reporting())
        record = RunRecord.read(folder.path)
        row = replicate.row(record.measures())
        for name, probe in probes_of(replicate.study, replicate.name).items():
            episodes = replicate.budget.episodes or probe.episodes
            mean = measure(probe, record.champion, replicate.env, record.identity.options, episodes).mean()
            row |= shares({name: mean}, record.score) if probe.kept else {name: float(mean)}
        unit = self.unit(replicate.arm, replicate.budget)
        progress = record.seconds.tolist() if unit == CPU_SECONDS else record.column(unit)
        return [row | {"curve": (progress, record.column("champion"))}]

    def unit(self, arm: Arm, budget: Budget) -> str:
        settings = budget.settings_of(arm)
        limits = settings | settings.get(RUN, {})
        return CPU_SECONDS if "seconds" in limits else "steps" if "steps" in limits else "generation"

    def makes_progress(self, arm: Arm) -> bool:
        return True


def _new_run(replicate: Replicate, task: Task) -> NewRun:
    agent = named_agent(replicate.agent or replicate.arm.agent)
    layers = [replicate.inherited or {}, replicate.settings, {RUN: {"seed": replicate.seed}}]
    start = read_start(start_source(agent, layers[1:]), agent)
    problem, is_new = Problem.of_task(task), replicate.inherited is None
    config = resolve(problem, agent, layers, start, uses_preset=is_new, tuned=replicate.arm.tuned)
    return NewRun(config, start, replicate.folder)


def _objective(config: RunConfig, task: Task) -> Objective:
    return objective_for(config, Problem.of_task(task), Workers(1, None, config.training.timeout))


def _without_limits(settings: Mapping[str, Any], agent: NamedAgent) -> dict[str, Any]:
    """A budget may grow, so it is no part of what an arm is."""
    own = agent.kind.Settings.model_fields
    run = {name: value for name, value in settings.get(RUN, {}).items() if name not in UNITS}
    return {name: value for name, value in settings.items() if name in own or name not in UNITS} | {RUN: run}


def _check_continue(begun: Sequence[Replicate]) -> None:
    """Seeds and a larger budget may be added. Runs of other settings, or of another objective, must not be mixed in."""
    known: dict[str, tuple[NewRun, Identity]] = {}
    for replicate in begun:
        if (options := repr(replicate.env_kwargs)) not in known:
            new = _new_run(replicate, task := replicate.resolved_task())
            with closing(new.evolution(_objective(new.config, task))) as evolution:
                known[options] = new, evolution.identity
        (new, identity), folder = known[options], replicate.folder
        planned, stored = new.config.with_training(seed=replicate.seed), folder.read_config()
        code = Change("code given to it", stored.provenance.given_as_code, planned.provenance.given_as_code, False)
        for name, then, now, is_the_runs in (*planned.changes(stored), code):
            if then != now and not (is_the_runs and name in UNITS and then and now and now > then):
                retired = " That one is retired, but `compare_runs` still reads its runs." * (str(then) in SUCCESSORS)
                raise InputError(
                    f"The run in {folder.path} has {name} = {then!r:.60}, not {now!r:.60}.{retired} {REMEDY}"
                )
        if recorded := folder.read_identity():
            check_identity(folder, recorded, identity, new.start, REMEDY)
    if begun and has_users_code(
        config := begun[0].folder.read_config(), Problem.of_task(task := begun[0].resolved_task())
    ):
        with restored(begun[0].folder, config, _objective(config, task), REMEDY):  # which replays its champion
            pass
