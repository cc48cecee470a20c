"""Choosing a run's champion, on seeds that take no part in training."""

from typing import NamedTuple

import numpy as np

from phenogym.config.training import TrainingSettings
from phenogym.evaluation.objectives import Objective
from phenogym.evaluation.results import EvaluationResult
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.storage.archives import Arrays, nest, unnest
from phenogym.tasks.seeds import FIRST_VALIDATION_SEED

REPLAYED = 3
STEADY_REPLAYS = 8
SOLVED_SHARE = 0.95
SOLVED_MARGIN = 3  # standard errors; the champion was picked for its validation score, which flatters it


class Challenger(NamedTuple):
    """What a generation puts forward."""

    best: EvolvedPolicy
    result: EvaluationResult | None = None
    """Its training episodes, if those were whole and on the run's own task."""
    centre: EvolvedPolicy | None = None
    """What the generation was drawn around. Under noise the best sample is mostly lucky, so this challenges."""


class ChampionSelection:
    """The champion on one objective."""

    def __init__(self, objective: Objective, settings: TrainingSettings) -> None:
        self._objective, self._settings = objective, settings
        noisy = range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + settings.validation_episodes)
        self._seeds = range(1) if objective.deterministic else noisy
        self.champion: EvolvedPolicy | None = None
        self.validation: EvaluationResult | None = None
        """The champion's episodes on the validation seeds."""
        self.steps = 0
        """Spent on validation."""
        self._contender: EvolvedPolicy | None = None  # the last generation's best, while it has not been validated

    def consider(self, challenger: Challenger, generation: int, all_steps: int) -> bool:
        """Says whether a generation has a new champion. `all_steps` is how many the run had taken before it."""
        best, result, centre = challenger
        if self._objective.deterministic:
            return self._keep_if_better(best, result or self._validate(best, self._seeds))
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
        if screens and reigning is not None and not reigning.failures and screened < len(self._seeds):
            early = self._validate(policy, self._seeds[:screened])
            if early.fitness < reigning.returns[:screened].mean():
                return False
        return self._keep_if_better(policy, self._validate(policy, self._seeds))

    def _validate(self, policy: EvolvedPolicy, seeds: range) -> EvaluationResult:
        result = self._objective.score_policy(policy, seeds)
        self.steps += int(result.lengths.sum())
        return result

    def _keep_if_better(self, policy: EvolvedPolicy, validation: EvaluationResult) -> bool:
        better = self.validation is None or validation.fitness > self.validation.fitness
        if better:
            self.champion, self.validation = policy, validation
        return better

    @property
    def can_be_replayed(self) -> bool:
        """Whether its validation was on this objective's seeds, and those fix an episode."""
        assert self.validation is not None
        return len(self.validation.returns) == len(self._seeds) and self._objective.fingerprint.is_repeatable

    def replays(self) -> bool:
        """Whether the champion still scores what it did, on the first few of its validation seeds."""
        assert self.champion is not None and self.validation is not None
        return self._objective.replays(self.champion, self._seeds[:REPLAYED], self.validation.returns[:REPLAYED])

    def is_steady(self) -> bool:
        """Whether those seeds give the champion the same scores each time, whatever it scored before."""
        assert self.champion is not None
        seeds = self._seeds[:REPLAYED]
        returns = self._objective.score_policy(self.champion, seeds).returns
        return all(self._objective.replays(self.champion, seeds, returns) for _ in range(STEADY_REPLAYS))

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
        contender, self.steps = unnest("contender", state), int(state["validation_steps"])
        self._contender = EvolvedPolicy.from_arrays(blueprint, contender) if contender else None
        self.champion = EvolvedPolicy.from_arrays(blueprint, unnest("champion", state))
        self.validation = EvaluationResult(**unnest("validation", state))
