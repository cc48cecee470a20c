"""The command that runs a study."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from phenogym.cli import options
from phenogym.cli.runs import INTERRUPTED


def study(
    name: Annotated[str, typer.Argument(help="A study from `phenogym list`.")],
    budget: Annotated[
        str, typer.Option(metavar="quick|laptop|paper", help="How many seeds and generations.")
    ] = "quick",
    workers: options.Workers = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/study-NAME-BUDGET.")] = None,
) -> None:
    """Test a published claim. Run the same command again to resume."""
    from phenogym.cli.progress import showing_progress
    from phenogym.studies.declaration import load_study
    from phenogym.studies.runner import Row, run_study
    from phenogym.studies.summary import write_summary

    declared = load_study(name)
    out = out or Path("runs", f"study-{name}-{budget}")

    def update(done: int, total: int, row: Row) -> None:
        show(done, total, f"{row['arm']} seed {row['seed']}: return {row['return']:.5g}")

    try:
        with showing_progress("run") as show:
            rows = run_study(declared, budget, out, options.worker_count(workers), update)
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to go on.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    page = write_summary(name, declared, budget, rows, out)
    print(*(line for line in page.read_text(encoding="utf-8").splitlines() if line.startswith("|")), sep="\n")
    print(f"Results: {page}")
