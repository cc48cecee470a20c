"""Networks that note what a fitness function does with them, while it is tried before a run."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phenogym.columns import numbers
from phenogym.errors import InputError
from phenogym.networks.scaling import Groups, Scaling
from phenogym.policies.evolved import EvolvedPolicy

MOST_VALUES = 5_000_000
USUAL_RANGE, USUAL_MEAN = (0.5, 12.0), 2.0


@dataclass
class Usage:
    rows: list[np.ndarray] = field(default_factory=list)
    """The flattened inputs of each call."""
    names: set[tuple[str, ...]] = field(default_factory=set)
    """Those of each DataFrame's columns."""
    clash: str = ""
    """The shapes, if outputs met an array that NumPy paired with each of their rows."""
    values: int = 0
    answered: int = 0
    """Rows, in the last call of the function."""
    script: Iterator[float] | None = None
    """Outputs to give in turn, in place of the network's own."""

    def noting(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def noted(net: Any, **seed: int) -> Any:
            if isinstance(net, EvolvedPolicy):
                net = _Noting.of(net.blueprint, net.genome)
                net.usage, self.answered = self, 0
            return function(net, **seed)

        return noted

    def may_pair_all_rows(self, function: Callable[..., Any]) -> bool:
        """Whether the function names a flat array with a value for each row, other than a column of its inputs."""
        if not (inspect.isfunction(function) and self.rows and self.answered > 2):
            return False
        found, seen = inspect.getclosurevars(function), np.concatenate(self.rows)[: self.answered].T
        arrays = (one for one in (*found.nonlocals.values(), *found.globals.values()) if isinstance(one, np.ndarray))
        flat = (one for one in arrays if one.shape == (self.answered,) and one.dtype.kind in "biuf")
        return any(np.ptp(one.astype(float)) and not any(np.array_equal(one, own) for own in seen) for one in flat)

    def check(self) -> None:
        if len({frozenset(names) for names in self.names}) < len(self.names):
            raise InputError("The fitness function gives its network the same columns in two orders. Use one.")
        if self.clash:
            raise InputError(
                f"The fitness function combines the network's outputs with another array, as {self.clash}. NumPy then "
                "pairs every row with every other. Give both one shape, as with net(X).ravel() and y.ravel()."
            )

    def scaling(self, groups: Groups) -> Scaling:
        """Inputs that are near 1 already, such as bits or coordinates, are left exactly as they are."""
        if not self.rows:
            return Scaling.plain(groups)
        rows, starts = np.concatenate(self.rows), np.cumsum(groups.lengths) - groups.lengths
        own = Scaling.of(rows, groups).fixed()
        with np.errstate(invalid="ignore"):
            ranges = np.maximum.reduceat(rows.max(axis=0), starts) - np.minimum.reduceat(rows.min(axis=0), starts)
        is_usual = ((ranges >= USUAL_RANGE[0]) & (ranges <= USUAL_RANGE[1])) | (ranges == 0)
        is_usual &= np.abs(own.mean) <= USUAL_MEAN
        if is_usual.all():
            return Scaling.plain(groups)
        mean, variance = np.where(is_usual, 0, own.mean), np.where(is_usual, 1, own.variance)
        return Scaling(groups, own.count, mean, variance, own.clip, own.origin)


class _Noting(EvolvedPolicy):
    usage: Usage | None = None

    def __call__(self, inputs: Any) -> Any:
        outputs, shape = super().__call__(inputs), self.agent.interface.observation_space.shape
        if self.usage is None or self.agent.interface.schema:
            return outputs
        self._note_names(inputs)
        self._note(inputs if shape is None else numbers(inputs, "table", finite=False).reshape(-1, *shape))
        return _Outputs.of(self._scripted(outputs), self.usage)

    def act(self, observation: Any, action_mask: Any = None) -> Any:
        action = super().act(observation, action_mask)
        self._note_names(observation)
        self._note([observation])
        return self._scripted(action)

    def _scripted(self, outputs: Any) -> Any:
        if self.usage and self.agent.interface.action_space.shape == (1,) and np.shape(outputs)[-1:] == (1,):
            self.usage.answered += outputs.size
            if self.usage.script:
                outputs[...] = np.reshape([next(self.usage.script) for _ in outputs.flat], outputs.shape)
        return outputs

    def _note_names(self, inputs: Any) -> None:
        size = self.agent.observations.size
        is_row = (
            hasattr(inputs, "to_dict") and np.shape(inputs) == (size,) and size > 1 and inputs.index.dtype.kind == "O"
        )
        if self.usage and (is_row or hasattr(inputs, "columns")):
            self.usage.names.add(tuple(map(str, inputs.index if is_row else inputs.columns)))

    def _note(self, observations: Any) -> None:
        if self.usage and self.usage.values < MOST_VALUES and not self.agent.interface.schema:
            self.usage.rows.append(self.agent.observations.exactly(observations))
            self.usage.values += self.usage.rows[-1].size


class _Outputs(np.ndarray):
    """Whatever is computed from them, element by element, is one too."""

    usage: Usage | None

    @classmethod
    def of(cls, values: Any, usage: Usage | None) -> Any:
        if type(values) is not np.ndarray:
            return values
        own = values.view(cls)
        own.usage = usage
        return own

    def __array_finalize__(self, source: Any) -> None:
        self.usage = getattr(source, "usage", None)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *operands: Any, **options: Any) -> Any:
        if method == "__call__" and len(operands) == 2 and not ufunc.signature:
            (flat, column), derived = (
                sorted(map(np.shape, operands), key=len),
                {type(one) is _Outputs for one in operands},
            )
            if self.usage and len(derived) == 2 and len(flat) == 1 and flat[0] > 1 and column == (*flat, 1):
                self.usage.clash = f"{column} with {flat}"
        if "out" in options:
            options["out"] = _plain(options["out"])
        return self.of(getattr(ufunc, method)(*_plain(operands), **options), self.usage)


def _plain(arrays: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(one.view(np.ndarray) if type(one) is _Outputs else one for one in arrays)
