"""Reading the CSV files that users download."""

import csv
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from phenogym.errors import InputError
from phenogym.settings import read_limited


class CsvFile:
    """A table with commas between its cells and a line of headings. Its rows can be read once."""

    def __init__(self, path: str | Path, most_bytes: int) -> None:
        self.path = path
        text = io.TextIOWrapper(io.BytesIO(read_limited(path, most_bytes)), "utf-8-sig", "replace", newline="")
        self._reader = csv.reader(text, skipinitialspace=True)
        self._lines = (line for line in self._reader if any(map(str.strip, line)))
        with self._explained():
            self.headings = [heading.strip() for heading in next(self._lines, [])]
        if sum(map(bool, self.headings)) < 2 or any("\0" in heading for heading in self.headings):
            raise InputError(
                f"{path} begins with {' '.join(self.headings)!r:.80}, which is not headings with commas between them. "
                "Save it as CSV in UTF-8, with its headings on the first line."
            )

    def rows(self, *names: str) -> Iterator[list[str]]:
        """The cells of those columns, row by row."""
        for name in names:
            if self.headings.count(name) > 1:
                raise InputError(f"{self.path} has the column {name!r} twice. Remove one.")
            if name not in self.headings:
                raise self.lacks(name)
        places = list(map(self.headings.index, names))
        with self._explained():
            for line in self._lines:
                if len(line) < len(self.headings) or any(map(str.strip, line[len(self.headings) :])):
                    raise self.error(f"has {len(line)} cells, under {len(self.headings)} headings.")
                yield [line[place].strip() for place in places]

    def number(self, cell: str, column: str) -> float:
        """From the row that was last read. An empty cell is NaN, and so is R's NA."""
        if cell in ("", "NA"):
            return math.nan
        with suppress(ValueError):
            if math.isfinite(value := float(cell)):
                return value
        raise self.error(f"has {cell!r:.40} as its {column}, which is no number.")

    def lacks(self, name: str) -> InputError:
        return InputError(f"{self.path} lacks the column {name!r}, among {self.headings!s:.120}. Add it.")

    def error(self, cause: str) -> InputError:
        return InputError(f"Line {self._reader.line_num:,} of {self.path} {cause} Correct it there.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except csv.Error as error:
            raise self.error(f"is not CSV: {error}.") from None
