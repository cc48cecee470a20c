"""The three steps of a generation that differ between evolution and an RL baseline: ask, score and tell."""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from phenogym.agents.abilities import Differentiable
from phenogym.agents.base import Agent
from phenogym.baselines.learning import Learner, LearningAgent
from phenogym.config.training import TrainingSettings
from phenogym.errors import InputError
from phenogym.evaluation.objectives import Objective
from phenogym.evaluation.results import finite_mean, result_of
from phenogym.networks.scaling import Scaling
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.members import Members
from phenogym.policies.starts import Start
from phenogym.populations.files import load_pool
from phenogym.populations.gene_pool import GenePool
from phenogym.populations.population import Population
from phenogym.runs.champions import Challenger
from phenogym.runs.halving import check_droppable, successive_halving
from phenogym.search.settings import beyond_fitness
from phenogym.storage.archives import Arrays, nest, unnest
from phenogym.tasks.seeds import first_seed


class Scored(NamedTuple):
    """What a generation came to."""

    members: Members
    fitness: np.ndarray
    """Of each member; or of each of a baseline's training episodes."""
    mean: float | None
    steps: int
    challenger: Challenger


class Trainer(ABC):
    axis: ClassVar[str]
    """The key of the history that the learning curve is drawn against."""
    mean: ClassVar[str]
    best: ClassVar[str]
    work: ClassVar[str]
    """A report's words for the history's mean and best, and for the time that `ask` and `tell` take."""
    population: Population | None = None
    """As a callback may see it."""

    @abstractmethod
    def __init__(
        self, blueprint: Blueprint, objective: Objective, settings: TrainingSettings, start: Start | None
    ) -> None:
        """`objective` is the one for training episodes."""

    def prepare(self) -> int:
        """Whatever has to come before a generation. Returns the steps that it took."""
        return 0

    @abstractmethod
    def ask(self, generation: int) -> Members: ...

    @abstractmethod
    def score(self, members: Members, generation: int, record: float) -> Scored:
        """`record` is the champion's validation mean, or 0 while there is none."""

    @abstractmethod
    def tell(self, has_champion: bool) -> dict[str, Any]:
        """Learn from what was last scored. Returns what the history should say of it."""

    @abstractmethod
    def move_to(self, objective: Objective, options: dict[str, Any], settings: TrainingSettings) -> None:
        """Go on at another stage, where earlier scores no longer hold. `options` are those that its policies get."""

    def can_refine(self) -> bool:
        return False

    def refine(self, champion: EvolvedPolicy, sigma: float) -> None:
        """Search closely around the champion from now on. Only if it `can_refine`."""
        raise NotImplementedError

    @classmethod
    def stored_pool(cls, folder: Path) -> GenePool | None:
        return None

    @abstractmethod
    def state(self) -> Arrays: ...

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class EvolutionTrainer(Trainer):
    axis, mean, best, work = "generation", "population mean", "best of generation", "breeding"

    def __init__(
        self, blueprint: Blueprint, objective: Objective, settings: TrainingSettings, start: Start | None
    ) -> None:
        self.pool, self._objective, self._settings = GenePool(blueprint, settings.seed, start), objective, settings
        shares = (stage.keep_playing or 1 for stage in settings.curriculum)
        check_droppable(min([settings.keep_playing, *shares]), agent := blueprint.agent)
        self._learner = agent if isinstance(agent, Differentiable) and agent.learns else None
        if self._learner:
            if not objective.loss:
                raise InputError(
                    f"{blueprint.name} learns from examples, and this task has none. Use phenogym/Picture-v0, give "
                    "evolve phenogym.Examples(inputs, targets) as its fitness, or set inheritance=none."
                )
            self._learner.check_loss(objective.loss)
        self.population, self._open = Population.of(self.pool), ExitStack()
        self._open.enter_context(self.population.held())

    def prepare(self) -> int:
        if not self.pool.needs_scaling:
            return 0
        scaling, steps = self._objective.first_scaling(self.pool.blueprint.agent, first_seed(self.pool.seed, 0))
        self.pool.rescale((scaling,))
        return steps

    def ask(self, generation: int) -> Members:
        return self.pool.ask()

    def score(self, members: Members, generation: int, record: float) -> Scored:
        objective, settings = self._objective, self._settings
        first = first_seed(self.pool.seed, 1 if settings.same_seeds else generation)
        if self._learner:
            members = objective.learned(members, first)
        # Under other options, training's returns are not on the scale of the champion's.
        if settings.give_up and not (settings.training_env_kwargs or beyond_fitness(members.blueprint.agent.settings)):
            objective = objective.hoping_for(settings.give_up * record)
        seeds = range(1) if objective.deterministic else range(first, first + settings.episodes)
        (played, improved), fitness, finishers, mean = successive_halving(objective, members, seeds, settings)
        members = replace(members, genomes=improved) if improved else members
        inherits = improved or (self._learner and self._learner.passes_learning_on)
        best = int(finishers[fitness[finishers].argmax()])
        self._last = played, fitness, members.genomes if inherits else None, best
        is_other = settings.patience or settings.training_env_kwargs or objective.holds_back
        result = None if is_other else result_of(played, best)
        challenger = Challenger(members.policy(best), result, None if objective.deterministic else self.pool.centre())
        return Scored(members, fitness, mean, int(played.lengths.sum()), challenger)

    def tell(self, has_champion: bool) -> dict[str, Any]:
        (played, fitness, inherited, best), labels = self._last, self.pool.ask().labels
        with np.errstate(invalid="ignore", over="ignore"):
            further = [] if played.objectives is None else [played.objectives.mean(axis=1)]
            behaviours = None if played.behaviours is None else played.behaviours.mean(axis=1)
        summary = self.pool.tell(
            np.column_stack([fitness, *further]), behaviours, inherited, best if has_champion else None
        )
        if played.moments is not None:  # each set of statistics follows what its own members saw
            seen = (played.moments[labels == label].sum(axis=(0, 1)) for label in range(len(self.pool.scalings)))
            pairs = zip(self.pool.scalings, seen, strict=True)
            self.pool.rescale(tuple(own.updated(moments) if own and moments.any() else own for own, moments in pairs))
        return summary

    def move_to(self, objective: Objective, options: dict[str, Any], settings: TrainingSettings) -> None:
        self._objective, self._settings = objective, settings
        self.pool.move_to(options)

    def can_refine(self) -> bool:
        return self.pool.can_refine

    def refine(self, champion: EvolvedPolicy, sigma: float) -> None:
        self.pool.refine(champion, sigma)

    @classmethod
    def stored_pool(cls, folder: Path) -> GenePool:
        return load_pool(folder)[0]

    def state(self) -> Arrays:
        return self.pool.state()

    def restore(self, state: Arrays) -> None:
        self.pool.restore(state)

    def close(self) -> None:
        self._open.close()


