"""The objective seam: what gives genomes their fitness. Playing episodes is one objective."""

import copy
import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, cast

import numpy as np

from phenogym.agents.abilities import Differentiable
from phenogym.agents.base import Agent
from phenogym.evaluation.candidates import GenomeCandidates
from phenogym.evaluation.evaluator import Evaluator
from phenogym.evaluation.identity import FLOOR, Identity, is_close, this_machine
from phenogym.evaluation.jobs import EpisodeOptions, Episodes
from phenogym.evaluation.results import EvaluationResult, result_of
from phenogym.genomes.base import Genomes
from phenogym.losses import Loss
from phenogym.networks.scaling import Scaling
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.members import Members
from phenogym.search.settings import search_settings
from phenogym.tasks.problem import Problem
from phenogym.tasks.random_rollouts import Fingerprint, fingerprint_of, first_scaling
from phenogym.tasks.task import Task
from phenogym.workers.workers import Workers

BRIEF_STEPS = 100
ENDLESS_STEPS = 200_000


class Scores(NamedTuple):
    episodes: Episodes
    """With the leading axes (genomes, seeds)."""
    improved: Genomes | None = None
    """What learning has made of the genomes, for their offspring to inherit."""


class Objective(ABC):
    problem: Problem
    workers: Workers
    fingerprint: Fingerprint
    deterministic: bool
    """Whether all seeds give the same score."""
    holds_back = False
    """Whether a champion is chosen on other data than training scores it on, even so."""

    @property
    def identity(self) -> Identity:
        own = self.problem
        return Identity(own.name, own.options, own.given_as_code, self.fingerprint, this_machine())

    @cached_property
    def loss(self) -> Loss | None:
        """What an agent can learn from by gradient descent, if anything."""
        return None

    @abstractmethod
    def score_alike(self, blueprint: Blueprint, genomes: Genomes, seeds: Sequence[int], training: bool) -> Scores:
        """`score`, for genomes that all have the blueprint's statistics."""

    @abstractmethod
    def with_options(self, options: Mapping[str, Any]) -> "Objective":
        """The same under other options of the environment, as at a later stage of a curriculum."""

    def score(self, members: Members, seeds: Sequence[int], training: bool = False) -> Scores:
        """Score every member from every seed. Only in `training` may an episode be cut short."""
        groups = list(members.groups())
        parts = [self.score_alike(blueprint, genomes, seeds, training) for _, blueprint, genomes in groups]
        if len(parts) == 1:
            return parts[0]
        pairs = list(zip(groups, parts, strict=True))
        episodes = Episodes.placed(len(members), ((indices, part.episodes) for (indices, _, _), part in pairs))
        if not any(part.improved for part in parts):
            return Scores(episodes)
        return Scores(episodes, members.regrouped([part.improved or genomes for (_, _, genomes), part in pairs]))

    def score_policy(self, policy: EvolvedPolicy, seeds: Sequence[int]) -> EvaluationResult:
        return result_of(self.score_alike(policy.blueprint, policy.genome, seeds, False).episodes, 0)

    def replays(self, policy: EvolvedPolicy, seeds: Sequence[int], returns: np.ndarray) -> bool:
        """Whether a policy still gets the returns that it once got from those seeds."""
        episodes, improved = self.score_alike(policy.blueprint, policy.genome, seeds, False)
        # What learns whenever it is scored has no score that could come twice.
        return improved is not None or is_close(returns, episodes.returns[0], FLOOR)

    def learned(self, members: Members, seed: int) -> Members:
        """The members of a `Differentiable` agent, once they have descended the gradient of `loss`."""
        groups = []
        for _, blueprint, genomes in members.groups():
            learn = partial(cast(Differentiable, blueprint.agent).learned, loss=cast(Loss, self.loss), seed=seed)
            jobs = [genomes.take(range(*span)) for span in self.workers.spans(len(genomes), 1)]
            groups.append(type(genomes).join(self.workers.map(learn, jobs)))
        return replace(members, genomes=members.regrouped(groups))

    @abstractmethod
    def first_scaling(self, agent: Agent, first_seed: int) -> tuple[Scaling, int]:
        """The statistics that the first generation is scaled by, and the steps that it took to measure them."""

    def proves_noisy(self, policy: EvolvedPolicy, fitness: float) -> bool:
        """For an objective that is only taken to be deterministic: whether a policy's fitness fails to come again."""
        return False

    def hoping_for(self, hope: float) -> "Objective":
        """One whose training episodes may be given up once they are far behind the pace to that return."""
        return self

    def with_patience(self, patience: int) -> "Objective":
        """One whose training episodes are cut off after that many negative rewards running."""
        return self

    def as_noisy(self) -> Self:
        other = copy.copy(self)
        other.deterministic = False
        return other

    @abstractmethod
    def test(self, champion: EvolvedPolicy, validation: EvaluationResult, episodes: int) -> EvaluationResult:
        """The score that is reported: from seeds that took no part in the run, with no short cut."""

    def brief(self) -> "Objective":
        """One that compiles the same kernels, at little cost."""
        return self


