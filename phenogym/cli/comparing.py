"""The command that compares agents."""

from pathlib import Path
from typing import Annotated

import typer

import phenogym
from phenogym.cli import options
from phenogym.cli.studies import following_runs
from phenogym.errors import InputError


def compare(
    sources: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE.toml | DIR...]", help="A plan, or runs that exist.")
    ] = None,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="NAME", help="One or more; or MODULE:CLASS.")
    ] = None,
    envs: Annotated[list[str] | None, typer.Option("--env", metavar="ID", help="One or more.")] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Runs of each pair. Default: 3.")] = None,
    steps: options.Steps = None,
    seconds: options.Seconds = None,
    generations: Annotated[int | None, typer.Option(metavar="N", help="A budget of generations.")] = None,
    sweeps: Annotated[
        list[str] | None,
        typer.Option("--sweep", metavar="KEY=V1,V2", help="A setting or option to vary. Several make a grid."),
    ] = None,
    assignments: options.Assignments = None,
    modules: options.Modules = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/comparison.")] = None,
) -> None:
    """Compare agents on an equal budget, on one page. Run the same command again to resume."""
    if sources and (len(sources) > 1 or sources[0].is_dir()):
        if any((agents, envs, seeds, steps, seconds, generations, sweeps, assignments, scheduler)):
            raise InputError("Runs that exist are compared as they are. Give only --out, --workers and --import.")
        result = phenogym.compare_runs(sources, out=out, workers=options.worker_count(workers))
    else:
        if not (sources or (agents and envs)):
            raise InputError("Say what to compare: --agent and --env, a TOML file, or run folders.")
        with following_runs() as callback:
            result = phenogym.compare(
                agents and list(map(options.agent, agents)), envs, seeds=seeds, steps=steps,
                seconds=seconds, config=sources[0] if sources else None,
                generations=generations, sweep=options.parse_sweeps(sweeps) or None,
                settings=options.parse_assignments(assignments) or None, out=out or "runs/comparison",
                workers=options.worker_count(workers), scheduler=scheduler, callback=callback,
            )  # fmt: skip
    for env, measures in result.results["envs"].items():
        for agent, own in measures["agents"].items():
            print(f"{env}  {agent}: {own['mean']['value']:.5g} over {own['runs']} run{'s' * (own['runs'] > 1)}")
    print(*(f"Left out: {failure}" for failure in result.failures), f"Page: {result.page}", sep="\n")
    if result.failures:
        raise typer.Exit(1)
