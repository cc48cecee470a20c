"""Checks what users tell a population."""

from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.search.settings import MAX_OBJECTIVES


def fitness_table(fitness: Any, count: int) -> np.ndarray:
    """(members, objectives)"""
    table = _table(fitness, count, "fitness", "one number, or one row of objectives,")
    if table.shape[1] > MAX_OBJECTIVES:
        raise InputError(f"Each member has {table.shape[1]} objectives; the limit is {MAX_OBJECTIVES}. Combine some.")
    return table


def behaviour_table(behaviours: Any, count: int) -> np.ndarray | None:
    """(members, descriptors). Rows for several episodes, as an `EvaluationResult` has them, are averaged."""
    if behaviours is None or (isinstance(behaviours, list | tuple) and all(row is None for row in behaviours)):
        return None
    return _table(behaviours, count, "behaviours", "one row of descriptors", episodes=True)


def _table(values: Any, count: int, name: str, each: str, episodes: bool = False) -> np.ndarray:
    try:
        table = np.asarray(list(values))
    except (TypeError, ValueError):
        table = np.asarray(None)
    if table.dtype.kind not in "biuf":
        raise InputError(f"Bad {name} = {values!r:.60}: give {each} for each of the {count} members.")
    if len(table) != count or table.ndim > 2 + episodes or not table.size:
        raise InputError(f"Bad {name}, of shape {table.shape}: give {each} for each of the {count} members.")
    return table.mean(axis=1, dtype=float) if table.ndim == 3 else table.astype(float).reshape(count, -1)


def chosen_indices(chosen: Any, members: tuple[Any, ...]) -> np.ndarray:
    """From indices, or from the members themselves."""
    known = {id(member): index for index, member in enumerate(members)}
    listed = list(chosen) if np.iterable(chosen) else [chosen]
    indices = [known.get(id(one), one) for one in listed]
    if not (indices and all(_is_index(index) and 0 <= index < len(members) for index in indices)):
        raise InputError(f"Cannot breed from {chosen!r:.60}. Give one or more indices from 0 to {len(members) - 1}.")
    return np.array(list(dict.fromkeys(indices)), np.int64)


def _is_index(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