@dataclass
class EpisodeObjective(Objective):
    evaluator: Evaluator
    options: EpisodeOptions
    fingerprint: Fingerprint
    declared: bool | None = None
    """Whether it is deterministic, in place of what the environment says."""

    def __post_init__(self) -> None:
        task = self.evaluator.task
        self.problem, self.workers = Problem.of_task(task), self.evaluator.workers
        # An environment's own word does not count against what it was seen to do.
        believed = task.deterministic and not self.fingerprint.varies
        self.deterministic = believed if self.declared is None else self.declared

    @classmethod
    def on(cls, task: Task, workers: Workers, options: EpisodeOptions, declared: bool | None = None) -> Self:
        """Tries an environment that is not ours, and says what would make training on it mislead."""
        fingerprint, log = fingerprint_of(task, workers), logging.getLogger("phenogym")
        if task.left_out:
            log.warning(
                "No network can read %s in the observations of %s, so that is left out.",
                ", ".join(task.left_out),
                task.spec.id,
            )
        if not fingerprint.is_repeatable:
            log.warning(
                "One seed gives two different episodes of %s, so this run cannot be repeated. Its episodes may depend "
                "on each other, or on a global generator. Call super().reset(seed=seed) in reset, and draw only from "
                "self.np_random.", task.spec.id,
            )  # fmt: skip
        return cls(Evaluator(task, workers), options, fingerprint, declared)

    @cached_property
    def loss(self) -> Loss | None:
        if not self.evaluator.task.native:
            return None
        with closing(self.evaluator.task.open(1)) as simulation:
            return simulation.examples()

    def score_alike(self, blueprint: Blueprint, genomes: Genomes, seeds: Sequence[int], training: bool) -> Scores:
        candidates = GenomeCandidates(blueprint.agent, genomes)
        whole = EpisodeOptions(skips_frames=self.options.skips_frames)
        options = self.options._replace(measures=keeps_measuring(blueprint.agent)) if training else whole
        return Scores(self.evaluator.run(candidates, seeds, options=options._replace(endless_steps=ENDLESS_STEPS)))

    def first_scaling(self, agent: Agent, first_seed: int) -> tuple[Scaling, int]:
        scaling, steps = first_scaling(self.evaluator.task, agent, first_seed, self.evaluator.workers)
        return scaling if keeps_measuring(agent.with_scaling(scaling)) else scaling.fixed(), steps

    def hoping_for(self, hope: float) -> Objective:
        return self._under(self.options._replace(hope=hope))

    def with_patience(self, patience: int) -> Objective:
        return self._under(self.options._replace(patience=patience))

    def _under(self, options: EpisodeOptions) -> Objective:
        other = copy.copy(self)
        other.options = options
        return other

    def with_options(self, options: Mapping[str, Any]) -> Objective:
        task = Task.resolve(self.evaluator.task, self.evaluator.task.kwargs | dict(options))
        return replace(
            self, evaluator=replace(self.evaluator, task=task), fingerprint=fingerprint_of(task, self.workers)
        )

    def test(self, champion: EvolvedPolicy, validation: EvaluationResult, episodes: int) -> EvaluationResult:
        seeds = range(1 if self.deterministic else episodes)
        return replace(self, options=EpisodeOptions()).score_policy(champion, seeds)

    def brief(self) -> Objective:
        task = self.evaluator.task
        task = replace(task, max_steps=min(BRIEF_STEPS, task.max_steps or BRIEF_STEPS))
        return replace(self, evaluator=replace(self.evaluator, task=task))


def keeps_measuring(agent: Agent) -> bool:
    """Whether its statistics follow training. They stay fixed for images, and where a search keeps old scores."""
    search = search_settings(agent.settings)
    keeps_scores = search.map_elites is True or bool(search.objectives)
    is_scaled = search.scale_observations is True and agent.scaling is not None and agent.scaling.groups.are_single
    return is_scaled and not keeps_scores
