"""A run's progress in a notebook's cell, redrawn as it goes."""

import math
import time
from importlib import import_module
from typing import Any

from phenogym.reports.templates import rendered

REDRAW_EVERY, MOST_POINTS = 0.5, 200  # seconds
WIDTH, HEIGHT = 420, 120
LINES = {"champion": "#2463c4", "best": "#e2623a", "mean": "#8a909c"}


class LiveProgress:
    """Its curves are SVG, since Matplotlib would take longer than many generations do."""

    def __init__(self, history: list[dict[str, Any]]) -> None:
        self._history, self._drawn_at = history, -math.inf
        self._cell: Any = None
        self._spent: tuple[str, float, float] | None = None

    def add(self, record: dict[str, Any], spent: tuple[str, float, float]) -> None:
        """`spent` is a named tuple of the budget's unit, how much is used, and its total."""
        self._history.append(record)
        self._spent = spent
        if time.monotonic() - self._drawn_at >= REDRAW_EVERY:
            self.draw()

    def draw(self) -> None:
        if self._spent is None:
            return
        last = self._history[-1]
        shown = self._history[:: -math.ceil(len(self._history) / MOST_POINTS)][::-1]
        values = [record[key] for record in shown for key in LINES if record[key] is not None] or [0]
        low, high = min(values), max(values)
        curves = {
            key: " ".join(
                f"{WIDTH * record['generation'] / last['generation']:.1f},"
                f"{HEIGHT * (high - record[key]) / (high - low or 1):.1f}"
                for record in shown
                if record[key] is not None
            )
            for key in LINES
        }
        html = rendered(
            "progress.html",
            spent=self._spent,
            last=last,
            colours=LINES,
            curves=curves,
            low=low,
            high=high,
            width=WIDTH,
            height=HEIGHT,
        )
        bundle = {"text/html": html, "text/plain": f"generation {last['generation']}: champion {last['champion']}"}
        if self._cell:
            self._cell.update(bundle, raw=True)
        else:
            self._cell = import_module("IPython.display").display(bundle, raw=True, display_id=True)
        self._drawn_at = time.monotonic()
