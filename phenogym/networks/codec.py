"""Between Gymnasium's spaces and a network's flat rows of float32."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from phenogym.compiled import Bound, bound, lean_kernel
from phenogym.errors import InputError
from phenogym.networks.tracing import Trace

_EDGE = 1e-6  # outputs are kept this far from 0 and 1 where those would mean an infinite action


@dataclass(frozen=True, eq=False)
class Leaf:
    """A part of an observation that is neither a Dict nor a Tuple."""

    path: tuple[Any, ...]
    space: Any
    size: int

    @cached_property
    def is_array(self) -> bool:
        return isinstance(self.space, spaces.Box | spaces.MultiBinary)

    @cached_property
    def is_bytes(self) -> bool:
        return isinstance(self.space, spaces.Box) and self.space.dtype == np.uint8

    def pick(self, observations: Any) -> Any:
        """This part of each of the observations."""
        return [reduce(getitem, self.path, one) for one in observations] if self.path else observations

    def encode(self, observations: Any) -> np.ndarray:
        values = self.pick(observations)
        if not self.is_array:
            values = [spaces.flatten(self.space, value) for value in values]
        rows = np.ascontiguousarray(values, np.float32).reshape(len(values), -1)
        if rows.shape[1] != self.size:
            raise InputError(f"The policy expects observations in {self.space}, but got {rows.shape[1]} values.")
        return rows / np.float32(255) if self.is_bytes else rows


class ObservationCodec:
    """Flattens as Gymnasium does, so discrete values are one-hot. Bytes are divided by 255."""

    def __init__(self, space: Space) -> None:
        self.space, leaves = space, list(_leaves(space, ()))
        self.leaves = [leaf for leaf in leaves if leaf.size] or leaves[:1]
        self.size: int = sum(leaf.size for leaf in self.leaves)
        self.is_plain = isinstance(space, spaces.Box | spaces.MultiBinary) and not self.leaves[0].is_bytes
        """Whether encoding only flattens an array, and casts it to float32."""

    def encode(self, observations: Any) -> np.ndarray:
        """(lanes, size), from an array or a list of observations."""
        if len(self.leaves) == 1:
            return self.leaves[0].encode(observations)
        return np.hstack([leaf.encode(observations) for leaf in self.leaves])


def _leaves(space: Space, path: tuple[Any, ...]) -> Iterator[Leaf]:
    if not (parts := _parts(space)):
        yield Leaf(path, space, spaces.flatdim(space))
    for key, part in zip(space.keys() if isinstance(space, spaces.Dict) else range(len(parts)), parts, strict=True):
        yield from _leaves(part, (*path, key))


class ActionCodec:
    """Turns outputs from 0 to 1 into actions that are finite and in the space."""

    def __init__(self, space: Space, far: bool = True) -> None:
        """`far` is `Reading.far_actions`."""
        self.space, self._far = space, far
        self._parts = [ActionCodec(part, far) for part in _parts(space)]
        self.size: int = sum(part.size for part in self._parts) if self._parts else spaces.flatdim(space)
        if not self.size:
            raise InputError(f"The action space {space} is empty. Give it at least one value.")
        self.only_ranks = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)
        """Whether only the order of the outputs matters, so that they may have any range."""
        self.decode: Callable[[np.ndarray], Any] = self._decoder()
        """Actions by lane, from outputs (lanes, size)."""

    def _decoder(self) -> Callable[[np.ndarray], Any]:
        space = self.space
        if self._parts:
            return self._decode_parts
        if isinstance(space, spaces.Box):
            decoder = _BoxDecoder(space, self._far)
            return decoder if space.shape else partial(_as_arrays, decoder)
        if isinstance(space, spaces.MultiBinary):
            return partial(_decode_bits, space)
        return partial(_decode_choice if isinstance(space, spaces.Discrete) else _decode_choices, space)

    @cached_property
    def choices(self) -> list[Any]:
        """The action for each output, if the largest output chooses the action. Otherwise empty."""
        space = self.space
        return (
            list((np.arange(space.n) + space.start).astype(space.dtype)) if isinstance(space, spaces.Discrete) else []
        )

    @property
    def unbounded(self) -> np.ndarray:
        """Which outputs stand for an action of a Box that lacks one of its bounds."""
        return ~self.decode.bounded.ravel() if isinstance(self.decode, _BoxDecoder) else np.zeros(self.size, np.bool_)

    def ranges(self) -> list[tuple[float, float]]:
        """For each output, the bounds of its action if that is a Box's, and else 0 and 1."""
        if self._parts:
            return [bounds for part in self._parts for bounds in part.ranges()]
        if not isinstance(self.space, spaces.Box):
            return [(0.0, 1.0)] * self.size
        return list(zip(self.space.low.ravel().tolist(), self.space.high.ravel().tolist(), strict=True))

    def bound_calls(self, outputs: np.ndarray) -> Bound | None:
        """`decode`, for real actions within bounds. Others have None."""
        if not (isinstance(self.decode, _BoxDecoder) and self.decode.ranges is not None):
            return None
        actions = np.zeros(outputs.shape, self.space.dtype)
        return Bound(
            [bound(_stretch, outputs, self.decode.ranges, actions)], actions.reshape(-1, *self.space.shape or ())
        )

    def trace(self, graph: Trace, outputs: str) -> None:
        """`decode`, in ONNX."""
        graph.decode(self.space, outputs)

    def _decode_parts(self, outputs: np.ndarray) -> list[Any]:
        blocks = np.split(outputs, np.cumsum([part.size for part in self._parts])[:-1], axis=1)
        rows = zip(*(part.decode(block) for part, block in zip(self._parts, blocks, strict=True)), strict=True)
        if isinstance(self.space, spaces.Dict):
            return [dict(zip(self.space.keys(), row, strict=True)) for row in rows]
        return list(rows)


