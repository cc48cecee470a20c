"""What a run improves, a generation at a time: a population, or a baseline that learns from its own steps."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from phenogym.agents.blueprint import Blueprint
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import InputError
from phenogym.evaluation.api import EvaluationResult, finite_mean, result_of
from phenogym.evaluation.learning import Learner
from phenogym.evaluation.objectives import Objective
from phenogym.evaluation.seeds import first_seed
from phenogym.populations.population import Population
from phenogym.populations.starts import Start
from phenogym.runs.heats import check_droppable, in_heats
from phenogym.runs.settings import TrainingSettings
from phenogym.storage import Arrays, nest, unnest

Offer = Callable[[EvolvedPolicy, EvaluationResult | None, EvolvedPolicy | None], bool]
"""`Championship.offer`, for the present generation."""


class Round(NamedTuple):
    """What a generation came to."""

    fitness: np.ndarray
    mean: float | None
    steps: int
    seconds: float
    """Spent on breeding or learning."""
    summary: dict[str, Any]
    """What it adds to the history."""
    members: Callable[[], Sequence[EvolvedPolicy]] = tuple


class Trainee(Protocol):
    @property
    def population(self) -> Population | None: ...

    def advance(self, generation: int, objective: Objective, seeds: Callable[[], range], offer: Offer) -> Round: ...

    def move_to(self, objective: Objective, blueprint: Blueprint) -> None:
        """Go on at another stage of a curriculum."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...

    def close(self) -> None: ...


class Breeding:
    """Ask, score, tell."""

    def __init__(
        self, blueprint: Blueprint, objective: Objective, settings: TrainingSettings, start: Start | None
    ) -> None:
        self.population = Population.of(blueprint, settings.seed, start)
        self._whole_episodes = not (settings.patience or settings.training_env_kwargs)
        self.population.held, self._settings = True, settings
        check_droppable(settings.keep_playing, blueprint.agent)
        if blueprint.agent.learns:
            if not objective.loss:
                raise InputError(
                    f"{blueprint.name} learns from examples, and this task has none. Use phenogym/Picture-v0, give "
                    "evolve phenogym.Examples(inputs, targets) as its fitness, or set inheritance=none."
                )
            blueprint.agent.check_loss(objective.loss)

    def advance(self, generation: int, objective: Objective, seeds: Callable[[], range], offer: Offer) -> Round:
        population, measuring_steps = self.population, 0
        if population.needs_scaling:
            scaling, measuring_steps = objective.first_scaling(
                population.blueprint.agent, first_seed(population.seed, 0)
            )
            population.rescale(scaling)
        blueprint, genomes = population.blueprint, population.genomes
        if blueprint.agent.learns:
            genomes = objective.taught(blueprint.agent, genomes, first_seed(population.seed, generation))
        (played, improved), fitness, finishers, mean = in_heats(
            lambda genomes, seeds: objective.score(blueprint, genomes, seeds, training=True),
            genomes, range(1) if objective.deterministic else seeds(), self._settings,
        )  # fmt: skip
        improved = improved or (genomes if blueprint.agent.learns and blueprint.agent.passes_learning_on else None)
        with np.errstate(invalid="ignore", over="ignore"):
            further = [] if played.objectives is None else [played.objectives.mean(axis=1)]
            behaviours = None if played.behaviours is None else played.behaviours.mean(axis=1)
        best, scored = int(finishers[fitness[finishers].argmax()]), improved or genomes
        centre = None if objective.deterministic else population.centre()
        crowned = offer(
            EvolvedPolicy.of(blueprint, scored.take([best])),
            result_of(played, best) if self._whole_episodes else None,
            EvolvedPolicy.of(blueprint, centre) if centre else None,
        )
        started = time.perf_counter()
        summary = population.advance(
            np.column_stack([fitness, *further]), behaviours, improved, best if crowned else None
        )
        if played.moments is not None and (agent := blueprint.agent).scaling:
            population.rescale(agent.scaling.updated(played.moments.sum(axis=(0, 1)), agent.scaling_table))
        steps, seconds = measuring_steps + int(played.lengths.sum()), time.perf_counter() - started
        return Round(fitness, mean, steps, seconds, summary, lambda: EvolvedPolicy.members(blueprint, scored))

    def move_to(self, objective: Objective, blueprint: Blueprint) -> None:
        self.population.move_to(blueprint)

    def state(self) -> Arrays:
        return self.population.state()

    def restore(self, state: Arrays) -> None:
        self.population.restore(state)

    def close(self) -> None:
        self.population.held = False


class Learning:
    """A baseline's champion is chosen as an evolved one is, from what it has learned after each generation."""

    population = None

    def __init__(
        self, blueprint: Blueprint, objective: Objective, settings: TrainingSettings, start: Start | None
    ) -> None:
        self._blueprint, self._seed = blueprint, settings.seed
        genomes = start and start.genomes_for(blueprint.agent)
        self._learner = self._learner_on(objective)
        if genomes:
            self._learner.start(genomes.take([0]))

    def _learner_on(self, objective: Objective) -> Learner:
        if objective.task is None:
            raise InputError(
                f"{self._blueprint.name} learns from an environment's steps, so it cannot use a fitness function. "
                "Use an evolved agent, such as neat or mlp."
            )
        agent: Any = self._blueprint.agent
        return agent.learner(objective.task, self._seed)

    def advance(self, generation: int, objective: Objective, seeds: Callable[[], range], offer: Offer) -> Round:
        started = time.perf_counter()
        lesson = self._learner.learn(generation, seeds().start)
        seconds = time.perf_counter() - started
        offer(EvolvedPolicy.of(self._blueprint, self._learner.centre()), None, None)
        return Round(lesson.returns, finite_mean(lesson.returns), lesson.steps, seconds, {})

    def move_to(self, objective: Objective, blueprint: Blueprint) -> None:
        learned = self._learner.state()
        self._learner.close()
        self._blueprint, self._learner = blueprint, self._learner_on(objective)
        self._learner.restore(learned)

    def state(self) -> Arrays:
        return nest("search", self._learner.state())

    def restore(self, state: Arrays) -> None:
        self._learner.restore(unnest("search", state))

    def close(self) -> None:
        self._learner.close()


def new_trainee(blueprint: Blueprint, objective: Objective, settings: TrainingSettings, start: Start | None) -> Trainee:
    return (Breeding if blueprint.agent.improved_by.has_population else Learning)(blueprint, objective, settings, start)
