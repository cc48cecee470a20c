"""Shows work as it goes: a live bar on a terminal, and plain lines otherwise."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_LINES = 1.0

Show = Callable[[int, int, str], None]


@contextmanager
def showing_progress(unit: str) -> Iterator[Show]:
    """Yields a function of the units done, their total, and a line of detail."""
    if sys.stdout.isatty():
        detail = TextColumn("{task.description}", markup=False)
        with Progress(TextColumn(unit), MofNCompleteColumn(), BarColumn(20), TimeElapsedColumn(), detail) as bar:
            row = bar.add_task("starting (first use compiles kernels)", total=None)
            yield lambda done, total, text: bar.update(row, completed=done, total=total, description=text)
        return

    held, printed_at = "", -SECONDS_BETWEEN_LINES

    def show(done: int, total: int, text: str) -> None:
        nonlocal held, printed_at
        held = f"{unit} {done}/{total}  {text}"
        if time.monotonic() - printed_at >= SECONDS_BETWEEN_LINES:
            print(held, flush=True)
            held, printed_at = "", time.monotonic()

    try:
        yield show
    finally:
        if held:
            print(held, flush=True)
