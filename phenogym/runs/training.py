"""`train`, `evolve` and `resume`: each makes a run's settings and its objective, and hands them to the loop."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from gymnasium import Space

from phenogym.agents.base import Agent
from phenogym.config.files import SettingsFile
from phenogym.config.resolving import AgentLike, Given, amended, given, resolve, start_source
from phenogym.config.run import RUN, RunConfig
from phenogym.errors import InputError
from phenogym.evaluation.functions import function_name
from phenogym.interface import Interface
from phenogym.policies.starts import Start
from phenogym.populations.sources import interface_for, read_start
from phenogym.runs import loop
from phenogym.runs.folder import RunFolder
from phenogym.runs.loop import Reporting
from phenogym.runs.outcomes import Callback, Run
from phenogym.runs.resuming import bring_in_line, restored
from phenogym.runs.setup import NewRun, objective_for, workers_for
from phenogym.storage.files import unused_path
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import EnvLike, Task, Wrappers, stored_task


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
    file, limits = SettingsFile.read(config), given(generations=generations, steps=steps, seconds=seconds)
    flags = given(population=population) | {
        RUN: limits | given(seed=seed, early_stop=early_stop, start_from=start_from)
    }
    problem = Problem.of_task(Task.resolve(env_id, file.env_kwargs | dict(env_kwargs or {}), wrappers))
    layers = [file.values, settings or {}, flags]
    plan = _planned(problem, agent, file, layers, _start(agent, file, layers), out)
    with workers_for(plan.config, workers, executor, scheduler) as pool:
        return plan.begin(objective_for(plan.config, problem, pool), Reporting(report, callback, progress))


def evolve(
    fitness: Callable[..., Any],
    inputs: int | Space | None = None,
    outputs: int | Space | None = None,
    agent: str | type[Agent] | None = None,
    *,
    genome: int | Space | None = None,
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
    """Evolve for a fitness function, or a table. The other arguments, the folder and the report are those of `train`.

    Args:
        fitness: `Examples`; or a function from a network to its fitness, where higher is better and NaN ranks last.
            ``net(X)`` maps
            (rows, inputs) to (rows, outputs). It may return a tuple of several objectives; under novelty search or
            MAP-Elites, a fitness and a behaviour; or a `Score`. If it has a parameter ``seed``, or is seen to give one
            network two scores, it is noisy, and each call is an episode: the champion is then chosen and tested on
            seeds of their own. It is first tried on two networks that are no part of the run.
        inputs: How many, or a Gymnasium space. `Examples`, `start_from` and a neat-python file have their own.
        outputs: Likewise. A count of them lie from 0 to 1, unless NEAT has another ``output_activation``.
        genome: In place of those, for a search with no network: a count or a `Box`, or a `MultiDiscrete` or
            `MultiBinary` of choices. `fitness` is then given an array, and the best is the champion's ``solution``.
        agent: An evolved agent, or a class of your own. By default ``neat``, or that of `start_from`.
        steps: A budget of calls of `fitness`.

    Raises:
        InputError: A name, a setting or a file is wrong, or the folder is taken. No work has been done.
        EvaluationError: `fitness` raised an exception or returned the wrong shape. Earlier generations are saved.
    """
    file, limits = SettingsFile.read(config), given(generations=generations, steps=steps, seconds=seconds)
    flags = given(population=population) | {
        RUN: limits | given(seed=seed, early_stop=early_stop, start_from=start_from)
    }
    if file.env_kwargs:
        raise InputError(f"{config} has options of an environment, and a fitness function has none. Remove them.")
    layers = [file.values, settings or {}, flags]
    start = _start(agent, file, layers)
    problem = Problem.of_function(
        function_name(fitness), interface_for(inputs, outputs, genome, layers, start, fitness)
    )
    plan = _planned(problem, agent, file, layers, start, out)
    with workers_for(plan.config, workers, executor, scheduler) as pool:
        return plan.begin(objective_for(plan.config, problem, pool, fitness), Reporting(report, callback, progress))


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
    No file holds code, so the run must be given any again, and refuses code that has changed in what it does.
    The other arguments are those of `train`.

    Args:
        folder: The run's.
        env: The class or function that the run was given as its environment.
        wrappers: Those that the run was given.
        fitness: The function that `evolve` was given.

    Raises:
        InputError: Such code is missing or has changed, a setting may not change, or a file is damaged. The folder
            is as it was.
    """
    files = RunFolder(folder)
    stored = files.read_config()
    flags = given(generations=generations, steps=steps, seconds=seconds, early_stop=early_stop)
    config = amended(stored, settings or {}, {RUN: flags})
    config.check_continues(stored)
    problem = _same_problem(config, env, wrappers, fitness)
    with (
        workers_for(config, workers, executor, scheduler) as pool,
        files.locked(),
        restored(files, config, objective_for(config, problem, pool, fitness)) as evolution,
    ):
        bring_in_line(evolution, files)
        return loop.go_on(evolution, files, Reporting(report, callback, progress))


def _start(agent: AgentLike | None, file: SettingsFile, layers: Sequence[Given]) -> Start | None:
    agent = file.agent if agent is None else agent
    return read_start(start_source(agent, layers), agent)


def _planned(
    problem: Problem, agent: AgentLike | None, file: SettingsFile, layers: Sequence[Given], start: Start | None,
    out: str | Path | None,
) -> NewRun:  # fmt: skip
    """With a folder that is vacant."""
    config = resolve(problem, file.agent if agent is None else agent, layers, start, uses_preset=not file.is_complete)
    file.check_is_for(config)
    stem = problem.task.spec.name if problem.task else problem.name
    folder = RunFolder(out or unused_path(Path("runs"), f"{stem}-{config.agent.name}-seed{config.training.seed}"))
    folder.check_vacant()
    return NewRun(
        config.with_training(start_from=str(folder.start)) if start and not start.source else config, start, folder
    )


def _same_problem(config: RunConfig, env: EnvLike | Task | None, wrappers: Wrappers, fitness: Any) -> Problem:
    """As far as names tell. What the code does is checked against the run's identity."""
    if config.has_environment == (fitness is not None) or (fitness and (env or wrappers)):
        remedy = (
            "so give no fitness" if config.has_environment else "which no file can hold. Give it alone, as fitness="
        )
        raise InputError(
            f"This run is on {'the environment' if config.has_environment else 'the function'} {config.env}, {remedy}."
        )
    as_code = config.provenance.given_as_code
    if config.has_environment:
        problem = Problem.of_task(stored_task(config.env, config.env_kwargs, as_code, env, wrappers))
    else:
        problem = Problem.of_function(function_name(fitness), Interface.from_json(config.provenance.spaces))
    if problem.name != config.env or ("wrappers" in problem.given_as_code and "wrappers" not in as_code):
        bare = " with no wrappers" * (config.has_environment and "wrappers" not in as_code)
        other = "another environment" if config.has_environment else f"the function {problem.name}"
        raise InputError(
            f"This run is on {config.env}{bare}, and cannot go on with {other}. Begin a new run with start_from."
        )
    return problem._replace(given_as_code=as_code)
