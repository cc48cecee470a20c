"""A table of examples to learn from, as people have it."""

import copy
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from phenogym.columns import Columns, as_cells, distinct, is_categorical, labels_in, named_columns, numbers
from phenogym.errors import InputError
from phenogym.interface import Interface, Reading
from phenogym.losses import Loss
from phenogym.schema import Schema, Targets

MOST_NUMBERED_CLASSES = 20
CONFIDENT = 3.0  # the log-odds that gradient descent aims at for a class


class Examples(Loss):
    """A table of examples, as a fitness function for `evolve`.

    The fitness is the mean squared error or, for labels, the cross-entropy; negated.

    Args:
        inputs: (rows, columns), or (rows,) for one: an array or a DataFrame, in any units. Text is a category.
        targets: (rows,) labels or numbers, or (rows, outputs) numbers.
        labels: Whether the targets are labels. By default they are if they are text, truths or categories, or if they
            are whole numbers with at most 20 different values, and at least twice as many rows.
        hold_back: The share of the rows that take no part in training, and only choose the champion.

    Raises:
        InputError: The tables are empty or differ in their rows, or a value is missing.
    """

    targets: np.ndarray
    """(rows, outputs); labels are objects."""
    columns: Columns
    _table: Any  # as it was given, for a network that has its columns in another order
    _names: tuple[str, ...]  # the targets'
    _labels: bool | None
    _is_flat: bool
    _hold_back: float

    def __init__(self, inputs: Any, targets: Any, *, labels: bool | None = None, hold_back: float = 0.0) -> None:
        if not (isinstance(hold_back, Real) and 0 <= hold_back < 1):
            raise InputError(f"Bad hold_back = {hold_back!r}: use a share of the rows, from 0 to below 1.")
        self.__name__, self.columns = "examples", Columns.of(inputs)
        self.inputs = _rows(self.columns.encode(inputs), "inputs")
        self._table = copy.deepcopy(inputs) if self.columns != Columns() else self.inputs
        named, name = named_columns(targets), getattr(targets, "name", None)
        self._names = tuple(named) if named else (name,) if isinstance(name, str) else ()
        targets = next(iter(named.values())) if named and len(named) == 1 else targets
        cells = as_cells(targets, "targets")
        self._is_flat, is_column = cells.ndim == 1 and not named, cells.shape[1:] in ((), (1,))
        is_text = is_column and (is_categorical(targets, "targets") or _are_codes(cells))
        if labels and not is_column:
            raise InputError(f"The targets are {cells.shape}. Give one label for each row.")
        self._labels = True if is_text and labels is None else labels
        self.targets = _rows((labels_in if self._labels else numbers)(targets, "targets"), "targets")
        marks = [str(one).strip().lower() in ("?", "n/a") for one in self.targets.flat] if self._labels else []
        if any(marks):
            raise InputError(
                f"Row {marks.index(True)} of the targets has a missing label. Fill it in, or drop the row."
            )
        if len(self.inputs) != len(self.targets):
            raise InputError(
                f"There are {len(self.inputs):,} rows of inputs and {len(self.targets):,} of targets. Give one target "
                "row for each row of inputs."
            )
        self._hold_back = hold_back

    def interface(self, inputs: int | Space | None = None, outputs: int | Space | None = None) -> Interface:
        """The spaces of a network for the table, with its schema. Any sizes that the user gave must agree with it."""
        shape = self.inputs.shape[1:]
        given = Interface.of_table(1 if inputs is None else inputs, 1 if outputs is None else outputs)
        seen = spaces.Box(-np.inf, np.inf, shape, np.float64) if inputs is None else given.observation_space
        if self.targets.ndim > 2 or (inputs is not None and (len(shape) > 1 or not isinstance(seen, spaces.Box))):
            if inputs is None or outputs is None:
                raise InputError(f"The targets are {self.targets.shape}. Give evolve its inputs and outputs.")
            self.check_within(given.action_space)
            return given  # sequences, grids or a space of the user's own, which are scored as by any function
        if inputs is not None and seen.shape not in (shape, (len(self.columns.categories),)):
            raise InputError(f"inputs asks for rows of {seen.shape}, and the table has rows of {shape}. Leave it out.")
        targets, actions = self._targets_for(None if outputs is None else given.action_space)
        seen = seen if seen.shape == shape else spaces.Box(-np.inf, np.inf, shape, np.float64)
        schema = Schema(columns=self.columns, targets=targets)
        return replace(
            given, observation_space=seen, action_space=actions, schema=schema, reading=Reading(far_actions=False)
        )

    def _targets_for(self, given: Space | None) -> tuple[Targets, Space]:
        width = self.targets.shape[1]
        is_numeric = isinstance(given, spaces.Box) and given.shape == (width,)
        if self._labels or (self._labels is None and not is_numeric and self._has_numbered_classes(given)):
            targets = Targets(names=self._names, classes=distinct(labels_in(self.targets, "targets"), "target"))
            if len(targets.classes) < 2:
                raise InputError(f"Every row has the one class {targets.classes[0]!r}. Give rows of at least two.")
            if given and spaces.flatdim(given) not in (1, len(targets.classes)):
                raise InputError(f"outputs is {given}, and there are {len(targets.classes)} classes. Leave it out.")
            return targets, spaces.Box(-np.inf, np.inf, (targets.outputs,))
        if given and not is_numeric:
            raise InputError(f"outputs is {given}, and the targets are rows of {(width,)}. Leave it out.")
        values, unit = self.targets.astype(float), spaces.Box(0, 1, (width,))
        if given == unit and 0 <= values.min() <= values.max() <= 1:
            return Targets(names=self._names, mean=(0.0,) * width, deviation=(1.0,) * width), unit
        limits: Any = ()
        if isinstance(given, spaces.Box) and given != unit:
            limits = np.nan_to_num(np.array([given.low, given.high], float))
            if not np.allclose(values.clip(*limits), values):
                raise InputError(
                    f"The targets run from {values.min():.4g} to {values.max():.4g}, beyond {given}. Leave out outputs."
                )
        deviation = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
        targets = Targets(
            names=self._names, mean=tuple(values.mean(axis=0)), deviation=tuple(deviation),
            limits=tuple(map(tuple, limits)), is_flat=self._is_flat and given is None,
        )  # fmt: skip
        return targets, spaces.Box(-np.inf, np.inf, (width,))

    def _has_numbered_classes(self, given: Space | None) -> bool:
        values = self.targets.astype(float)
        if values.shape[1] > 1 or (values != values.round()).any():
            return False
        return given is not None or 1 < len(np.unique(values)) <= min(MOST_NUMBERED_CLASSES, len(values) // 2)

    def check_within(self, space: Space) -> None:
        """For a network whose outputs are compared with the targets as they are."""
        if not (isinstance(space, spaces.Box) and self.targets.dtype.kind != "O"):
            return
        low, high = self.targets.min(), self.targets.max()
        if low < space.low.min() - 1e-5 or high > space.high.max() + 1e-5:
            raise InputError(
                f"The targets run from {low:.4g} to {high:.4g}, and this network's outputs lie in {space!s:.60}. Scale "
                "them, or begin a run whose outputs are a Box that holds them."
            )

    def encoded(self, schema: Schema) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and the targets, as a network with that schema has them."""
        own = self.inputs if schema.columns == self.columns else _rows(schema.columns.encode(self._table), "inputs")
        return own, schema.targets.encode(self._targets_as(schema.targets)) if schema.targets else self.targets

    def _targets_as(self, known: Targets) -> np.ndarray:
        """With several columns matched by name."""
        if self._labels is not None and self._labels != bool(known.classes):
            kind = "labels" if known.classes else "numbers"
            raise InputError(f"This network answers with {kind}, and these targets are none. Begin a new run.")
        if len(known.names) < 2 or not self._names:
            return self.targets
        if missing := [name for name in known.names if name not in self._names]:
            raise InputError(f"The targets lack the column {missing[0]!r}. They need {list(known.names)!s:.200}.")
        return self.targets[:, [self._names.index(name) for name in known.names]]

    def held_back(self) -> np.ndarray:
        """Whether each row is. They are spread evenly over the targets, and are the same for any seed."""
        count, share = len(self.targets), self._hold_back
        order = np.random.default_rng(0).permutation(count)
        first = self.targets.reshape(count, -1)[order, 0]
        order = order[np.argsort(first.astype(str) if first.dtype.kind == "O" else first, kind="stable")]
        is_held, held = np.zeros(count, np.bool_), min(int(np.ceil(share * count)), count - 1)
        is_held[order[((np.arange(held) + 0.5) * count / max(held, 1)).astype(int)]] = True
        return is_held

    def for_descent(self, schema: Schema | None) -> "Examples":
        """As plain numbers, which a network with that schema can approach by least squares."""
        if schema is None:
            return self
        inputs, targets = self.encoded(schema)
        if schema.targets and (count := len(schema.targets.classes)):
            targets = CONFIDENT * (2 * np.eye(count)[targets[:, 0], -schema.targets.outputs :] - 1)
        return Examples(inputs, targets)

    def take(self, rows: np.ndarray) -> "Examples":
        part = copy.copy(self)
        part.inputs, part.targets = self.inputs[rows], self.targets[rows]
        named = named_columns(self._table)
        if named is None:
            part._table = as_cells(self._table, "inputs")[rows]
        else:
            part._table = {name: np.asarray(column)[rows] for name, column in named.items()}
        return part

    def __call__(self, net: Callable[[np.ndarray], np.ndarray]) -> float:
        """The fitness on all the rows."""
        own: Any = net
        schema = own.agent.interface.schema if hasattr(own, "agent") else None
        if schema and schema.targets and schema.targets.classes:
            chances = np.take_along_axis(own.probabilities(self._table), schema.targets.encode(self.targets), axis=1)
            return float(np.log(chances.clip(min=1e-300)).mean())
        if self.targets.dtype.kind == "O":
            raise InputError("This network gives numbers, and the targets are labels. Give evolve the Examples itself.")
        targets = self._targets_as(schema.targets) if schema and schema.targets else self.targets
        outputs = net(self._table if schema else self.inputs)
        outputs = outputs[:, None] if outputs.ndim == 1 else outputs
        if outputs.shape != targets.shape:
            raise InputError(
                f"The network gives {outputs.shape}, and the targets are {self.targets.shape}. Match them."
            )
        if schema and schema.targets:
            return -float(np.square((outputs - targets) / schema.targets.deviation).mean()) * schema.targets.variance
        return -float(np.square(outputs - self.targets).mean())

    def gradient(self, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return 2 * (outputs - self.targets) / outputs.size


def _are_codes(cells: np.ndarray) -> bool:
    """Text that spells whole numbers, each about twice or more."""
    is_whole = cells.dtype.kind == "O" and all(
        isinstance(one, str) and one.strip().lstrip("-").isdigit() for one in cells.flat
    )
    return is_whole and len(set(cells.flat)) <= cells.size // 2


def _rows(table: np.ndarray, what: str) -> np.ndarray:
    if not (table.ndim and table.size):
        raise InputError(f"The {what} are empty. Give at least one row.")
    return (table[:, None] if table.ndim == 1 else table).copy()
