"""From resolved settings to a run that can begin: its workers, its objective and its generations."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from phenogym.config.run import RunConfig
from phenogym.errors import InputError, require
from phenogym.evaluation.examples import ExamplesObjective
from phenogym.evaluation.functions import FunctionObjective
from phenogym.evaluation.jobs import EpisodeOptions
from phenogym.evaluation.objectives import EpisodeObjective, Objective
from phenogym.examples import Examples
from phenogym.policies.members import Members
from phenogym.policies.starts import Start
from phenogym.populations.gene_pool import GenePool
from phenogym.populations.sources import blueprint_for
from phenogym.runs import loop
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import RunFolder
from phenogym.runs.loop import Reporting
from phenogym.runs.outcomes import Run
from phenogym.search.settings import SIZE, search_settings
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import Task
from phenogym.workers.cluster import executing
from phenogym.workers.workers import Workers


class NewRun(NamedTuple):
    config: RunConfig
    start: Start | None
    folder: RunFolder

    def evolution(self, objective: Objective) -> Evolution:
        blueprint = blueprint_for(self.config, objective.problem.interface, self.start)
        return Evolution(self.config, blueprint, objective, self.start)

    def begin(self, objective: Objective, reporting: Reporting) -> Run:
        with closing(self.evolution(objective)) as evolution:
            return loop.begin(evolution, self.folder, reporting)


def objective_for(config: RunConfig, problem: Problem, workers: Workers, fitness: Any = None) -> Objective:
    search, training = search_settings(config.settings), config.training
    from_info = tuple(name for name in search.objectives if name != SIZE)
    if task := problem.task:
        if judged := {name: value for name, value in config.env_kwargs.items() if name not in task.kwargs}:
            task = Task.resolve(task, task.kwargs | judged)
        options = EpisodeOptions(training.patience, from_info, skips_frames=True)
        return EpisodeObjective.on(task, workers, options, training.deterministic)
    if from_info:
        raise InputError('A fitness function returns its own objectives. The only one that can be added is "size".')
    schema = problem.interface.schema
    if schema and schema.targets and type(fitness).__call__ is Examples.__call__:
        return ExamplesObjective(fitness, problem, workers)

    def first_members() -> Members:
        return GenePool(config.blueprint(problem.interface), 0).ask()

    wants_behaviours = search.novelty or search.map_elites
    return FunctionObjective(fitness, problem, workers, wants_behaviours, first_members, training.deterministic)


@contextmanager
def workers_for(config: RunConfig, count: int, executor: Executor | None, scheduler: str | None) -> Iterator[Workers]:
    if config.training.seconds and (executor or scheduler):
        raise InputError("The CPU time of an executor's workers cannot be counted. Give a budget of steps instead.")
    if config.training.tensorboard:
        require("tensorboard", "TensorBoard logging", "tensorboard")
    with executing(scheduler, executor, count) as (executor, count):
        yield Workers(count, executor, config.training.timeout)
