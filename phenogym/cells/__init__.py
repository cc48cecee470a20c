"""Recurrent cells that are evolved as trees, and trained by gradient. The manual page is ``docs/cells.md``."""

from phenogym.cells.learning import CellNetwork, CellTraining
from phenogym.cells.search import EvolvedCell, compare_cells
from phenogym.cells.sequences import Sequences
from phenogym.cells.trees import GRU, LSTM, Cell

__all__ = [
    "GRU",
    "LSTM",
    "Cell",
    "CellNetwork",
    "CellTraining",
    "EvolvedCell",
    "Sequences",
    "compare_cells",
]
