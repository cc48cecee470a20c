"""`train`, `evolve` and `resume`: each makes a run's settings and its objective, and hands them to the loop."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from gymnasium import Space

from phenogym.agents.base import Agent
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import InputError, require
from phenogym.evaluation.cluster import executing
from phenogym.evaluation.evaluator import Evaluator
from phenogym.evaluation.functions import FunctionObjective, function_name
from phenogym.evaluation.jobs import Rules
from phenogym.evaluation.objectives import EpisodeObjective, Objective
from phenogym.evaluation.survey import warn_of_habits
from phenogym.evaluation.task import EnvLike, Task, Wrappers, stored_task
from phenogym.evaluation.workers import Workers
from phenogym.interface import Interface
from phenogym.populations.sources import read_start
from phenogym.populations.starts import Start
from phenogym.runs import loop
from phenogym.runs.config import RunConfig, in_our_words
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import RunFolder
from phenogym.runs.outcomes import Callback, Run
from phenogym.runs.request import Request, given
from phenogym.search.settings import SIZE, search_settings
from phenogym.settings import overlaid


def train(
    env_id: EnvLike | Task,
    agent: str | type[Agent] | None = None,
    *,
    seed: int | None = None,
    generations: int | None = None,
    steps: float | None = None,
    seconds: float | None = None,
    population: int | None = None,
    workers: int = 1,
    out: str | Path | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    wrappers: Wrappers = (),
    start_from: Any = None,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    early_stop: bool | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    report: bool = True,
    callback: Callback | None = None,
    progress: bool = True,
) -> Run:
    """Evolve or train a policy. The outcome depends on the seed and settings, and not on `workers`.

    Named arguments override `settings`, which override `config`, the settings of `start_from`, the environment's
    preset and the defaults in turn.

    Args:
        env_id: A registered Gymnasium id, a class of environment, or a function that makes one.
        agent: A name from ``phenogym list``, or a class of your own. By default ``neat``, or that of `start_from`.
        seed: 0 if not given.
        generations: The most generations to run.
        steps: A budget of environment steps. Giving any of the three budgets lifts the preset's.
        seconds: A budget of CPU time.
        population: Genomes in a generation.
        workers: Processes to evaluate in; 1 stays in this one. With `executor`, how many workers that has.
        out: A new or empty folder for the run. By default, a new one under ``runs/``.
        env_kwargs: Arguments for `gymnasium.make`, or for the class or function.
        wrappers: Classes or functions that wrap the environment, the innermost first.
        start_from: A policy or a list of them, a policy file, ``zoo:NAME``, a population or its file, or a run or its
            folder. Its spaces must be this environment's.
        settings: Any settings of the training loop or the agent, by name.
        config: A TOML file of such settings, with `env_kwargs` as a table; or a settings file of neat-python.
        early_stop: Whether to stop once the task is solved; true if not given.
        executor: Runs evaluations in place of the local pool.
        scheduler: The address of a Dask scheduler, whose workers then run them.
        report: Whether to write ``report.html``.
        callback: Given a `Progress` after each generation, with which it may stop the run.
        progress: Whether to draw the learning curve as it grows, in a notebook. Elsewhere nothing is shown.

    Raises:
        InputError: A name, a setting or a file is wrong, or the folder is taken. No work has been done.
        EvaluationError: An episode raised an exception or timed out. The generations before it are saved.
    """
    flags = given(seed=seed, generations=generations, steps=steps, seconds=seconds, population=population)
    request = Request.read(agent, start_from, config, dict(settings or {}) | flags | given(early_stop=early_stop))
    task = Task.resolve(env_id, request.env_kwargs | dict(env_kwargs or {}), wrappers)
    folder, values = request.placed(task.spec.id, task.spec.name, out)
    run_config = RunConfig.for_task(task, request.agent, values, request.start)
    with _workers(run_config, workers, executor, scheduler) as pool:
        evolution = Evolution(run_config, episodes_of(run_config, task, pool), request.start)
        warn_of_habits(task, pool)
        return loop.begin(evolution, folder, report, callback, progress)


def evolve(
    fitness: Callable[..., Any],
    inputs: int | Space,
    outputs: int | Space,
    agent: str | type[Agent] | None = None,
    *,
    seed: int | None = None,
    generations: int | None = None,
    steps: float | None = None,
    seconds: float | None = None,
    population: int | None = None,
    workers: int = 1,
    out: str | Path | None = None,
    start_from: Any = None,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    early_stop: bool | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    report: bool = True,
    callback: Callback | None = None,
    progress: bool = True,
) -> Run:
    """Evolve a network for a fitness function. The other arguments, the folder and the report are those of `train`.

    Args:
        fitness: Given a network, returns its fitness. Higher is better, and NaN ranks last. ``net(X)`` maps
            (rows, inputs) to (rows, outputs). It may return a tuple of several objectives; under novelty search or
            MAP-Elites, a fitness and a behaviour; or a `Score`. If it has a parameter ``seed``, it is taken to be
            noisy, and each call is an episode: the champion is then chosen and tested on seeds of their own.
        inputs: How many, or a Gymnasium space.
        outputs: How many, each from 0 to 1; or a Gymnasium space.
        agent: An evolved agent, or a class of your own. By default ``neat``, or that of `start_from`.
        steps: A budget of calls of `fitness`.

    Raises:
        InputError: A name, a setting or a file is wrong, or the folder is taken. No work has been done.
        EvaluationError: `fitness` raised an exception or returned the wrong shape. Earlier generations are saved.
    """
    flags = given(seed=seed, generations=generations, steps=steps, seconds=seconds, population=population)
    request = Request.read(agent, start_from, config, dict(settings or {}) | flags | given(early_stop=early_stop))
    if request.env_kwargs:
        raise InputError(f"{config} has options of an environment, and a fitness function has none. Remove them.")
    name = function_name(fitness)
    folder, values = request.placed(name, name, out)
    run_config = RunConfig.for_function(name, Interface.of_table(inputs, outputs), request.agent, values, request.start)
    with _workers(run_config, workers, executor, scheduler) as pool:
        evolution = Evolution(run_config, _calls_of(run_config, fitness, pool), request.start)
        return loop.begin(evolution, folder, report, callback, progress)


def resume(
    folder: str | Path,
    *,
    generations: int | None = None,
    steps: float | None = None,
    seconds: float | None = None,
    workers: int = 1,
    settings: Mapping[str, Any] | None = None,
    early_stop: bool | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    report: bool = True,
    callback: Callback | None = None,
    progress: bool = True,
    env: EnvLike | Task | None = None,
    wrappers: Wrappers = (),
    fitness: Callable[..., Any] | None = None,
) -> Run:
    """Go on with a run, to the same history and champion as if it had never stopped.

    A budget is the new total. A change of any setting that the saved state depends on is refused.
    No file holds code, so the run must be handed any again. The other arguments are those of `train`.

    Args:
        folder: The run's.
        env: The class or function that the run was given as its environment.
        wrappers: Those that the run was given.
        fitness: The function that `evolve` was given.

    Raises:
        InputError: Such code is missing, a setting may not change, or a file is damaged. Nothing has changed.
    """
    files = RunFolder(folder)
    stored = files.read_config()
    flags = given(generations=generations, steps=steps, seconds=seconds, early_stop=early_stop)
    config = RunConfig.from_table(overlaid(stored.table(), in_our_words(settings or {}, stored.agent) | flags))
    config.check_continues(stored)
    if config.has_environment == (fitness is not None) or (fitness and (env or wrappers)):
        remedy = (
            "so give no fitness" if config.has_environment else "which no file can hold. Give it alone, as fitness="
        )
        raise InputError(
            f"This run is on {'the environment' if config.has_environment else 'the function'} {config.env}, {remedy}."
        )
    task = None if fitness else _same_task(config, files, env, wrappers)
    start = Start.load(files.start) if config.training.start_from else None
    with _workers(config, workers, executor, scheduler) as pool:
        objective = episodes_of(config, task, pool) if task else _calls_of(config, fitness, pool)
        return loop.go_on(Evolution(config, objective, start), files, report, callback, progress)


def warm_up(task: Task, agent: str, settings: Mapping[str, Any]) -> None:
    """Compile and load what such a run needs."""
    start = read_start(settings.get("start_from"))
    config = RunConfig.for_task(task, agent, settings, start)
    with closing(Evolution(config, episodes_of(config, task, Workers()), start)) as evolution:
        evolution.warm_up()


def episodes_of(config: RunConfig, task: Task, workers: Workers) -> Objective:
    from_info = tuple(name for name in search_settings(config.settings).objectives if name != SIZE)
    rules = Rules(config.training.patience, from_info, skips_frames=True)
    return EpisodeObjective(Evaluator(task, workers), rules, config.training.deterministic)


def _calls_of(config: RunConfig, fitness: Any, workers: Workers) -> Objective:
    search, interface = search_settings(config.settings), Interface.from_json(config.provenance.spaces)
    if set(search.objectives) - {SIZE}:
        raise InputError('A fitness function returns its own objectives. The only one that can be added is "size".')
    wants_behaviours = search.novelty or search.map_elites
    return FunctionObjective(fitness, config.env, interface, workers, wants_behaviours, config.training.deterministic)


def _same_task(config: RunConfig, files: RunFolder, env: EnvLike | Task | None, wrappers: Wrappers) -> Task:
    handed = config.provenance.handed
    task = stored_task(config.env, config.env_kwargs, handed, env, wrappers)
    if task.spec.id != config.env or ("wrappers" in task.handed and "wrappers" not in handed):
        raise InputError(
            f"This run is on {config.env}{'' if 'wrappers' in handed else ' with no wrappers'}, and cannot go on with "
            "another environment. Begin a new run with start_from."
        )
    if handed and files.champion.exists():
        own = EvolvedPolicy.load(files.champion).agent.interface
        if not own.fits(task.interface):
            raise InputError(f"This run maps {own}, not {task.interface}. Give the same env and wrappers as at first.")
    return task


@contextmanager
def _workers(config: RunConfig, count: int, executor: Executor | None, scheduler: str | None) -> Iterator[Workers]:
    if config.training.seconds and (executor or scheduler):
        raise InputError("The CPU time of an executor's workers cannot be counted. Give a budget of steps instead.")
    if config.training.tensorboard:
        require("tensorboard", "TensorBoard logging", "tensorboard")
    with executing(scheduler, executor, count) as (executor, count):
        yield Workers(count, executor, config.training.timeout)
