"""Searches of a table of cells."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.architectures import CellTable
from phenogym.architectures.search import search_architectures
from phenogym.errors import InputError


class Table(CellTable):
    def arrays(self) -> list[np.ndarray]:
        return [np.array([self.scores[cell] for cell in sorted(self.scores, key=lambda cell: cell.operations)])]

    def __str__(self) -> str:
        return f"The cells of {self.name}"


def load_table(path: str) -> Table:
    if not path:
        raise InputError("Give --data a CSV file of NAS-Bench-201, with the columns cell, valid_200 and test_200.")
    return _read(path, Path(path).stat().st_mtime_ns if Path(path).exists() else 0)


@lru_cache(1)
def _read(path: str, written: int) -> Table:
    """Reading it takes longer than a search does."""
    return Table(path)


def in_table(table: Table, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    found = search_architectures(table, **settings, seed=seed, out=folder / "run", report=False)
    return {"test accuracy": found.test, "validation accuracy": found.validation, "cell": str(found.cell)}
