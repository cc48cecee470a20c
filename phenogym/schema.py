"""What a network that was evolved on a table knows of it, so that it answers in the user's units and labels."""

from typing import Any

import numpy as np

from phenogym.columns import Columns, Label, numbers, places
from phenogym.errors import InputError
from phenogym.settings import Settings


class Targets(Settings):
    """A network's output is a number in standard deviations from its mean, or the log-odds of a class."""

    names: tuple[str, ...] = ()
    classes: tuple[Label, ...] = ()
    """Two have one output between them, and more have one each."""
    mean: tuple[float, ...] = ()
    deviation: tuple[float, ...] = ()
    limits: tuple[tuple[float, ...], ...] = ()
    """The lowest of each answer and the highest, if the user gave any."""
    is_flat: bool = False
    """Whether an answer is a bare number, and not a row of one."""

    @property
    def outputs(self) -> int:
        return len(self.mean) or len(self.classes) - (len(self.classes) == 2)

    @property
    def variance(self) -> float:
        """An error in standard deviations is multiplied by this. So columns count alike, and one keeps its units."""
        return float(np.square(self.deviation).mean())

    def encode(self, targets: Any) -> np.ndarray:
        """(rows, outputs) for numbers, or (rows, 1) with the index of each class."""
        if self.classes:
            return places(targets, self.classes, "targets").reshape(len(targets), 1)
        values = numbers(targets, "targets").reshape(len(targets), -1)
        if values.shape[1] != self.outputs:
            raise InputError(f"The targets have {values.shape[1]} columns, and the network {self.outputs}. Match them.")
        return (values - self.mean) / self.deviation

    def decode(self, outputs: np.ndarray) -> Any:
        if self.classes:
            is_mixed = len(set(map(type, self.classes))) > 1
            return np.array(self.classes, object if is_mixed else None)[self.log_odds(outputs).argmax(axis=-1)]
        values = outputs * np.array(self.deviation) + self.mean
        values = values.clip(*self.limits) if self.limits else values
        return values[..., 0][()] if self.is_flat else values

    def log_odds(self, outputs: np.ndarray) -> np.ndarray:
        """(..., classes)"""
        return np.concatenate([np.zeros_like(outputs), outputs], axis=-1) if len(self.classes) == 2 else outputs

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        log_odds = self.log_odds(outputs).astype(float)
        odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)


class Schema(Settings):
    columns: Columns = Columns()
    targets: Targets | None = None
    """None for a fitness function, which is given the outputs as they are."""

    def decode(self, outputs: np.ndarray) -> Any:
        return self.targets.decode(outputs) if self.targets else outputs

    def input_names(self) -> list[str]:
        return self.columns.input_names()

    def output_names(self) -> list[str]:
        own = self.targets or Targets()
        return list(map(str, own.classes[-own.outputs :] or own.names))
