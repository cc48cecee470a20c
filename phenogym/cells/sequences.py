"""A user's sequences, checked, scaled and split for training, validation and the test."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phenogym.cells.splitting import split
from phenogym.columns import as_cells, numbers
from phenogym.errors import InputError

LEAST_SEQUENCES, MOST_SYMBOLS, MOST_STEPS = 20, 1_000, 2_000


@dataclass(frozen=True)
class Reader:
    """How inputs become a cell's: symbols one-hot, and numbers standardised."""

    symbols: int
    """How many there are; 0 for numbers."""
    shift: np.ndarray
    scale: np.ndarray

    def __call__(self, inputs: ArrayLike) -> np.ndarray:
        """(sequences, steps, inputs)"""
        values = numbers(inputs, "inputs")
        if self.symbols:
            if (
                values.ndim != 2
                or values.dtype.kind not in "iu"
                or not 0 <= values.min() <= values.max() < self.symbols
            ):
                raise InputError(f"Give symbols as (sequences, steps) whole numbers from 0 to {self.symbols - 1}.")
            return np.eye(self.symbols, dtype=np.float32)[values]
        if values.ndim < 2 or np.atleast_3d(values).shape[2:] != self.shift.shape:
            raise InputError(f"The inputs are {values.shape}. Give (sequences, steps, {len(self.shift)}).")
        return ((np.atleast_3d(values) - self.shift) / self.scale).astype(np.float32)


class Part(NamedTuple):
    inputs: np.ndarray
    targets: np.ndarray  # (sequences, steps, outputs), standardised; or (sequences, steps) classes
    scored: np.ndarray  # (sequences, steps)

    def take(self, indices: Any) -> "Part":
        return Part(*(array[indices] for array in self))


class Sequences:
    """Sequences of equal length, with what should be said of them. 15% validate and 15% test, up to 1,000 each.

    Those are drawn at random. Of windows that slide along a series, they are the latest, and share no step with others.

    Args:
        inputs: Numbers, as (sequences, steps, inputs) or as floats (sequences, steps). Or symbols, as integers
            (sequences, steps) from 0 up.
        targets: Integers are classes from 0 up, and floats are numbers. (sequences,) or (sequences, 1, outputs) is
            wanted at the last step, and (sequences, steps) or (sequences, steps, outputs) at every step. A step with
            -1 as its class, or NaN as its number, is not scored.

    Raises:
        InputError: The shapes do not agree, an input is missing, or a limit is passed.
    """

    def __init__(self, inputs: ArrayLike, targets: ArrayLike) -> None:
        inputs = numbers(inputs, "inputs")
        if inputs.ndim not in (2, 3) or len(inputs) < LEAST_SEQUENCES or not inputs.size:
            raise InputError(
                f"The inputs are {inputs.shape}. Give (sequences, steps, inputs), with {LEAST_SEQUENCES} or more."
            )
        if inputs.shape[1] > MOST_STEPS:
            raise InputError(
                f"A sequence has {inputs.shape[1]:,} steps; the limit is {MOST_STEPS:,}. Cut them shorter."
            )
        wanted = _by_step(as_cells(targets, "targets"), inputs.shape[:2])
        self.classes = _count(wanted, "classes", -1) if wanted.ndim == 2 else 0
        """How many there are; 0 for numbers."""
        scored = wanted >= 0 if self.classes else ~np.isnan(wanted).any(axis=2)
        if self.classes and len(np.unique(wanted[scored])) < 2:
            raise InputError("Only one class is scored, since -1 marks a step with no target. Number them from 0 up.")
        if not scored.any(axis=1).all():
            raise InputError(f"Sequence {scored.any(axis=1).argmin()} has no target. Give it one, or drop it.")

        test, validation, train = split(np.atleast_3d(inputs))
        if inputs.ndim == 2 and inputs.dtype.kind in "iu":
            symbols = _count(inputs, "symbols", 0)
            self.reader = Reader(symbols, np.zeros(symbols), np.ones(symbols))
        else:
            self.reader = Reader(0, *_moments(np.concatenate(np.atleast_3d(inputs)[train])))
        self.shift, self.scale = np.zeros(self.classes), np.ones(self.classes)
        """Of the targets."""
        if not self.classes:
            self.shift, self.scale = _moments(wanted[train][scored[train]])
            wanted = np.nan_to_num((wanted - self.shift) / self.scale).astype(np.float32)
        self.train, self.validation, self.test = map(Part(inputs, wanted, scored).take, (train, validation, test))


def _by_step(targets: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Classes as (sequences, steps), or numbers as (sequences, steps, outputs)."""
    is_class = targets.dtype.kind in "biu"
    if not (is_class or targets.dtype.kind == "f") or (not is_class and np.isinf(targets).any()):
        raise InputError("The targets must be finite floats, or integers for classes. Give each label a number.")
    targets = targets.astype(np.int64 if is_class else float)
    if targets.shape[:2] in (shape[:1], (shape[0], 1)):
        last = targets.reshape(shape[0], 1, *targets.shape[2:])
        targets = np.full((*shape, *last.shape[2:]), -1 if is_class else np.nan)
        targets[:, -1:] = last
    if targets.shape[:2] != shape or targets.ndim > (2 if is_class else 3):
        raise InputError(
            f"The targets are {targets.dtype} {targets.shape}, for {shape[0]:,} sequences of {shape[1]:,} steps. Give "
            "(sequences,) or (sequences, steps); or floats as (sequences, 1 or steps, outputs)."
        )
    return targets if is_class else np.atleast_3d(targets)


def _count(values: np.ndarray, what: str, lowest: int) -> int:
    if values.min() < lowest or not 0 < values.max() < MOST_SYMBOLS:
        raise InputError(
            f"Integers are {what}, and these run from {values.min():,} to {values.max():,}. Number from 2 to "
            f"{MOST_SYMBOLS:,} of them from 0 up. If they are amounts, give them as floats."
        )
    return int(values.max()) + 1


def _moments(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return rows.mean(axis=0, dtype=float), np.where(
        np.ptp(rows.astype(float), axis=0), rows.std(axis=0, dtype=float), 1
    )
