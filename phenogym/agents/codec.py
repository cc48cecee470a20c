"""Between Gymnasium's spaces and a network's flat rows of float32."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from phenogym.errors import InputError

_EDGE = 1e-6  # outputs are kept this far from 0 and 1 where those would mean an infinite action


class ObservationCodec:
    """Flattens as Gymnasium does, so discrete values are one-hot. A uint8 Box (an image) is scaled to [0, 1]."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._parts = [ObservationCodec(part) for part in _parts(space)]
        self.size: int = sum(part.size for part in self._parts) if self._parts else spaces.flatdim(space)
        self._is_array = isinstance(space, spaces.Box | spaces.MultiBinary)
        self._is_bytes = isinstance(space, spaces.Box) and space.dtype == np.uint8

    def encode(self, observations: Any) -> np.ndarray:
        """(lanes, size), from an array or a list of observations."""
        if self._parts:
            keys = self.space.keys() if isinstance(self.space, spaces.Dict) else range(len(self._parts))
            columns = ([observation[key] for observation in observations] for key in keys)
            return np.hstack([part.encode(column) for part, column in zip(self._parts, columns, strict=True)])
        if not self._is_array:
            observations = [spaces.flatten(self.space, observation) for observation in observations]
        rows = np.ascontiguousarray(observations, np.float32).reshape(len(observations), -1)
        if rows.shape[1] != self.size:
            raise InputError(f"The policy expects observations in {self.space}, but got {rows.shape[1]} values.")
        return rows / np.float32(255) if self._is_bytes else rows


class ActionCodec:
    """Turns outputs from 0 to 1 into actions that are finite and in the space."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._parts = [ActionCodec(part) for part in _parts(space)]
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
            return _BoxDecoder(space) if space.shape else partial(_as_arrays, _BoxDecoder(space))
        if isinstance(space, spaces.MultiBinary):
            return partial(_decode_bits, space)
        return partial(_decode_choice if isinstance(space, spaces.Discrete) else _decode_choices, space)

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
    """Linear between two bounds; the odds y / (1 − y) away from a single bound; the log-odds with none."""

    def __init__(self, space: spaces.Box) -> None:
        self._space = space
        self._whole = space.dtype is not None and space.dtype.kind != "f"
        # Many environments write "unbounded" as the largest value of their dtype.
        self._has_low, self._has_high = space.low.astype(float) > -1e15, space.high.astype(float) < 1e15
        self._low, self._high = (
            np.where(self._has_low, space.low, 0.0),
            np.where(self._has_high, space.high, 0.0),
        )
        self._bounded = bool((self._has_low & self._has_high).all())
        self._identity = space.dtype == np.float32 and bool((space.low == 0).all() and (space.high == 1).all())

    def __call__(self, outputs: np.ndarray) -> np.ndarray:
        space, low, high = self._space, self._low, self._high
        y = outputs.reshape(-1, *space.shape)
        if self._identity:
            return y
        values = low + y * (high.astype(float) - low + self._whole)
        if not self._bounded:
            inside = y.astype(float).clip(_EDGE, 1 - _EDGE)
            odds = inside / (1 - inside)
            choices = [values, low + odds, high - 1 / odds]
            values = np.select([self._has_low & self._has_high, self._has_low, self._has_high], choices, np.log(odds))
            values = values.clip(-6e4, 6e4) if space.dtype == np.float16 else values
        values = np.floor(values) if self._whole else values
        return np.minimum(np.maximum(values, space.low), space.high).astype(space.dtype)
