"""The ``phenogym`` command. Commands import what they need when they run, so that ``--help`` is quick."""

import atexit
import gc
import io
import os
import signal
import sys

import typer

from phenogym.cli import benchmarking, breeding, catalogue, comparing, policies, runs, studies
from phenogym.errors import EvaluationError, PhenogymError

app = typer.Typer(
    help="Evolve agents on Gymnasium environments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(runs.demo)
app.command("list")(catalogue.list_names)
app.command()(runs.train)
app.command()(runs.resume)
app.command()(policies.evaluate)
app.command()(policies.watch)
app.command()(runs.report)
app.command()(policies.export)
app.command()(benchmarking.benchmark)
app.command()(comparing.compare)
app.command()(policies.robustness)
app.command()(studies.study)
app.command()(breeding.breed)


def main() -> None:
    # Imports make many objects and little garbage. Collecting among them is much of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a job's time limit stops it as Ctrl-C does
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    sys.path.append(os.getcwd())  # noqa: PTH109 (for MODULE:attribute and MODULE:Env-v0)
    try:
        app(prog_name="phenogym")
    except (PhenogymError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, EvaluationError) else 2)
