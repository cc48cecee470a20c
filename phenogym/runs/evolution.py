"""The generations of a run, in memory: ask, evaluate, tell, and keep a champion."""

import time
from typing import Any

import numpy as np

from phenogym.agents import agent_type
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.evaluation.api import EvaluationResult, finite_or_none, result_of
from phenogym.evaluation.candidates import GenomeCandidates
from phenogym.evaluation.evaluator import Evaluator
from phenogym.evaluation.rollout import Episodes
from phenogym.runs.budget import UNITS, Spent, cpu_seconds, seconds_of
from phenogym.runs.config import RunConfig
from phenogym.runs.lineage import Lineage
from phenogym.search.base import CentredSearch, Genomes, rankable
from phenogym.storage import Arrays, nest, unnest

# Three ranges of episode seeds that never meet. Tests start at 0, as `evaluate` does by default.
FIRST_VALIDATION_SEED = 1_000_000
TRAINING_SEEDS = (2_000_000, 2**31 - 1_000_000)
SOLVED_SHARE = 0.95
SOLVED_MARGIN = 3  # standard errors; the champion was picked for its validation score, which flatters it


class Evolution:
    def __init__(self, config: RunConfig, evaluator: Evaluator) -> None:
        self.config, self.evaluator, self.task = config, evaluator, evaluator.task
        self.agent = agent_type(config.agent)(config.settings, self.task.interface)
        self.search = self._start_search()
        self.lineage = Lineage(self.search.ask()) if self.agent.keeps_lineage else None
        self.generation = self.steps = self.evaluations = 0
        self.seconds = 0.0
        self.champion: EvolvedPolicy | None = None
        self.validation: EvaluationResult | None = None
        """The champion's episodes on the validation seeds."""
        self._contender: Genomes | None = None  # the last generation's best, while it has not been validated

    @property
    def solved(self) -> bool:
        """By `target` if set; else by ``info["is_success"]`` if reported; else by the spec's ``reward_threshold``."""
        if self.validation is None:
            return False
        target = self.config.training.target
        if target is None and self.validation.successes is not None:
            return bool(self.validation.successes.mean() >= SOLVED_SHARE)
        target = self.task.spec.reward_threshold if target is None else target
        error = self.validation.std / np.sqrt(len(self.validation.returns))
        return target is not None and bool(self.validation.mean - SOLVED_MARGIN * error >= target)

    @property
    def finished(self) -> bool:
        return self.spent.used >= self.spent.total or (self.config.training.early_stop and self.solved)

    @property
    def spent(self) -> Spent:
        """Of the budget that is nearest its end."""
        used = {"generations": self.generation, "steps": self.steps, "seconds": self.seconds}
        limits = (Spent(UNITS[name], used[name], getattr(self.config.training, name)) for name in UNITS)
        return max((limit for limit in limits if limit.total), key=lambda limit: limit.used / limit.total)

    def advance(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Run a generation. Returns its line of history, which depends on the seed alone, and its timings."""
        started, cpu = time.perf_counter(), cpu_seconds() if self.config.training.seconds else None
        self.generation += 1
        fitness, breeding, summary = self._generation()
        self.evaluations += len(fitness)
        finite = fitness[np.isfinite(fitness)]
        assert self.validation is not None
        record = {
            "generation": self.generation,
            "best": finite_or_none(finite.max()) if len(finite) else None,
            "mean": finite_or_none(finite.mean()) if len(finite) else None,
            "champion": finite_or_none(self.validation.fitness),
            "steps": self.steps,
            "evaluations": self.evaluations,
            "failures": len(fitness) - len(finite),
            **summary,
        }
        timing = {"evaluation": time.perf_counter() - started - breeding, "breeding": breeding}
        timing |= {} if cpu is None else {"cpu": max(cpu_seconds() - cpu, 0)}
        self.seconds += seconds_of(timing)
        return record, {"generation": self.generation} | {name: round(value, 6) for name, value in timing.items()}

    def close(self) -> None:
        """Release what the search holds."""

    def _start_search(self) -> Any:
        return self.agent.search(self.config.training.seed)

    def _generation(self) -> tuple[np.ndarray, float, dict[str, Any]]:
        """Each genome's fitness, the seconds spent breeding, and what the search adds to the history."""
        genomes = self.search.ask()
        played = self._play(genomes, self._training_seeds(), self.config.training.patience)
        with np.errstate(invalid="ignore", over="ignore"):
            fitness = rankable(played.returns.mean(axis=1))
        best = int(fitness.argmax())
        crowned = self._offer(genomes.take([best]), None if self.config.training.patience else result_of(played, best))
        evaluated = time.perf_counter()
        summary = self.search.tell(fitness, None if played.behaviours is None else played.behaviours.mean(axis=1))
        if self.lineage:
            self.lineage.record(self.generation, genomes, fitness, best if crowned else None, self.search.parents)
        plain = {name: np.asarray(value).tolist() for name, value in (summary or {}).items()}
        return fitness, time.perf_counter() - evaluated, plain

    def test(self) -> EvaluationResult:
        """The champion's score on seeds that took no part in making or choosing it."""
        assert self.champion is not None
        seeds = range(1 if self.task.deterministic else self.config.training.test_episodes)
        return result_of(self.evaluator.run(GenomeCandidates(self.agent, self.champion.genome), seeds), 0)

    def _training_seeds(self) -> range:
        training = self.config.training
        rng = np.random.default_rng(np.random.SeedSequence(training.seed, spawn_key=(1, self.generation)))
        first = int(rng.integers(*TRAINING_SEEDS))
        return range(first, first + (1 if self.task.deterministic else training.episodes))

    def _play(self, genomes: Genomes, seeds: range, patience: int = 0) -> Episodes:
        played = self.evaluator.run(GenomeCandidates(self.agent, genomes), seeds, patience=patience)
        self.steps += int(played.lengths.sum())
        return played

    def conclude(self) -> None:
        """Give the last generation its challenge, if none was due. Call this after the last checkpoint is saved, so
        that a run which is later extended goes on as if it had never ended here."""
        if self._contender is not None:
            self._challenge(self._contender)

    def _offer(self, genome: Genomes, result: EvaluationResult | None) -> bool:
        """Put forward a generation's best, with its result if it played whole episodes. Says whether it is crowned."""
        training = self.config.training
        if self.task.deterministic:
            return self._crown_if_better(genome, result or result_of(self._play(genome, range(1)), 0))
        genome = self.search.centre() if isinstance(self.search, CentredSearch) else genome
        due = self.champion is None or self.generation % training.validate_every == 0
        self._contender = None if due else genome
        return due and self._challenge(genome)

    def _challenge(self, genome: Genomes) -> bool:
        training, reigning = self.config.training, self.validation
        seeds = range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + training.validation_episodes)
        screened = training.screening_episodes
        if reigning is not None and not reigning.failures and screened < len(seeds):
            early = result_of(self._play(genome, seeds[:screened]), 0)
            if early.fitness < reigning.returns[:screened].mean():
                return False
        return self._crown_if_better(genome, result_of(self._play(genome, seeds), 0))

    def _crown_if_better(self, genome: Genomes, validation: EvaluationResult) -> bool:
        better = self.validation is None or validation.fitness > self.validation.fitness
        if better:
            self._crown(genome, validation)
        return better

    def _crown(self, genome: Genomes, validation: EvaluationResult) -> None:
        self.champion, self.validation = self.policy(genome), validation

    def policy(self, genome: Genomes) -> EvolvedPolicy:
        return EvolvedPolicy(self.config.agent, self.agent, genome, self.config.env, self.config.env_kwargs)

    def state(self) -> Arrays:
        assert self.champion is not None and self.validation is not None
        return {
            "counters": np.array([self.generation, self.steps, self.evaluations]),
            **nest("search", self.search.state()),
            **nest("lineage", self.lineage.state() if self.lineage else {}),
            **nest("contender", {} if self._contender is None else self._contender.arrays()),
            **nest("champion", self.champion.genome.arrays()),
            **nest("validation", {name: rows for name, rows in vars(self.validation).items() if rows is not None}),
        }

    def restore(self, state: Arrays) -> None:
        self.generation, self.steps, self.evaluations = state["counters"].tolist()
        self.search.restore(unnest("search", state))
        if self.lineage:
            self.lineage.restore(unnest("lineage", state), self.agent.load)
        contender = unnest("contender", state)
        self._contender = self.agent.load(contender) if contender else None
        self._crown(self.agent.load(unnest("champion", state)), EvaluationResult(**unnest("validation", state)))
