"""The command that runs a study."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from phenogym.cli import options
from phenogym.cli.runs import INTERRUPTED
from phenogym.errors import EvaluationError


def study(
    name: Annotated[str, typer.Argument(help="A study from `phenogym list`.")],
    budget: Annotated[
        str, typer.Option(metavar="quick|laptop|paper", help="How many seeds and generations.")
    ] = "quick",
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/study-NAME-BUDGET.")] = None,
) -> None:
    """Test a published claim. Run the same command again to resume."""
    from phenogym.evaluation.cluster import executing
    from phenogym.studies.cells import FAILED
    from phenogym.studies.declaration import load_study
    from phenogym.studies.runner import run_study
    from phenogym.studies.summary import write_summary

    declared = load_study(name)
    out = out or Path("runs", f"study-{name}-{budget}")
    with executing(scheduler, None, options.worker_count(workers)) as (executor, count), following_runs() as callback:
        rows = run_study(declared, budget, out, count, callback, executor)
    if failed := [row for row in rows if FAILED in row]:
        raise EvaluationError(
            f"{len(failed)} of {len(rows)} runs failed; the others are saved. Mend the cause, and run the same command "
            f"again. The first was {failed[0]['arm']} with seed {failed[0]['seed']}: {failed[0][FAILED]}"
        )
    page = write_summary(name, declared, budget, rows, out)
    print(*(line for line in page.read_text(encoding="utf-8").splitlines() if line.startswith("|")), sep="\n")
    print(f"Results: {page}")


@contextmanager
def following_runs() -> Iterator[Callable[[int, int, dict[str, Any]], None]]:
    """Yields a callback that shows each run as it finishes."""
    from phenogym.cli.progress import showing_progress

    def update(done: int, total: int, row: dict[str, Any]) -> None:
        outcome = f"return {row['return']:.5g}" if "return" in row else "failed"
        show("run", done, total, f"{row['arm']} seed {row['seed']}: {outcome}")

    try:
        with showing_progress() as show:
            yield update
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to go on.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
