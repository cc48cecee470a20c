"""A run's history as a TensorBoard log, against environment steps."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from phenogym.errors import require


class TensorBoardLog:
    def __init__(self, folder: Path, history: Iterable[dict[str, Any]]) -> None:
        """Written anew from `history`, so that a resumed run has no line twice."""
        summary = require("tensorboard.summary", "TensorBoard logging", "tensorboard")
        for stale in folder.glob("events.out.tfevents.*"):
            stale.unlink()
        self._writer = summary.Writer(str(folder))
        self.add(*history)

    def add(self, *records: dict[str, Any]) -> None:
        for record in records:
            for name, value in record.items():
                if name != "steps" and isinstance(value, int | float | dict):
                    self._writer.add_scalar(name, len(value) if isinstance(value, dict) else value, record["steps"])
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
