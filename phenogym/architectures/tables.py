"""Cells whose scores are looked up."""

import math
from pathlib import Path

from phenogym.architectures.space import CELLS, ConvolutionCell
from phenogym.errors import InputError
from phenogym.storage.csv_files import CsvFile

MOST_BYTES = 50_000_000


class CellTable:
    """A CSV file with a row for each of the 15,625 cells, such as NAS-Bench-201's results. Higher scores are better.

    Args:
        path: Of the file.
        cell: The column of cells, as six digits or in the benchmark's own text.
        validation: The column that a search sees.
        test: The column that it does not.

    Raises:
        InputError: A column, a cell or a score is missing, or a cell is there twice.
    """

    def __init__(
        self, path: str | Path, cell: str = "cell", validation: str = "valid_200", test: str = "test_200"
    ) -> None:
        file, self.name = CsvFile(path, MOST_BYTES), Path(path).name
        self.scores: dict[ConvolutionCell, tuple[float, float]] = {}
        """For each cell, in validation and in the test."""
        for text, seen, unseen in file.rows(cell, validation, test):
            try:
                key = ConvolutionCell.parse(text)
            except InputError as error:
                raise file.error(f"is wrong. {error}") from None
            if key in self.scores:
                raise file.error(f"has the cell {key} again. Give each once, with the mean of its runs.")
            self.scores[key] = file.number(seen, validation), file.number(unseen, test)
            if any(map(math.isnan, self.scores[key])):
                raise file.error(f"has no {test if seen else validation}.")
        if len(self.scores) < (count := CELLS.nvec.prod()):
            raise InputError(
                f"{path} has {len(self.scores):,} cells, and a search may ask for any of {count:,}. Add the rest."
            )
