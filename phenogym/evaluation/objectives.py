"""The objective seam: what gives genomes their fitness. Playing episodes is one objective."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from phenogym.agents.base import Agent
from phenogym.agents.blueprint import Blueprint
from phenogym.agents.scaling import Scaling
from phenogym.errors import InputError
from phenogym.evaluation.candidates import GenomeCandidates
from phenogym.evaluation.evaluator import Evaluator
from phenogym.evaluation.jobs import Episodes, Rules
from phenogym.evaluation.survey import first_scaling
from phenogym.evaluation.task import Task
from phenogym.evaluation.workers import Workers
from phenogym.interface import Interface
from phenogym.losses import Loss
from phenogym.search.base import Genomes
from phenogym.search.settings import search_settings

BRIEF_STEPS = 100
ENDLESS_STEPS = 200_000
UNSCALED_TABLES = "scale_observations needs an environment to observe. Turn it off, and standardise the table yourself."


class Scores(NamedTuple):
    episodes: Episodes
    """With the leading axes (genomes, seeds)."""
    improved: Genomes | None = None
    """What learning has made of the genomes, for their offspring to inherit."""


class Objective(ABC):
    interface: Interface
    deterministic: bool
    """Whether all seeds give the same score."""
    task: Task | None
    """The environment, if there is one."""
    workers: Workers

    @cached_property
    def loss(self) -> Loss | None:
        """What an agent can learn from by gradient descent, if anything."""
        return None

    def taught(self, agent: Agent, genomes: Genomes, seed: int) -> Genomes:
        """The genomes of an agent that `learns`, once they have."""
        assert self.loss
        parts = [genomes.take(range(*span)) for span in self.workers.spans(len(genomes), 1)]
        return type(genomes).join(self.workers.map(partial(agent.learned, loss=self.loss, seed=seed), parts))

    @abstractmethod
    def score(self, blueprint: Blueprint, genomes: Genomes, seeds: Sequence[int], training: bool = False) -> Scores:
        """Score every genome from every seed. Only in `training` may an episode be cut short."""

    @abstractmethod
    def blueprint(self, name: str, agent: Agent) -> Blueprint:
        """Of the policies that are evolved for it."""

    @abstractmethod
    def with_options(self, options: Mapping[str, Any]) -> "Objective":
        """A later stage of a curriculum."""

    def interface_under(self, conventions: int) -> Interface:
        """As a run that began in that format sees it."""
        geometry = self.task.inner_geometry if self.task and conventions == 1 else self.interface.geometry
        return replace(self.interface, geometry=geometry, conventions=conventions)

    def first_scaling(self, agent: Agent, first_seed: int) -> tuple[Scaling, int]:
        """The statistics that the first generation is scaled by, and the steps that it took to measure them."""
        raise InputError(UNSCALED_TABLES)

    def exact(self) -> "Objective":
        """One that takes no short cut, and so gives the scores of `evaluate`."""
        return self

    def brief(self) -> "Objective":
        """One that compiles the same kernels, at little cost."""
        return self


@dataclass
class EpisodeObjective(Objective):
    evaluator: Evaluator
    rules: Rules
    declared: bool | None = None
    """Whether it is deterministic, in place of what the environment says."""

    def __post_init__(self) -> None:
        self.task = task = self.evaluator.task
        self.interface, self.workers = task.interface, self.evaluator.workers
        self.deterministic = task.deterministic if self.declared is None else self.declared

    @cached_property
    def loss(self) -> Loss | None:
        if not self.evaluator.task.native:
            return None
        with closing(self.evaluator.task.open(1)) as simulation:
            return simulation.examples()

    def score(self, blueprint: Blueprint, genomes: Genomes, seeds: Sequence[int], training: bool = False) -> Scores:
        candidates = GenomeCandidates(blueprint.agent, genomes)
        whole = Rules(skips_frames=self.rules.skips_frames)
        rules = self.rules._replace(measures=keeps_measuring(blueprint.agent)) if training else whole
        return Scores(self.evaluator.run(candidates, seeds, rules=rules._replace(endless_steps=ENDLESS_STEPS)))

    def first_scaling(self, agent: Agent, first_seed: int) -> tuple[Scaling, int]:
        scaling, steps = first_scaling(self.evaluator.task, agent, first_seed, self.evaluator.workers)
        return scaling if keeps_measuring(agent.with_scaling(scaling)) else scaling.fixed(), steps

    def blueprint(self, name: str, agent: Agent) -> Blueprint:
        return blueprint_on(self.evaluator.task, name, agent)

    def with_options(self, options: Mapping[str, Any]) -> Objective:
        return self._on(Task.resolve(self.evaluator.task, self.evaluator.task.kwargs | dict(options)))

    def exact(self) -> Objective:
        return replace(self, rules=Rules())

    def brief(self) -> Objective:
        return self._on(
            replace(self.evaluator.task, max_steps=min(BRIEF_STEPS, self.evaluator.task.max_steps or BRIEF_STEPS))
        )

    def _on(self, task: Task) -> Objective:
        return replace(self, evaluator=replace(self.evaluator, task=task))


def keeps_measuring(agent: Agent) -> bool:
    """Whether its statistics follow training. They stay fixed for images, and where a search keeps old scores."""
    search = search_settings(agent.settings)
    keeps_scores = search.map_elites is True or bool(search.objectives)
    return (
        search.scale_observations is True
        and bool(agent.scaling)
        and agent.scaling_groups.are_single
        and not keeps_scores
    )


def blueprint_on(task: Task, name: str, agent: Agent) -> Blueprint:
    env_kwargs = {option: value for option, value in task.kwargs.items() if option != "render_mode"}
    return Blueprint(name, agent, task.spec.id, env_kwargs, task.handed)
