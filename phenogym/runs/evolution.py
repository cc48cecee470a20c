"""The generations of a run, in memory: a trainee, an objective and a champion, within a budget."""

import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import InputError
from phenogym.evaluation.api import EvaluationResult, finite_or_none, result_of
from phenogym.evaluation.objectives import Objective
from phenogym.evaluation.seeds import first_seed
from phenogym.populations.starts import Start, started_agent
from phenogym.runs.budget import Spent, cpu_seconds, seconds_of
from phenogym.runs.champions import Championship
from phenogym.runs.config import RunConfig
from phenogym.runs.settings import Stage
from phenogym.runs.trainees import Round, new_trainee
from phenogym.settings import UNITS
from phenogym.storage import Arrays


class Evolution:
    def __init__(self, config: RunConfig, objective: Objective, start: Start | None = None) -> None:
        self.config, self.start = config, start
        self.objectives = _staged(objective, config.training.curriculum)
        """One for each stage of the curriculum, counting the first."""
        interface = objective.interface_under(config.provenance.conventions)
        self.agent = started_agent(config.agent, config.settings, interface, config.env, start)
        self.generation = self.steps = self.evaluations = 0
        self.seconds = 0.0
        self.last: Round | None = None
        self._enter(0)
        self.trainee = new_trainee(self.blueprint, self._for_training, config.training, start)

    def _enter(self, stage: int) -> None:
        self.stage, self.objective = stage, self.objectives[stage]
        self._for_training = _for_training(self.objective, self.config.training.training_env_kwargs)
        self.blueprint = self.objective.blueprint(self.config.agent, self.agent)
        self.championship = Championship(self.config.training, self.objective.deterministic, self._play)

    @property
    def champion(self) -> EvolvedPolicy | None:
        return self.championship.champion

    @property
    def solved(self) -> bool:
        """Only the last stage of a curriculum counts."""
        threshold = self.objective.task.spec.reward_threshold if self.objective.task else None
        return self.objective is self.objectives[-1] and self.championship.solves(threshold)

    @property
    def finished(self) -> bool:
        spent = self.spent
        return spent.used >= spent.total or (self.config.training.early_stop and self.solved)

    @property
    def spent(self) -> Spent:
        """Of the budget that is nearest its end."""
        used = {"generations": self.generation, "steps": self.steps, "seconds": self.seconds}
        totals = {name: vars(self.config.training)[name] for name in UNITS}
        limits = (Spent(UNITS[name], used[name], total) for name, total in totals.items() if total)
        return max(limits, key=lambda limit: limit.used / limit.total)

    def advance(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Run a generation. Returns its line of history, which depends on the seed alone, and its timings."""
        started, cpu = time.perf_counter(), cpu_seconds() if self.config.training.seconds else None
        self._carry_champion_over()
        self.generation += 1
        offer = partial(self.championship.offer, self.generation, self.steps)
        self.last = done = self.trainee.advance(self.generation, self._for_training, self._training_seeds, offer)
        self.steps += done.steps
        self.evaluations += len(done.fitness)
        finite, validation = done.fitness[np.isfinite(done.fitness)], self.championship.validation
        assert validation is not None
        record = {
            "generation": self.generation,
            "best": finite_or_none(finite.max()) if len(finite) else None,
            "mean": done.mean,
            "champion": finite_or_none(validation.fitness),
            "steps": self.steps,
            "evaluations": self.evaluations,
            "failures": len(done.fitness) - len(finite),
            **({"stage": self.stage + 1} if len(self.objectives) > 1 else {}),
            **done.summary,
        }
        timing = {"evaluation": time.perf_counter() - started - done.seconds, "breeding": done.seconds}
        timing |= {} if cpu is None else {"cpu": max(cpu_seconds() - cpu, 0)}
        self.seconds += seconds_of(timing)
        return record, {"generation": self.generation} | {name: round(value, 6) for name, value in timing.items()}

    def _carry_champion_over(self) -> None:
        """Into the run from where it starts, or into a stage that is due. It is validated afresh, as the first."""
        coming, reigning, validation = (
            self.config.training.curriculum[self.stage :],
            self.champion,
            self.championship.validation,
        )
        if self.start and not self.generation:
            self.championship.challenge(EvolvedPolicy.of(self.blueprint, self.start.genomes_for(self.agent).take([0])))
        elif reigning and validation and coming and coming[0].is_due(self.generation, self.steps, validation.fitness):
            self._move_to(self.stage + 1)
            self.championship.challenge(EvolvedPolicy.from_arrays(self.blueprint, reigning.arrays()))

    def _move_to(self, stage: int) -> None:
        self._enter(stage)
        self.trainee.move_to(self._for_training, self.blueprint)

    def _training_seeds(self) -> range:
        training = self.config.training
        first = first_seed(training.seed, self.generation)
        return range(first, first + (1 if self._for_training.deterministic else training.episodes))

    def _play(self, policy: EvolvedPolicy, seeds: range, exactly: bool = False) -> EvaluationResult:
        objective = self.objective.exact() if exactly else self.objective
        result = result_of(objective.score(policy.blueprint, policy.genome, seeds).episodes, 0)
        self.steps += int(result.lengths.sum())
        return result

    def conclude(self) -> EvaluationResult:
        """Settle on a champion, and score it on seeds that took no part in making or choosing it.

        Call this after the last checkpoint is saved, so that a run which is later extended goes on as if it had never
        ended here.
        """
        self.championship.conclude()
        assert self.champion is not None and self.championship.validation is not None
        if self.objective.deterministic and not self.objective.task:  # another call might let it learn further
            return self.championship.validation
        seeds = range(1 if self.objective.deterministic else self.config.training.test_episodes)
        return self._play(self.champion, seeds, exactly=True)

    def warm_up(self) -> None:
        """Run a brief generation and throw it away, so that a budget of time is not spent on compiling kernels."""
        brief = {"episodes": 1, "validation_episodes": 1, "seconds": None, "curriculum": ()}
        config = replace(self.config, training=self.config.training.model_copy(update=brief))
        with closing(Evolution(config, self.objective.brief(), self.start)) as evolution:
            evolution.advance()

    def state(self) -> Arrays:
        own = {"counters": np.array([self.generation, self.steps, self.evaluations]), "stage": np.array(self.stage)}
        return own | self.trainee.state() | self.championship.state()

    def restore(self, state: Arrays) -> None:
        self.generation, self.steps, self.evaluations = state["counters"].tolist()
        if stage := int(state.get("stage", 0)):
            self._move_to(stage)
        self.trainee.restore(state)
        self.championship.restore(state, self.blueprint)

    def close(self) -> None:
        self.trainee.close()


def _staged(first: Objective, curriculum: tuple[Stage, ...]) -> list[Objective]:
    objectives = [first]
    for number, stage in enumerate(curriculum, 2):
        objectives.append(_with_options(objectives[-1], stage.env_kwargs, f"Stage {number} of the curriculum"))
    return objectives


def _for_training(objective: Objective, options: dict[str, Any]) -> Objective:
    own = {name: value for name, value in options.items() if not (objective.task and name in objective.task.kwargs)}
    return _with_options(objective, own, "training_env_kwargs") if own else objective


def _with_options(objective: Objective, options: dict[str, Any], what: str) -> Objective:
    try:
        other = objective.with_options(options)
        if not objective.interface.fits(other.interface):
            raise InputError(f"it maps {other.interface}, not {objective.interface}. Keep the spaces the same.")
    except InputError as error:
        raise InputError(f"{what} cannot be used: {error}") from None
    return other
