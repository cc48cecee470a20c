"""An arm that takes up another's run once the robot is damaged. Each way to recover is a sequence of trials."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np

from phenogym.agents import named_agent
from phenogym.config.resolving import resolve
from phenogym.errors import unknown
from phenogym.evaluation.api import evaluate_population
from phenogym.experiments.declaration import KEPT, KEPT_EARLY, Arm, Budget, Recovery, Study
from phenogym.experiments.probes import shares
from phenogym.experiments.procedures.base import Procedure
from phenogym.experiments.records import RunRecord
from phenogym.experiments.replicates import Replicate, Row
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.populations.adaptation import trial_and_error
from phenogym.populations.population import Population
from phenogym.reports.comparison import TRIALS
from phenogym.search.base import rankable
from phenogym.tasks.problem import Problem
from phenogym.tasks.seeds import first_seed
from phenogym.tasks.task import Task

FEW_TRIALS = 20
SEARCH_SETTINGS = ("good_enough", "length", "noise", "exploration")
CHECKPOINTS = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]
Trials = Iterator[tuple[EvolvedPolicy, float]]


class Recovering(Procedure):
    phase = 1

    def takes(self, arm: Arm) -> bool:
        return bool(arm.after)

    def seeds(self, study: Study, arm: Arm, budget: Budget) -> int:
        return study.arms[arm.after].seeds or budget.seeds

    def check(self, replicate: Replicate) -> None:
        arm, problem = replicate.arm, Problem.of_task(replicate.resolved_task())
        if arm.recovery in ("evolve again", "start_from"):
            resolve(problem, replicate.study.arms[arm.after].agent, [arm.settings], has_run=False)
        elif wrong := next((name for name in arm.settings if name not in SEARCH_SETTINGS), None):
            raise unknown("setting of trial and error:", wrong, SEARCH_SETTINGS)
        else:
            trial_and_error([(None, 1, 0)], lambda _: 1, **arm.settings)

    def prepared(self, replicates: list[Replicate], given: dict[str, Any]) -> list[Replicate]:
        first = replicates[0]
        return [replace(one, agent=named_agent(first.study.arms[first.arm.after].agent)) for one in replicates]

    def run(self, replicate: Replicate) -> list[Row]:
        arm, trials = replicate.arm, replicate.budget.trials
        run = RunRecord.read(replace(replicate, name=arm.after).folder.path)
        damaged, episodes = replicate.resolved_task(), replicate.budget.episodes or len(run.returns)
        curve = recovery_curve(run, arm.recovery, damaged, arm.settings, replicate.seed, trials, episodes)
        kept = shares({KEPT_EARLY: curve[min(FEW_TRIALS, trials)], KEPT: curve[trials]}, run.score)
        return [replicate.row({"return": curve[trials], **kept, "curve": (list(curve), list(curve.values()))})]

    def unit(self, arm: Arm, budget: Budget) -> str:
        return TRIALS

    def makes_progress(self, arm: Arm) -> bool:
        return arm.recovery != "unchanged"

    def shows(self, arm: Arm, metric: str) -> bool:
        return metric != KEPT_EARLY or self.makes_progress(arm)


def recovery_curve(
    run: RunRecord, way: Recovery, damaged: Task, settings: Mapping[str, Any], seed: int, trials: int, episodes: int
) -> dict[int, float]:
    """After 1, 2, 5, 10… trials, the mean test return of the policy whose trial has scored most.

    A trial is one episode on the damaged robot, from a training seed. The tests are not trials: no search sees them.
    """
    made = list(islice(_trials(run, way, damaged, settings, seed), trials))
    scores = rankable(np.array([score for _, score in made]))
    chosen = {spent: int(scores[:spent].argmax()) for spent in (*CHECKPOINTS, trials) if spent <= trials}
    tests = {place: _play([made[place][0]], damaged, episodes, 0)[0] for place in set(chosen.values())}
    return {spent: tests[place] for spent, place in chosen.items()}


def _trials(run: RunRecord, way: Recovery, damaged: Task, settings: Mapping[str, Any], seed: int) -> Trials:
    seeds = (first_seed(seed, generation) for generation in count(1))
    if way == "unchanged":
        yield run.champion, 0.0
    elif way == "trial and error":
        found = trial_and_error(
            Population.load(run.folder),
            lambda policy: _play([policy], damaged, 1, next(seeds))[0],
            trials=FEW_TRIALS,
            **settings,
        )
        yield from ((attempt.policy, attempt.score) for attempt in found.attempts)
    else:
        start = run.champion if way == "start_from" else None
        population = Population(
            run.config.agent.full_name,
            damaged,
            env_kwargs=damaged.kwargs,
            seed=seed,
            settings=settings,
            start_from=start,
        )
        for episode in seeds:
            members = population.ask()
            fitness = _play(members, damaged, 1, episode)
            yield from zip(members, fitness, strict=True)
            population.tell(fitness)


def _play(policies: Sequence[EvolvedPolicy], task: Task, episodes: int, seed: int) -> list[float]:
    return [result.fitness for result in evaluate_population(policies, task, episodes, seed, env_kwargs=task.kwargs)]