class BaselineTrainer(Trainer):
    """Its one member is what it has learned so far, so its champion is chosen as an evolved one is."""

    axis, mean, best, work = "steps", "mean training episode", "best training episode", "learning"

    def __init__(
        self, blueprint: Blueprint, objective: Objective, settings: TrainingSettings, start: Start | None
    ) -> None:
        members, self._seed = start.members_for(blueprint) if start else None, settings.seed
        scaling = members.scalings[0] if members else _origin_alone(blueprint.agent, objective, settings.seed)
        self._blueprint = blueprint.with_scaling(scaling)
        self._learner = self._learner_on(objective)
        if members:
            self._learner.start(members.genomes.take([0]))

    def _learner_on(self, objective: Objective) -> Learner:
        if objective.problem.task is None:
            raise InputError(
                f"{self._blueprint.name} learns from an environment's steps, so it cannot use a fitness function. "
                "Use an evolved agent, such as neat or mlp."
            )
        return cast(LearningAgent, self._blueprint.agent).learner(objective.problem.task, self._seed)

    def ask(self, generation: int) -> Members:
        self._experience = self._learner.learn(generation, first_seed(self._seed, generation))
        return Members.of(self._blueprint, self._learner.genome())

    def score(self, members: Members, generation: int, record: float) -> Scored:
        returns, steps = self._experience
        return Scored(members.take([]), returns, finite_mean(returns), steps, Challenger(members.policy(0)))

    def tell(self, has_champion: bool) -> dict[str, Any]:
        return {}

    def move_to(self, objective: Objective, options: dict[str, Any], settings: TrainingSettings) -> None:
        learned = self._learner.state()
        self._learner.close()
        self._blueprint, self._learner = replace(self._blueprint, env_kwargs=options), self._learner_on(objective)
        self._learner.restore(learned)

    def state(self) -> Arrays:
        return nest("search", self._learner.state())

    def restore(self, state: Arrays) -> None:
        self._learner.restore(unnest("search", state))

    def close(self) -> None:
        self._learner.close()


def _origin_alone(agent: Agent, objective: Objective, seed: int) -> Scaling | None:
    """A baseline keeps its own statistics, in float32. So values that are too far out for that are first moved."""
    is_wide = any(leaf.is_array and leaf.space.dtype.itemsize > 4 for leaf in agent.observations.leaves)
    if not (is_wide and objective.problem.task and agent.interface.reading.origins):
        return None
    measured, _ = objective.first_scaling(agent, first_seed(seed, 0))
    return None if measured.origin is None else Scaling.plain(measured.groups, measured.origin)


def trainer_type(agent: Agent) -> type[Trainer]:
    """The only place where a run asks what kind of agent it has."""
    return BaselineTrainer if isinstance(agent, LearningAgent) else EvolutionTrainer
