"""The columns of a history of decisions, as numbers from 0 to 1 and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from phenogym.columns import Columns, named_columns, numbers
from phenogym.errors import InputError

MOST_LEVELS = 10  # a column of numbers with no more values than this, or of whole numbers, takes only those


@dataclass(frozen=True)
class Scaled:
    """Some columns, each from its lowest value in the history to its highest. A category is one-hot."""

    columns: Columns
    low: np.ndarray
    span: np.ndarray

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> Self:
        rows = (columns := Columns.of(table)).encode(table).astype(float)
        return cls(columns, rows.min(axis=0), np.where(np.ptp(rows, axis=0), np.ptp(rows, axis=0), 1))

    def __call__(self, table: Any) -> np.ndarray:
        return (self.columns.encode(table) - self.low) / self.span


@dataclass(frozen=True)
class Actions:
    """What a network's outputs stand for: only actions of the kind and the range that the history has."""

    scaled: Scaled
    values: dict[str, np.ndarray]
    """Those of each column that were ever taken, in order."""

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> Self:
        scaled, values = Scaled.of(table), {}
        for place, (name, column) in enumerate(table.items()):
            labels = scaled.columns.categories and scaled.columns.categories[place]
            values[name] = np.array(labels, object) if labels else np.unique(numbers(column, f"column {name!r}"))
            if len(values[name]) < 2:
                raise InputError(f"The action {name!r} never varies, so nothing tells what it does. Leave it out.")
        return cls(scaled, values)

    def decoded(self, outputs: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The actions by column, and as `scaled` would give them. `outputs` is (..., columns), from 0 to 1."""
        actions, rows, first = {}, outputs.astype(float), 0
        for name, taken in self.values.items():
            if taken.dtype == object:
                choice = outputs[..., first : first + len(taken)].argmax(axis=-1)
                actions[name], rows[..., first : first + len(taken)] = taken[choice], np.eye(len(taken))[choice]
                first += len(taken)
                continue
            low, span = self.scaled.low[first], self.scaled.span[first]
            if len(taken) <= MOST_LEVELS or (taken == taken.round()).all():
                actions[name] = taken[np.minimum(rows[..., first] * len(taken), len(taken) - 1).astype(int)]
                rows[..., first] = (actions[name] - low) / span
            else:
                actions[name] = low + span * rows[..., first]
            first += 1
        return actions, rows


def split_columns(history: Any, **roles: Any) -> dict[str, dict[str, Any]]:
    """The columns of each role, which is given one name or several."""
    if (columns := named_columns(history)) is None:
        raise InputError(f"Give the history as a DataFrame or a dict of columns, not {history!r:.60}.")
    named = {role: [names] if isinstance(names, str) else list(map(str, names)) for role, names in roles.items()}
    used = [name for names in named.values() for name in names]
    for name in used:
        if name not in columns:
            raise InputError(f"The history lacks the column {name!r}. It has {list(columns)!s:.300}.")
        if used.count(name) > 1:
            raise InputError(f"The column {name!r} is named twice. Give it one role.")
    if len({len(columns[name]) for name in used}) > 1:
        raise InputError("The history's columns are not equally long. Give each a value for every decision.")
    return {role: {name: columns[name] for name in names} for role, names in named.items()}
