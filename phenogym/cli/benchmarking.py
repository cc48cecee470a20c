"""The command that scores an agent on the whole suite."""

from pathlib import Path
from typing import Annotated

import typer

import phenogym
from phenogym.cli import options
from phenogym.cli.studies import following_runs
from phenogym.errors import InputError


def benchmark(
    agent: Annotated[str | None, typer.Argument(help="From `phenogym list`, or MODULE:CLASS for your own.")] = None,
    budget: Annotated[str, typer.Option(metavar="NAME", help="quick or full.")] = "quick",
    tasks: Annotated[
        list[str] | None,
        typer.Option("--task", metavar="NAME", help="Repeat it, or use commas. Default: all but doom."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Runs of each task. Default: the budget's.")] = None,
    assignments: options.Assignments = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Settings for all tasks, and for each.")
    ] = None,
    untuned: Annotated[bool, typer.Option("--untuned", help="Leave out the agent's presets.")] = False,
    label: Annotated[str | None, typer.Option(metavar="TEXT", help="The agent's name on the card.")] = None,
    beside: Annotated[list[Path] | None, typer.Option(metavar="CARD", help="Another card to show.")] = None,
    references: Annotated[
        bool, typer.Option("--references", help="Make the shipped results again: all, or those named.")
    ] = False,
    modules: options.Modules = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/benchmark-AGENT-BUDGET.")] = None,
) -> None:
    """Score an agent on the standard tasks. Run the same command again to resume."""
    if references:
        if any((seeds, assignments, config, untuned, label, beside)):
            raise InputError(
                "The references are fixed. Give only an agent, --task, --budget, --workers, --scheduler and --out."
            )
        out = out or Path("runs", f"references-{budget}")
        failures = _references(agent, tasks, budget, out, workers, scheduler)
    elif agent is None:
        raise InputError("Say which agent to score: a name from `phenogym list`, or MODULE:CLASS.")
    else:
        with following_runs() as callback:
            card = phenogym.benchmark(
                agent, budget, tasks and ",".join(tasks), seeds, settings=options.parse_assignments(assignments),
                config=config, presets=not untuned, label=label, beside=beside or (), out=out,
                workers=options.worker_count(workers), scheduler=scheduler, callback=callback,
            )  # fmt: skip
        failures, out = card.failures, card.page.parent
        for name, score in (card.scores | ({} if card.mean is None else {"mean": card.mean})).items():
            print(f"{name:<16}{score:z5.2f}")
        for name, reason in card.unfit.items():
            print(f"{name:<16}does not fit. {reason}")
    print(*(f"Left out: {failure}" for failure in failures), f"Card: {out / 'card.html'}", sep="\n")
    if failures:
        raise typer.Exit(1)


def _references(
    label: str | None, tasks: list[str] | None, budget: str, out: Path, workers: int | None, scheduler: str | None
) -> list[str]:
    from phenogym.experiments.benchmarking.api import make_references
    from phenogym.workers.cluster import executing

    with executing(scheduler, None, options.worker_count(workers)) as (executor, count), following_runs() as callback:
        agents = make_references(budget, out, count, executor, callback, label, tasks and ",".join(tasks)).agents
    return [failure for one in agents for failure in one.failures]
