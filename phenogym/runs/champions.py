"""Choosing a run's champion, on seeds that take no part in training."""

from collections.abc import Callable

import numpy as np

from phenogym.agents.blueprint import Blueprint
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.evaluation.api import EvaluationResult
from phenogym.evaluation.seeds import FIRST_VALIDATION_SEED
from phenogym.runs.settings import TrainingSettings
from phenogym.storage import Arrays, nest, unnest

SOLVED_SHARE = 0.95
SOLVED_MARGIN = 3  # standard errors; the champion was picked for its validation score, which flatters it


class Championship:
    """The champion on one objective. `play` gives a policy's whole episodes from some seeds."""

    def __init__(
        self, settings: TrainingSettings, deterministic: bool, play: Callable[[EvolvedPolicy, range], EvaluationResult]
    ) -> None:
        self._settings, self._deterministic, self._play = settings, deterministic, play
        self.champion: EvolvedPolicy | None = None
        self.validation: EvaluationResult | None = None
        """The champion's episodes on the validation seeds."""
        self.steps = 0
        """Spent on validation."""
        self._contender: EvolvedPolicy | None = None  # the last generation's best, while it has not been validated

    def offer(
        self,
        generation: int,
        all_steps: int,
        best: EvolvedPolicy,
        result: EvaluationResult | None,
        centre: EvolvedPolicy | None,
    ) -> bool:
        """Put forward a generation's best, with its result if it played whole episodes. Says whether it is crowned.

        Where scores are noisy the best sample is mostly lucky, so the `centre` that it was drawn around challenges.
        `all_steps` is how many the run has taken so far.
        """
        if self._deterministic:
            return self._crown_if_better(best, result or self._play(best, range(1)))
        affordable = self.steps <= self._settings.validation_share * all_steps
        due = self.champion is None or (affordable and generation % self._settings.validate_every == 0)
        self._contender = None if due else centre or best
        return due and self.challenge(centre or best)

    def conclude(self) -> None:
        """Give the last generation its challenge, if none was due. It is not screened, since no other follows."""
        if self._contender is not None:
            self.challenge(self._contender, screens=False)

    def challenge(self, policy: EvolvedPolicy, screens: bool = True) -> bool:
        reigning, screened = self.validation, self._settings.screening_episodes
        seeds = range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + self._settings.validation_episodes)
        if self._deterministic:
            return self._crown_if_better(policy, self._play(policy, range(1)))
        if screens and reigning is not None and not reigning.failures and screened < len(seeds):
            early = self._validate(policy, seeds[:screened])
            if early.fitness < reigning.returns[:screened].mean():
                return False
        return self._crown_if_better(policy, self._validate(policy, seeds))

    def _validate(self, policy: EvolvedPolicy, seeds: range) -> EvaluationResult:
        result = self._play(policy, seeds)
        self.steps += int(result.lengths.sum())
        return result

    def _crown_if_better(self, policy: EvolvedPolicy, validation: EvaluationResult) -> bool:
        better = self.validation is None or validation.fitness > self.validation.fitness
        if better:
            self.champion, self.validation = policy, validation
        return better

    def solves(self, threshold: float | None) -> bool:
        """By the setting ``target``; else by ``info["is_success"]`` if that is reported; else by `threshold`."""
        if self.validation is None:
            return False
        target = self._settings.target
        if target is None and self.validation.successes is not None:
            return bool(self.validation.successes.mean() >= SOLVED_SHARE)
        if (target := threshold if target is None else target) is None:
            return False
        error = self.validation.std / np.sqrt(len(self.validation.returns))
        return bool(self.validation.mean - SOLVED_MARGIN * error >= target)

    def state(self) -> Arrays:
        assert self.champion is not None and self.validation is not None
        return {
            "validation_steps": np.array(self.steps),
            **nest("contender", {} if self._contender is None else self._contender.arrays()),
            **nest("champion", self.champion.arrays()),
            **nest("validation", {name: rows for name, rows in vars(self.validation).items() if rows is not None}),
        }

    def restore(self, state: Arrays, blueprint: Blueprint) -> None:
        contender, self.steps = unnest("contender", state), int(state.get("validation_steps", 0))
        self._contender = EvolvedPolicy.from_arrays(blueprint, contender) if contender else None
        self.champion = EvolvedPolicy.from_arrays(blueprint, unnest("champion", state))
        self.validation = EvaluationResult(**unnest("validation", state))
