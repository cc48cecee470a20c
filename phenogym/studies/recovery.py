"""What a trained robot can do once it is damaged: the ways to recover, each as a sequence of trials."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any

import numpy as np

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.evaluation.api import evaluate_population
from phenogym.evaluation.seeds import first_seed
from phenogym.evaluation.task import Task
from phenogym.populations.adaptation import trial_and_error
from phenogym.populations.population import Population
from phenogym.runs.outcomes import Run
from phenogym.studies.declaration import Recovery

FEW_TRIALS = 20
CHECKPOINTS = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]
Trials = Iterator[tuple[EvolvedPolicy, float]]


def recovery_curve(
    run: Run, way: Recovery, damaged: Task, settings: Mapping[str, Any], seed: int, trials: int, episodes: int
) -> dict[int, float]:
    """After 1, 2, 5, 10… trials, the mean test return of the policy whose trial has scored most.

    A trial is one episode on the damaged robot, from a training seed. The tests are not trials: no search sees them.
    """
    made = list(islice(_trials(run, way, damaged, settings, seed), trials))
    scores = np.nan_to_num([score for _, score in made], nan=-np.inf)
    chosen = {spent: int(scores[:spent].argmax()) for spent in (*CHECKPOINTS, trials) if spent <= trials}
    tests = {place: _play([made[place][0]], damaged, episodes, 0)[0] for place in set(chosen.values())}
    return {spent: tests[place] for spent, place in chosen.items()}


def _trials(run: Run, way: Recovery, damaged: Task, settings: Mapping[str, Any], seed: int) -> Trials:
    seeds = (first_seed(seed, generation) for generation in count(1))
    if way == "unchanged":
        yield run.champion, 0.0
    elif way == "trial and error":
        found = trial_and_error(
            run, lambda policy: _play([policy], damaged, 1, next(seeds))[0], trials=FEW_TRIALS, **settings
        )
        yield from ((attempt.policy, attempt.score) for attempt in found.attempts)
    else:
        start = run.champion if way == "start_from" else None
        population = Population(
            run.champion.blueprint.name,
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
