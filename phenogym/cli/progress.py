"""Shows work as it goes: a live bar on a terminal, and plain lines otherwise."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_LINES = 1.0

Show = Callable[[str, float, float, str], None]


@contextmanager
def showing_progress() -> Iterator[Show]:
    """Yields a function of a unit, how many are done, their total, and a line of detail."""
    if sys.stdout.isatty():
        count, detail = TextColumn("{task.fields[count]}"), TextColumn("{task.description}", markup=False)
        with Progress(count, BarColumn(20), TimeElapsedColumn(), detail) as bar:
            row = bar.add_task("starting (first use compiles kernels)", total=None, count="")
            yield lambda unit, done, total, text: bar.update(
                row, completed=done, total=total, description=text, count=_count(unit, done, total)
            )
        return

    held, printed_at = "", -SECONDS_BETWEEN_LINES

    def show(unit: str, done: float, total: float, text: str) -> None:
        nonlocal held, printed_at
        held = f"{_count(unit, done, total)}  {text}"
        if time.monotonic() - printed_at >= SECONDS_BETWEEN_LINES:
            print(held, flush=True)
            held, printed_at = "", time.monotonic()

    try:
        yield show
    finally:
        if held:
            print(held, flush=True)


def _count(unit: str, done: float, total: float) -> str:
    return f"{unit} {done:,.0f}/{total:,.0f}"
