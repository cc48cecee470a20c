"""The columns of a history of decisions, as numbers from 0 to 1 and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree

from phenogym.columns import Columns, named_columns, numbers
from phenogym.errors import InputError

NEIGHBOURS = (20, 100)  # the least and most that count as similar; between those, a tenth of the rows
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


class Decisions:
    """The contexts and actions of a history. It turns a network's outputs into actions that the history can vouch for.

    A predictor cannot tell what an action does where it was never taken, and evolution would exploit its guess. So an
    action stays within the range, or among the categories, that were taken in the most similar contexts.
    """

    def __init__(self, context: Mapping[str, Any], actions: Mapping[str, Any]) -> None:
        self.context, self._scaled, self._values = Scaled.of(context), Scaled.of(actions), {}
        self.contexts, self.taken = self.context(context), self._scaled(actions)
        for place, (name, column) in enumerate(actions.items()):
            labels = self._scaled.columns.categories and self._scaled.columns.categories[place]
            self._values[name] = np.array(labels, object) if labels else np.unique(numbers(column, f"column {name!r}"))
            if len(self._values[name]) < 2:
                raise InputError(f"The action {name!r} never varies, so nothing tells what it does. Leave it out.")
        self._similar = KDTree(self.contexts)

    def ranges(self, contexts: np.ndarray) -> np.ndarray:
        """(2, ..., columns): the lowest and highest of `taken`, near each of some scaled contexts."""
        count = int(np.clip(len(self.taken) // 10, *NEIGHBOURS))
        reach = self._similar.query(contexts, [count])[0].ravel() * (1 + 1e-9)  # so that all of equal distance count
        rows = (
            self.taken[near] for near in map(self._similar.query_ball_point, contexts.reshape(len(reach), -1), reach)
        )
        return np.stack([(some.min(axis=0), some.max(axis=0)) for some in rows], 1).reshape(2, *contexts.shape[:-1], -1)

    def decoded(self, outputs: np.ndarray, ranges: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The actions by column, and scaled as `taken` is. `outputs` is (..., columns), from 0 to 1."""
        actions, rows, first = {}, outputs.astype(float), 0
        for name, values in self._values.items():
            if values.dtype == object:
                own = np.s_[..., first : first + len(values)]
                choice = np.where(ranges[1][own], outputs[own], -1).argmax(axis=-1)
                actions[name], rows[own], first = values[choice], np.eye(len(values))[choice], first + len(values)
                continue
            low, span = self._scaled.low[first], self._scaled.span[first]
            if len(values) <= MOST_LEVELS or (values == values.round()).all():
                levels = (values - low) / span
                choice = (rows[..., first] * len(values)).astype(int).clip(*np.searchsorted(levels, ranges[..., first]))
                actions[name], rows[..., first] = values[choice], levels[choice]
            else:
                rows[..., first] = rows[..., first].clip(*ranges[..., first])
                actions[name] = low + span * rows[..., first]
            first += 1
        return actions, rows


def split_columns(history: Any, **roles: Any) -> dict[str, dict[str, Any]]:
    """The columns of each role, which is given one name or several."""
    if (columns := named_columns(history)) is None:
        raise InputError(f"Give the history as a DataFrame or a dict of columns, not {history!r:.60}.")
    named = {
        role: [names] if isinstance(names, str) else list(map(str, () if names is None else names))
        for role, names in roles.items()
    }
    used = [name for names in named.values() for name in names]
    for name in used:
        if name not in columns:
            raise InputError(f"The history lacks the column {name!r}. It has {list(columns)!s:.300}.")
        if used.count(name) > 1:
            raise InputError(f"The column {name!r} is named twice. Give it one role.")
    if len({len(columns[name]) for name in used}) > 1:
        raise InputError("The history's columns are not equally long. Give each a value for every decision.")
    return {role: {name: columns[name] for name in names} for role, names in named.items()}
