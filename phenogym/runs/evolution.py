"""The generations of a run, in memory: a trainer, an objective and a champion, within a budget."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from phenogym.config.run import RunConfig
from phenogym.config.training import Stage
from phenogym.errors import InputError
from phenogym.evaluation.identity import Identity
from phenogym.evaluation.objectives import Objective
from phenogym.evaluation.results import EvaluationResult, finite_or_none
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.starts import Start
from phenogym.runs.budget import Spent, Stopwatch, seconds_of
from phenogym.runs.champions import ChampionSelection
from phenogym.runs.trainers import Scored, trainer_type
from phenogym.settings import UNITS
from phenogym.storage.archives import Arrays, nest, unnest


class Evolution:
    def __init__(
        self, config: RunConfig, blueprint: Blueprint, objective: Objective, start: Start | None = None
    ) -> None:
        self.config, self.start, self._blueprint = config, start, blueprint
        self.objectives = _staged(objective, config.training.curriculum)
        """One for each stage of the curriculum, counting the first."""
        self.stage = self.generation = self.evaluations = 0
        self.seconds = 0.0
        self.last: Scored | None = None
        self._asks_all, self._levels = config.training.target_of != "champion", dict[str, float]()
        self._other_steps = 0  # all but those of `selection`
        self.selection = ChampionSelection(objective, config.training)
        self.trainer = trainer_type(blueprint.agent)(blueprint, self._for_training(), config.training, start)
        self._check_refining()

    def _check_refining(self) -> None:
        if not self.trainer.can_refine() and any(stage.refine for stage in self.config.training.curriculum):
            raise InputError(
                "Only an evolution strategy can refine, and only without novelty, map_elites, aging or several "
                f"objectives. {self._blueprint.name} has another search here. Take refine out of the curriculum."
            )

    def advance(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Run a generation. Returns its line of history, which depends on the seed alone, and its timings."""
        clock = Stopwatch(counts_cpu=bool(self.config.training.seconds))
        self._prepare()
        self.generation += 1

        with clock.breeding():
            members = self.trainer.ask(self.generation)
        record = self.selection.validation.fitness if self.selection.validation else 0.0
        self.last = scored = self.trainer.score(members, self.generation, record)
        training = self.config.training
        is_late = training.strict_steps and self.champion and self.steps + scored.steps > (training.steps or np.inf)
        has_champion = not is_late and self.selection.consider(scored.challenger, self.generation, self.steps)
        with clock.breeding():
            summary = self.trainer.tell(has_champion)
        self._check_refining()  # only its scores show that a fitness function has several objectives

        self._other_steps += scored.steps
        self._levels = (
            {"mean": scored.fitness.mean(), "worst": scored.fitness.min()}
            if self._asks_all and len(scored.fitness)
            else {}
        )
        self.evaluations += len(scored.fitness)
        if has_champion and self.solved:
            self._confirm_champion()
        timing = clock.timing()
        self.seconds += seconds_of(timing)
        return self._record(scored) | summary, {"generation": self.generation} | timing

    def conclude(self) -> EvaluationResult:
        """Settle on a champion, and test it on the last stage, from seeds that took no part in making or choosing it.

        Call this after the last checkpoint is saved, so that a run which is later extended goes on as if it had never
        ended here.
        """
        self.selection.conclude()
        self._confirm_champion()
        assert self.selection.validation is not None
        return self.objectives[-1].test(
            self.final_champion, self.selection.validation, self.config.training.test_episodes
        )

    @property
    def objective(self) -> Objective:
        return self.objectives[self.stage]

    @property
    def identity(self) -> Identity:
        """Of what the run is tested on."""
        return self.objectives[-1].identity

    @property
    def blueprint(self) -> Blueprint:
        """Of the present stage's policies, but for their observation statistics."""
        return replace(self._blueprint, env_kwargs=self.objective.problem.options)

    @property
    def steps(self) -> int:
        return self._other_steps + self.selection.steps

    @property
    def champion(self) -> EvolvedPolicy | None:
        return self.selection.champion

    @property
    def final_champion(self) -> EvolvedPolicy:
        """With the last stage's options, so that its file replays its test."""
        assert self.champion is not None
        return _under(self.champion, self.objectives[-1].problem.options)

    @property
    def solved(self) -> bool:
        """Only the last stage of a curriculum counts."""
        task, training = self.objective.problem.task, self.config.training
        if (
            self._asks_all
            and training.target is not None
            and self._levels.get(training.target_of, -np.inf) < training.target
        ):
            return False
        return self.stage == len(self.objectives) - 1 and self.selection.solves(
            task.spec.reward_threshold if task else None
        )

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

    def _record(self, scored: Scored) -> dict[str, Any]:
        finite, validation = scored.fitness[np.isfinite(scored.fitness)], self.selection.validation
        assert validation is not None
        return {
            "generation": self.generation,
            "best": finite_or_none(finite.max()) if len(finite) else None,
            "mean": scored.mean,
            "champion": finite_or_none(validation.fitness),
            "steps": self.steps,
            "evaluations": self.evaluations,
            "failures": len(scored.fitness) - len(finite),
            **({"stage": self.stage + 1} if len(self.objectives) > 1 else {}),
        }

    def _prepare(self) -> None:
        """The best that the run starts from is its first champion. And a stage that is due begins."""
        coming, validation = self.config.training.curriculum[self.stage :], self.selection.validation
        if self.start and not self.generation:
            self.selection.challenge(self.start.members_for(self.blueprint).policy(0))
        elif validation and coming and coming[0].is_due(self.generation, self.steps, validation.fitness):
            if coming[0].refine:
                self.selection.conclude()  # or all that was learned since the last challenge would be lost
            self.stage += 1
            self.score_afresh()
            if coming[0].refine and self.champion:
                self.trainer.refine(self.champion, coming[0].refine)
        self._other_steps += self.trainer.prepare()

    def _confirm_champion(self) -> None:
        """An objective that was only taken to be deterministic may have given the champion one lucky score."""
        assert self.champion is not None and self.selection.validation is not None
        if self.objective.proves_noisy(self.champion, self.selection.validation.fitness):
            self.objectives[self.stage] = self.objective.as_noisy()
            self.score_afresh()

    def score_afresh(self) -> None:
        """The objective has changed. The search forgets its scores, and the champion is validated as if it were new."""
        reigning = self.champion
        self._enter_stage()
        if reigning:
            self.selection.challenge(_under(reigning, self.objective.problem.options))

    def _enter_stage(self) -> None:
        settings = self.config.training.at_stage(self.stage)
        self._other_steps, self.selection = self.steps, ChampionSelection(self.objective, settings)
        objective = self._for_training().with_patience(settings.patience)
        self.trainer.move_to(objective, self.objective.problem.options, settings)

    def _for_training(self) -> Objective:
        options = self.config.training.training_env_kwargs
        return _with_options(self.objective, options, "training_env_kwargs") if options else self.objective

    def warm_up(self) -> None:
        """Run a brief generation and throw it away, so that a budget of time is not spent on compiling kernels."""
        config = self.config.with_training(episodes=1, validation_episodes=1, seconds=None, curriculum=())
        with closing(Evolution(config, self.blueprint, self.objective.brief(), self.start)) as evolution:
            evolution.advance()

    def state(self) -> Arrays:
        own = {"counters": np.array([self.generation, self.steps, self.evaluations]), "stage": np.array(self.stage)}
        own |= {} if self.objective.deterministic else {"noisy": np.array(True)}
        own |= nest("levels", {name: np.array(level) for name, level in self._levels.items()})
        return own | self.trainer.state() | self.selection.state()

    def restore(self, state: Arrays) -> None:
        self.stage = int(state["stage"])
        if turned_noisy := "noisy" in state and self.objective.deterministic:
            self.objectives[self.stage] = self.objective.as_noisy()
        if self.stage or turned_noisy:
            self._enter_stage()
        self._levels = {name: float(level) for name, level in unnest("levels", state).items()}
        self.trainer.restore(state)
        self.selection.restore(state, self.blueprint)
        self.generation, steps, self.evaluations = state["counters"].tolist()
        self._other_steps = steps - self.selection.steps

    def close(self) -> None:
        self.trainer.close()


def _under(policy: EvolvedPolicy, options: dict[str, Any]) -> EvolvedPolicy:
    return (
        policy
        if policy.env_kwargs == options
        else EvolvedPolicy.of(replace(policy.blueprint, env_kwargs=options), policy.genome)
    )


def _staged(first: Objective, curriculum: tuple[Stage, ...]) -> list[Objective]:
    objectives = [first]
    for number, stage in enumerate(curriculum, 2):
        last, what = objectives[-1], f"Stage {number} of the curriculum"
        objectives.append(_with_options(last, stage.env_kwargs, what) if stage.env_kwargs else last)
    return objectives


def _with_options(objective: Objective, options: dict[str, Any], what: str) -> Objective:
    try:
        other = objective.with_options(options)
        own, theirs = objective.problem.interface, other.problem.interface
        if not own.fits(theirs):
            raise InputError(f"it maps {theirs}, not {own}. Keep the spaces the same.")
    except InputError as error:
        raise InputError(f"{what} cannot be used: {error}") from None
    return other
