"""The command that runs a study."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from phenogym.cli import options
from phenogym.cli.runs import INTERRUPTED
from phenogym.errors import EvaluationError, InputError


def study(
    name: Annotated[
        str, typer.Argument(help="A study from `phenogym list`, the TOML file of your own, or a study's folder.")
    ],
    budget: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ours are quick, laptop and paper. Default: the study's first.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="PATH", help="For a study that reads digits, a text or a table.")
    ] = None,
    modules: options.Modules = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/study-NAME-BUDGET.")] = None,
) -> None:
    """Test a published claim, or one of your own. Run the same command again to resume."""
    from phenogym.experiments.declaration import load_study, study_names
    from phenogym.experiments.folder import StudyFile
    from phenogym.experiments.procedures.experimenting import reads_data
    from phenogym.experiments.replicates import FAILED
    from phenogym.experiments.runner import check_arms, run_study
    from phenogym.experiments.study_page import write_summary
    from phenogym.storage.files import folder_name
    from phenogym.workers.cluster import executing

    if name not in study_names() and (stored := StudyFile.read(Path(name))):
        if not (declared := stored.study(Path(name))):
            raise InputError(f"{name} holds no declaration. Run the command that made it again, with --out {name}.")
        name, budget, out = stored.name, budget or stored.budget, out or Path(name)
    else:
        declared = load_study(name)
    budget, stem = budget or next(iter(declared.budgets)), Path(name).stem
    out = out or Path("runs", folder_name(f"study-{stem}-{budget}"))
    if name in study_names() and (stored := StudyFile.read(out)) and stored.name == name:
        declared = stored.study(out) or declared  # ours may have changed since it began
    if data and not any(map(reads_data, declared.arms.values())):
        raise InputError(f"The study {stem} reads no data. Leave out --data.")
    declared = declared.model_copy(update={"data": str(data.absolute())} if data else {})
    check_arms(declared, budget)
    with executing(scheduler, None, options.worker_count(workers)) as (executor, count), following_runs() as callback:
        rows = run_study(declared, budget, out, count, callback, executor, name=name)
    if failed := [row for row in rows if FAILED in row]:
        raise EvaluationError(
            f"{len(failed)} of {len(rows)} runs failed; the others are saved. Mend the cause, and run the same command "
            f"again. The first was {failed[0]['arm']} with seed {failed[0]['seed']}: {failed[0][FAILED]}"
        )
    page = write_summary(name, declared, budget, rows, out)
    blocks = page.read_text(encoding="utf-8").split("\n\n")
    print(*(block.replace("**", "") for block in blocks if block.startswith("|")), sep="\n\n")
    print(f"Results: {page}")


@contextmanager
def following_runs() -> Iterator[Callable[[int, int, dict[str, Any]], None]]:
    """Yields a callback that shows each run as it finishes."""
    from phenogym.cli.progress import showing_progress

    def update(done: int, total: int, row: dict[str, Any]) -> None:
        outcome = f"return {row['return']:.5g}" if "return" in row else "failed" if "failed" in row else "done"
        show("run", done, total, f"{row['arm']} seed {row['seed']}: {outcome}")

    try:
        with showing_progress() as show:
            yield update
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to go on.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
