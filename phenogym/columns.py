"""Users' tables as arrays of numbers: columns are matched by name, text becomes one-hot, and nothing may be missing."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self

import numpy as np

from phenogym.errors import InputError
from phenogym.settings import Settings

Label = str | bool | int | float
FEW_CATEGORIES, MOST_CATEGORIES = 20, 200


class Columns(Settings):
    names: tuple[str, ...] = ()
    """Empty for a table that had none."""
    categories: tuple[tuple[Label, ...], ...] = ()
    """For each column, the values that it may hold; none if it holds numbers. Empty if all do."""

    @classmethod
    def of(cls, table: Any) -> Self:
        named = named_columns(table)
        columns: dict[Any, Any]
        if named is None and (cells := as_cells(table, "inputs")).ndim in (1, 2) and cells.dtype.kind in "OU":
            columns = dict(enumerate(cells.reshape(len(cells), -1).T if cells.size else ()))
        else:
            columns = named or {}
        categories = tuple(_categories(column, f"column {name!r}") for name, column in columns.items())
        return cls(names=tuple(named or ()), categories=categories if any(categories) else ())

    def input_names(self) -> list[str]:
        names = self.names or map(str, range(len(self.categories)))
        pairs = zip(names, self.categories or [()] * len(self.names), strict=True)
        return [f"{name}={value}" if own else name for name, own in pairs for value in own or [""]]

    def encode(self, table: Any) -> np.ndarray:
        """(..., inputs). A dict or a pandas Series of the columns' values is one row.

        Raises:
            InputError: A column or a value is missing, or a category is new.
        """
        is_in_order = tuple(map(str, getattr(table, "columns", ()))) == self.names
        named = named_columns(table) if self.names and (self.categories or not is_in_order) else None
        if self.names and hasattr(table, "to_dict") and np.ndim(table) == 1 and len(self.names) > 1:
            named = {str(name): value for name, value in table.items()}
            named = named if table.index.dtype.kind == "O" or named.keys() >= {*self.names} else None
        if named is not None:
            if missing := [name for name in self.names if name not in named]:
                raise InputError(f"The table lacks the column {missing[0]!r}. It needs {list(self.names)!s:.300}.")
            columns = [named[name] for name in self.names]
        elif not self.categories:
            try:
                return numbers(table, "inputs")
            except InputError:
                for name, column in (named_columns(table) or {}).items():  # to say which
                    numbers(column, f"column {name!r}")
                if not hasattr(table, "columns"):
                    raise
                columns = [table[name] for name in table.columns]  # such as dates beside numbers
        else:
            cells, count = as_cells(table, "inputs"), len(self.categories)
            cells = cells[:, None] if count == 1 == cells.ndim and len(cells) > 1 else cells
            if cells.shape[-1:] != (count,):
                raise InputError(f"The table is {cells.shape}. Give rows of {count} columns.")
            columns = list(np.moveaxis(cells, -1, 0))
        labels = [f"column {name!r}" for name in self.names or range(len(columns))]
        parts = [
            np.eye(len(own))[places(column, own, label)] if own else numbers(column, label)[..., None]
            for column, own, label in zip(columns, self.categories or [()] * len(columns), labels, strict=True)
        ]
        if len({part.shape[:-1] for part in parts}) != 1:
            raise InputError("The table needs at least one column, and all must be equally long.")
        return np.concatenate(parts, axis=-1)


def named_columns(table: Any) -> dict[str, Any] | None:
    """Those of a DataFrame, a dict or an array of records."""
    names = table if isinstance(table, Mapping) else getattr(table, "columns", None)
    names = table.dtype.names if isinstance(table, np.ndarray) else names
    if names is None:
        return None
    if len(set(map(str, names))) < len(names):
        raise InputError(f"Two columns have one name, among {list(names)!s:.200}. Rename one.")
    return {str(name): table[name] for name in names}


def as_cells(values: Any, what: str) -> np.ndarray:
    """An array in which a number is still a number, beside any text."""
    if np.ma.is_masked(values):
        raise _missing(np.ma.getmaskarray(values), what)
    try:
        cells = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The {what} must be rows of numbers, all equally long: {error!s:.200}") from None
    return np.array(values, object) if cells.dtype.kind == "U" else cells


def numbers(values: Any, what: str, finite: bool = True) -> np.ndarray:
    """Dates and times become seconds. Raises `InputError` for a value that is missing, however it is spelt."""
    cells = as_cells(values, what)
    if cells.dtype.kind in "mM":
        cells = (cells - np.zeros((), cells.dtype)) / np.timedelta64(1, "s")
    elif cells.dtype.kind not in "biuf":
        found = np.array([_number(cell) for cell in cells.flat], float).reshape(cells.shape)
        if np.isnan(found).any():
            cell = cells[np.isnan(found)][0]
            advice = ' If it is a category, use astype("category") for a column, or labels=True.' * isinstance(
                cell, str
            )
            raise InputError(f"{_missing(np.isnan(found), what, f'{cell!r:.40}, which is no number')}{advice}")
        cells = found
    if cells.dtype.kind == "f" and (bad := ~np.isfinite(cells) if finite else np.isnan(cells)).any():
        raise _missing(bad, what, "a missing or infinite value" if finite else "a missing value")
    return cells


def labels_in(values: Any, what: str) -> np.ndarray:
    """As objects, none of them missing."""
    cells = as_cells(values, what).astype(object)
    labels = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells.flat]
    is_sound = [isinstance(one, Label) and str(one).strip().lower() not in ("", "nan") for one in labels]
    if not all(is_sound):
        raise _missing(~np.reshape(is_sound, cells.shape), what)
    return np.array(labels, object).reshape(cells.shape)


def distinct(labels: np.ndarray, what: str, most: int = MOST_CATEGORIES) -> tuple[Label, ...]:
    found = tuple(sorted(set(labels.flat), key=lambda label: (isinstance(label, str), label)))
    if len(found) > most:
        raise InputError(
            f"The {what} has {len(found):,} different values; the limit for categories here is {most}. "
            "If it names the rows, leave it out. If it holds numbers or dates, convert it."
        )
    return found


def places(values: Any, known: tuple[Label, ...], what: str) -> np.ndarray:
    """The index of each value among the `known`."""
    labels, index = labels_in(values, what), {label: place for place, label in enumerate(known)}
    if new := [label for label in labels.flat if label not in index]:
        raise InputError(f"The {what} has {new[0]!r:.40}, which training never met. Use one of {list(known)!s:.200}.")
    return np.array([index[label] for label in labels.flat], np.int64).reshape(labels.shape)


def is_categorical(column: Any, what: str) -> bool:
    """Text that spells numbers is numbers. So a ``?`` or an ``N/A`` among them is missing, and is not a category."""
    if str(getattr(column, "dtype", "")).lower().startswith("categor"):
        return True
    cells = as_cells(column, what)
    if cells.dtype.kind != "O":
        return False
    return any(isinstance(cell, str) for cell in cells.flat) and np.isnan([*map(_number, cells.flat)]).all().item()


def _categories(column: Any, what: str) -> tuple[Label, ...]:
    if not is_categorical(column, what):
        return ()
    return distinct(labels_in(column, what), what, min(max(len(column) // 2, FEW_CATEGORIES), MOST_CATEGORIES))


def _number(cell: Any) -> float:
    if isinstance(cell, date | timedelta) and cell == cell:  # which a missing time is not
        moment = datetime.combine(cell, time()) if type(cell) is date else cell
        if isinstance(moment, datetime):
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return moment.total_seconds() if isinstance(moment, timedelta) else np.nan
    try:
        return np.nan if isinstance(cell, complex | np.ndarray) else float(cell)
    except (TypeError, ValueError):
        return np.nan


def _missing(bad: np.ndarray, what: str, found: str = "a missing value") -> InputError:
    row = np.argwhere(np.atleast_1d(bad))[0, 0]
    return InputError(f"Row {row} of the {what} has {found}. Fill it in, or drop the row.")


def held_out(count: int, share: float, most: int) -> list[np.ndarray]:
    """The rows for a test, as many for validation, and the rest. They are the same for every search and seed."""
    held = min(round(share * count), most)
    return np.split(np.random.default_rng(0).permutation(count), [held, 2 * held])
