"""The commands that make and describe runs."""

import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import phenogym
from phenogym.cli import options
from phenogym.errors import PhenogymError
from phenogym.importing import named_object

if TYPE_CHECKING:
    from phenogym.runs.outcomes import Progress, Run

INTERRUPTED = 130

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="A new or empty folder. Default: a new one under runs/.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Fixes the whole run. Default: 0.")]
TensorBoard = Annotated[bool, typer.Option("--tensorboard", help="Also log for TensorBoard.")]


def demo(seed: Seed = None, workers: options.Workers = None, out: Out = None) -> None:
    """Evolve a solver for the hard maze, and save its replay and report."""
    env = "phenogym/HardMaze-v0"
    print(f"Evolving neat-recurrent on {env}. The first run also compiles the kernels.", flush=True)
    run = _follow(
        partial(phenogym.train, env, "neat-recurrent", seed=seed, workers=options.worker_count(workers), out=out)
    )
    phenogym.watch(run.champion, env, run.folder / "replay.gif")
    print(f"Replay:   {run.folder / 'replay.gif'}")


def train(
    env: Annotated[
        str, typer.Argument(help="A Gymnasium id, or MODULE:NAME for an id, class or function of your own.")
    ],
    agent: Annotated[
        str | None,
        typer.Argument(help="From `phenogym list`, or MODULE:CLASS. Default: neat, or that of --start-from."),
    ] = None,
    seed: Seed = None,
    generations: Annotated[int | None, typer.Option(metavar="N", help="The most generations to run.")] = None,
    steps: options.Steps = None,
    seconds: options.Seconds = None,
    population: Annotated[int | None, typer.Option(metavar="N", help="Genomes in a generation.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: Out = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="A file of settings.")] = None,
    assignments: options.Assignments = None,
    env_assignments: options.EnvAssignments = None,
    wrappers: options.Wrappers = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="A policy file, zoo:NAME, or a run or a saved population.")
    ] = None,
    no_early_stop: options.NoEarlyStop = False,
    tensorboard: TensorBoard = False,
) -> None:
    """Evolve or train an agent on an environment."""
    _follow(
        partial(
            phenogym.train, options.environment(env), agent and options.agent(agent), seed=seed,
            generations=generations, steps=steps, seconds=seconds, population=population, scheduler=scheduler,
            wrappers=options.wrappers(wrappers), start_from=start_from,
            workers=options.worker_count(workers), out=out, config=config, early_stop=False if no_early_stop else None,
            settings=_settings(assignments, tensorboard), env_kwargs=options.parse_assignments(env_assignments),
        )
    )  # fmt: skip


def resume(
    folder: Folder,
    generations: Annotated[int | None, typer.Option(metavar="N", help="The new total.")] = None,
    steps: options.Steps = None,
    seconds: options.Seconds = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    assignments: options.Assignments = None,
    no_early_stop: options.NoEarlyStop = False,
    tensorboard: TensorBoard = False,
    env: options.RegisteringEnv = None,
    wrappers: options.Wrappers = None,
    fitness: Annotated[str | None, typer.Option(metavar="MODULE:NAME", help="For a run of phenogym.evolve.")] = None,
    modules: options.Modules = None,
) -> None:
    """Go on with a stopped run, or extend a finished one."""
    run = _follow(
        partial(
            phenogym.resume, folder, generations=generations, steps=steps, seconds=seconds,
            workers=options.worker_count(workers), scheduler=scheduler, env=options.environment_as_code(env),
            wrappers=options.wrappers(wrappers), fitness=named_object(fitness) if fitness else None,
            settings=_settings(assignments, tensorboard), early_stop=False if no_early_stop else None,
        )
    )  # fmt: skip
    if generations and len(run.history) < generations:
        print("To go on past the solution, add --no-early-stop.")


def report(
    folder: Folder,
    env: options.RegisteringEnv = None,
    wrappers: options.Wrappers = None,
    modules: options.Modules = None,
) -> None:
    """Write a run's report.html, also while it is training."""
    from phenogym.runs.folder import RunFolder
    from phenogym.runs.report import write_report

    for note in write_report(folder, options.environment_as_code(env), options.wrappers(wrappers)):
        print(note, file=sys.stderr)
    print(RunFolder(folder).report)


def _settings(assignments: list[str] | None, tensorboard: bool) -> dict[str, Any]:
    return options.parse_assignments(assignments) | ({"tensorboard": True} if tensorboard else {})


def _follow(start: "Callable[..., Run]") -> "Run":
    """Run training with progress shown, then say how it ended and where its files are."""
    from phenogym.cli.progress import showing_progress
    from phenogym.evaluation.results import describe_score
    from phenogym.runs.folder import RunFolder

    folder = None

    def update(progress: "Progress") -> None:
        nonlocal folder
        folder, record = folder or progress.folder, progress.record
        scores = "  ".join(
            f"{key} {record[key]:.5g}" for key in ("best", "mean", "champion") if record[key] is not None
        )
        failed = f"  failed {record['failures']}" if record["failures"] else ""
        show(*progress.spent, scores + failed + (f"  stage {record['stage']}" if "stage" in record else ""))

    try:
        with showing_progress() as show:
            run = start(callback=update)
    except (KeyboardInterrupt, OSError) as error:
        hint = f" Go on with: phenogym resume {shlex.quote(str(folder))}" if folder else ""
        if isinstance(error, OSError):
            raise PhenogymError(f"{error}. Mend that, as by making room on the disk.{hint}") from None
        print(f"Interrupted.{hint}", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    files = RunFolder(run.folder)
    outcome, count = "Solved" if run.solved else "Finished", len(run.history)
    print(f"{outcome} after {count} generation{'s' * (count > 1)}. Test return {describe_score(run.test.summary())}.")
    print(f"Preset:   {run.preset or 'none'}")
    print(f"Champion: {files.champion}\nReport:   {files.report}")
    return run
