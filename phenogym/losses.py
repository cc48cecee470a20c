"""Fitness functions that have a gradient, so that an agent may learn from them as well as evolve."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phenogym.errors import InputError


class Loss(ABC):
    """A fitness function of a network's outputs for one table, with its gradient. `dppn` descends that."""

    inputs: np.ndarray
    """(rows, inputs)."""

    @abstractmethod
    def __call__(self, net: Callable[[np.ndarray], np.ndarray]) -> float:
        """The fitness: higher is better, so it is usually the loss negated."""

    @abstractmethod
    def gradient(self, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Of the loss, for each of `outputs` (rows, outputs). Draw any minibatch from `rng`."""


class Examples(Loss):
    """A table of examples, as a fitness function for `evolve`: the mean squared error, negated.

    Args:
        inputs: (rows, inputs), or (rows,) for one input.
        targets: (rows, outputs), or (rows,) for one output. They must lie within the range of the network's outputs.

    Raises:
        InputError: The tables are empty, differ in their rows, or hold something other than finite numbers.
    """

    def __init__(self, inputs: ArrayLike, targets: ArrayLike) -> None:
        self.inputs, self.targets, self.__name__ = _table(inputs, "inputs"), _table(targets, "targets"), "examples"
        if len(self.inputs) != len(self.targets):
            raise InputError(
                f"There are {len(self.inputs):,} rows of inputs and {len(self.targets):,} of targets. Give one target "
                "row for each row of inputs."
            )

    def __call__(self, net: Callable[[np.ndarray], np.ndarray]) -> float:
        outputs = net(self.inputs)
        if outputs.shape != self.targets.shape:
            raise InputError(
                f"The network gives {outputs.shape}, and the targets are {self.targets.shape}. Match them."
            )
        return -float(np.square(outputs - self.targets).mean())

    def gradient(self, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return 2 * (outputs - self.targets) / outputs.size


def _table(values: Any, name: str) -> np.ndarray:
    try:
        table = np.array(values, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} must be rows of numbers, all equally long: {error!s:.200}") from None
    if not (table.ndim and table.size):
        raise InputError(f"The {name} are empty. Give at least one row.")
    if len(bad := np.argwhere(~np.isfinite(table))):
        raise InputError(f"Row {bad[0, 0]} of the {name} has a missing or infinite value. Fill it in, or drop the row.")
    return table[:, None] if table.ndim == 1 else table