def _parts(space: Space) -> list[Space]:
    if isinstance(space, spaces.Dict | spaces.Tuple) and len(space):
        return list(space.values() if isinstance(space, spaces.Dict) else space.spaces)
    if isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return []
    raise InputError(
        f"Evolved agents cannot use the space {space}. Wrap the environment so that its spaces are "
        "Box, Discrete, MultiDiscrete or MultiBinary, or a Dict or Tuple of those."
    )


def _as_arrays(decode: Callable[[np.ndarray], np.ndarray], outputs: np.ndarray) -> list[np.ndarray]:
    """A Box with no axes holds arrays, but indexing a batch of them would give scalars."""
    return [np.array(action) for action in decode(outputs)]


def _decode_choice(space: Any, outputs: np.ndarray) -> np.ndarray:
    return (outputs.argmax(axis=1) + space.start).astype(space.dtype)


def _decode_choices(space: Any, outputs: np.ndarray) -> np.ndarray:
    blocks = np.split(outputs, np.cumsum(space.nvec.ravel())[:-1], axis=1)
    choices = np.stack([block.argmax(axis=1) for block in blocks], axis=1)
    return (choices.reshape(-1, *space.shape) + space.start).astype(space.dtype)


def _decode_bits(space: spaces.MultiBinary, outputs: np.ndarray) -> np.ndarray:
    return (outputs > 0.5).reshape(-1, *space.shape).astype(space.dtype)


class _BoxDecoder:
    """Linear between two bounds; the odds y / (1 − y) away from a single bound; with none, the sinh of the log-odds."""

    def __init__(self, space: spaces.Box, far: bool) -> None:
        self._space, self._far = space, far
        self._whole = space.dtype is not None and space.dtype.kind != "f"
        # Many environments write "unbounded" as the largest value of their dtype.
        self._has_low, self._has_high = space.low.astype(float) > -1e15, space.high.astype(float) < 1e15
        self._low, self._high = (
            np.where(self._has_low, space.low, 0.0),
            np.where(self._has_high, space.high, 0.0),
        )
        self.bounded = self._has_low & self._has_high
        self.ranges = None
        """The lowest and highest of each action, if all are real numbers with both."""
        if self.bounded.all() and space.dtype in (np.float32, np.float64):
            self.ranges = np.array([space.low.ravel(), space.high.ravel()], float)
        self._identity = space.dtype == np.float32 and bool((space.low == 0).all() and (space.high == 1).all())

    def __call__(self, outputs: np.ndarray) -> np.ndarray:
        space, low, high = self._space, self._low, self._high
        y = outputs.reshape(-1, *space.shape)
        if self._identity:
            return y
        if self.ranges is not None and y.dtype == np.float32:
            rows = np.ascontiguousarray(y).reshape(len(y), -1)
            actions = np.empty(rows.shape, space.dtype)
            _stretch(np.arange(len(rows)), rows, self.ranges, actions)
            return actions.reshape(y.shape)
        values = low + y * (high.astype(float) - low + self._whole)
        if not self.bounded.all():
            inside = y.astype(float).clip(_EDGE, 1 - _EDGE)
            odds = inside / (1 - inside)
            choices = [values, low + odds, high - 1 / odds]
            free = (odds - 1 / odds) / 2 if self._far else np.log(odds)
            values = np.select([self.bounded, self._has_low, self._has_high], choices, free)
            values = values.clip(-6e4, 6e4) if space.dtype == np.float16 else values
        values = np.floor(values) if self._whole else values
        return np.minimum(np.maximum(values, space.low), space.high).astype(space.dtype)


@lean_kernel
def _stretch(lanes: np.ndarray, outputs: np.ndarray, ranges: np.ndarray, actions: np.ndarray) -> None:
    for lane in lanes:
        for column in range(outputs.shape[1]):
            low, high = ranges[0, column], ranges[1, column]
            value = low + outputs[lane, column] * (high - low)
            actions[lane, column] = low if value < low else high if value > high else value  # which passes NaN on
