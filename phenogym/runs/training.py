"""`train` and `resume`."""

import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phenogym.agents import register_agent
from phenogym.agents.base import Agent
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import InputError, require
from phenogym.evaluation.api import EvaluationResult
from phenogym.evaluation.cluster import executing
from phenogym.evaluation.evaluator import Evaluator
from phenogym.evaluation.task import Task, stored_env_id
from phenogym.runs.budget import Spent, overlaid
from phenogym.runs.config import RunConfig, pop_env_kwargs
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import Record, RunFolder
from phenogym.runs.learning import start, warm_up
from phenogym.runs.tensorboard import TensorBoardLog
from phenogym.settings import read_toml
from phenogym.storage import unused_path, write_text


@dataclass(frozen=True)
class Progress:
    """What a run's callback is given after each generation has been saved."""

    folder: Path
    spent: Spent
    """The unit of the run's budget, how much of it is used, and its total."""
    record: Record
    """The generation's line of ``history.jsonl``."""


Callback = Callable[[Progress], None]


@dataclass(frozen=True)
class Run:
    """A finished run."""

    folder: Path
    champion: EvolvedPolicy
    solved: bool
    test: EvaluationResult = field(repr=False)
    """The champion's episodes on the test seeds."""
    history: list[Record] = field(repr=False)


def train(
    env_id: str,
    agent: str | type[Agent] = "neat",
    *,
    seed: int | None = None,
    generations: int | None = None,
    steps: float | None = None,
    seconds: float | None = None,
    population: int | None = None,
    workers: int = 1,
    out: str | Path | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    early_stop: bool | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    report: bool = True,
    callback: Callback | None = None,
) -> Run:
    """Evolve or train a policy. The outcome depends on the seed and settings, and not on `workers`.

    Named arguments override `settings`, which override `config`, the environment's preset and the defaults in turn.

    Args:
        env_id: Any registered Gymnasium id.
        agent: A name from ``phenogym list``, or a class of your own.
        seed: 0 if not given.
        generations: The most generations to run.
        steps: A budget of environment steps. Giving any of the three budgets lifts the preset's.
        seconds: A budget of CPU time.
        population: Genomes in a generation.
        workers: Processes to evaluate in; 1 stays in this one. With `executor`, how many workers that has.
        out: A new or empty folder for the run. By default, a new one under ``runs/``.
        env_kwargs: Arguments for `gymnasium.make`.
        settings: Any settings of the training loop or the agent, by name.
        config: A TOML file of such settings, with `env_kwargs` as a table.
        early_stop: Whether to stop once the task is solved; true if not given.
        executor: Runs evaluations in place of the local pool.
        scheduler: The address of a Dask scheduler, whose workers then run them.
        report: Whether to write ``report.html``.
        callback: Called after each generation.
    """
    agent = agent if isinstance(agent, str) else register_agent(agent)
    values = {} if config is None else read_toml(config)
    values.pop("format_version", None)
    named = {name: values.pop(name, None) for name in ("env", "agent")}
    task = Task.resolve(env_id, pop_env_kwargs(values) | dict(env_kwargs or {}))
    for name, given in (("env", task.spec.id), ("agent", agent)):
        if named[name] not in (None, given):
            raise InputError(f"{config} is for {name} = {named[name]!r}, not {given!r}. Change or remove that line.")
    flags = _given(generations=generations, steps=steps, seconds=seconds, seed=seed, population=population)
    values = overlaid(values, dict(settings or {}) | flags | _given(early_stop=early_stop))
    run_config = RunConfig.for_task(task, agent, values)
    folder = RunFolder(out or unused_path(Path("runs"), f"{task.spec.name}-{agent}-seed{run_config.training.seed}"))
    folder.check_vacant()
    with _started(run_config, task, workers, executor, scheduler) as evolution, folder.locked():
        folder.check_vacant()
        try:
            return _run(evolution, folder, report, callback)
        except Exception:
            if not folder.timings.exists():  # no generation was saved, so the folder is free for a corrected run
                folder.config.unlink(missing_ok=True)
            raise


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
) -> Run:
    """Go on with a run, to the same history and champion as if it had never stopped.

    A budget is the new total. A change of any setting that the saved state depends on is refused.
    The other arguments are those of `train`.
    """
    files = RunFolder(folder)
    stored = files.read_config()
    changes = dict(settings or {}) | _given(
        generations=generations, steps=steps, seconds=seconds, early_stop=early_stop
    )
    config = RunConfig.from_table(overlaid(stored.table(), changes))
    config.check_continues(stored)
    task = Task.resolve(stored_env_id(config.env), config.env_kwargs)
    with _started(config, task, workers, executor, scheduler) as evolution, files.locked():
        files.restore(evolution)
        return _run(evolution, files, report, callback)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


@contextmanager
def _started(
    config: RunConfig, task: Task, workers: int, executor: Executor | None, scheduler: str | None
) -> Iterator[Evolution]:
    if config.training.seconds and (executor or scheduler):
        raise InputError("The CPU time of an executor's workers cannot be counted. Give a budget of steps instead.")
    if config.training.tensorboard:
        require("tensorboard", "TensorBoard logging", "tensorboard")
    with (
        executing(scheduler, executor, workers) as (executor, workers),
        closing(start(config, Evaluator(task, workers, executor, config.training.timeout))) as evolution,
    ):
        yield evolution


def _run(evolution: Evolution, folder: RunFolder, report: bool, callback: Callback | None) -> Run:
    folder.write_config(evolution.config)
    if not evolution.finished:
        folder.result.unlink(missing_ok=True)  # it describes a champion that may now be replaced
        if evolution.config.training.seconds:
            warm_up(evolution.config, evolution.evaluator)
    with ExitStack() as stack:
        logged = evolution.config.training.tensorboard
        log = (
            stack.enter_context(closing(TensorBoardLog(folder.tensorboard, folder.read_history()))) if logged else None
        )
        while not evolution.finished:
            reigning = evolution.champion
            record, timing = evolution.advance()
            folder.save_generation(evolution, record, timing, new_champion=evolution.champion is not reigning)
            if log:
                log.add(record)
            if callback:
                callback(Progress(folder.path, evolution.spent, record))
    evolution.conclude()
    assert evolution.champion is not None
    evolution.champion.save(folder.champion)
    test = evolution.test()
    result = {"solved": evolution.solved, "generations": evolution.generation, "test": test.summary()}
    write_text(folder.result, json.dumps(result) + "\n")
    if report:
        from phenogym.runs.report import write_report  # matplotlib is slow to import

        write_report(folder.path)
    return Run(folder.path, evolution.champion, evolution.solved, test, folder.read_history())
