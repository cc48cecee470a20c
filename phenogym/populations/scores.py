"""Checks what users tell a population."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.genomes.base import Genomes
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.members import Members
from phenogym.search.settings import MAX_OBJECTIVES


def fitness_table(fitness: Any, members: Members) -> np.ndarray:
    """(members, objectives)"""
    table = _table(fitness, members, "fitness", "one number, or one row of objectives,")
    if table.shape[1] > MAX_OBJECTIVES:
        raise InputError(f"Each member has {table.shape[1]} objectives; the limit is {MAX_OBJECTIVES}. Combine some.")
    return table


def behaviour_table(behaviours: Any, members: Members) -> np.ndarray | None:
    """(members, descriptors). Rows for several episodes, as an `EvaluationResult` has them, are averaged."""
    if behaviours is None or (isinstance(behaviours, list | tuple) and all(row is None for row in behaviours)):
        return None
    return _table(behaviours, members, "behaviours", "one row of descriptors", episodes=True)


def improved_genomes(improved: Any, members: Members) -> Genomes | None:
    """The members' genomes, each replaced by that of the policy in its place, if there is one. None if none is."""
    policies = _in_order(improved, members, "improved", may_lack=True)
    if not (isinstance(policies, Sequence) and len(policies) == len(members)):
        raise InputError("Give as improved a changed copy of each member, such as with_genes makes, or None.")
    groups = [
        (EvolvedPolicy.improved([policies[index] for index in indices], blueprint, genomes), genomes)
        for indices, blueprint, genomes in members.groups()
    ]
    return members.regrouped([new or old for new, old in groups]) if any(new for new, _ in groups) else None


def _in_order(values: Any, members: Members, name: str, may_lack: bool = False) -> Any:
    """Iterating would give a dict's keys, a DataFrame's headings, and a set's or a sorted Series' own order."""
    if isinstance(values, Set):
        raise InputError(f"A set has no order, so it cannot be the members' {name}. Give a list.")
    if hasattr(values, "to_numpy"):
        labels, values = list(getattr(values, "index", ())), values.to_numpy()
        is_by_index = all(map(_is_index, labels)) and sorted(labels) == list(range(len(values)))
        return list(values[np.argsort(labels)] if is_by_index else values)
    if not isinstance(values, Mapping):
        return values
    by_index = dict(zip(_indices(values, members), values.values(), strict=True))
    is_sound = all(_is_index(key) and 0 <= key < len(members) for key in by_index) and len(by_index) == len(values)
    if not (is_sound and (may_lack or len(by_index) == len(members))):
        raise InputError(
            f"Bad {name} = {values!r:.60}: the keys of a dict must be the members, or their indices from 0 to "
            f"{len(members) - 1}, each once."
        )
    return [by_index.get(index) for index in range(len(members))]


def _table(values: Any, members: Members, name: str, each: str, episodes: bool = False) -> np.ndarray:
    count, values = len(members), _in_order(values, members, name)
    try:
        table = np.asarray(list(values))
    except (TypeError, ValueError):
        table = np.asarray(None)
    if table.dtype.kind not in "biuf":
        raise InputError(f"Bad {name} = {values!r:.60}: give {each} for each of the {count} members.")
    if len(table) != count or table.ndim > 2 + episodes or not table.size:
        raise InputError(f"Bad {name}, of shape {table.shape}: give {each} for each of the {count} members.")
    return table.mean(axis=1, dtype=float) if table.ndim == 3 else table.astype(float).reshape(count, -1)


def chosen_indices(chosen: Any, members: Members) -> np.ndarray:
    """From indices, or from the members themselves. A dict is refused, since its keys or its values may be meant."""
    indices = [] if isinstance(chosen, Mapping) else _indices(chosen if np.iterable(chosen) else [chosen], members)
    if not (indices and all(_is_index(index) and 0 <= index < len(members) for index in indices)):
        raise InputError(f"Cannot breed from {chosen!r:.60}. Give one or more indices from 0 to {len(members) - 1}.")
    return np.array(list(dict.fromkeys(indices)), np.int64)


def _indices(keys: Iterable[Any], members: Members) -> list[Any]:
    known = {id(policy): index for index, policy in enumerate(members.policies)}
    return [known.get(id(key), key) for key in keys]


def _is_index(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
