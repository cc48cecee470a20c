"""From observations in Gymnasium's spaces to a network's flat rows of float32."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from phenogym.errors import InputError


@dataclass(frozen=True, eq=False)
class Leaf:
    """A part of an observation that is neither a Dict nor a Tuple."""

    path: tuple[Any, ...]
    space: Any
    size: int
    origin: np.ndarray | None = None
    """Taken from its values before they are cast to float32, which could not tell them apart."""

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
        rows = np.ascontiguousarray(values, np.float32 if self.origin is None else float).reshape(len(values), -1)
        if rows.shape[1] != self.size:
            raise InputError(f"The policy expects observations in {self.space}, but got {rows.shape[1]} values.")
        if self.origin is not None:
            return (rows - self.origin).astype(np.float32)
        return rows / np.float32(255) if self.is_bytes else rows


class ObservationCodec:
    """Flattens as Gymnasium does, so discrete values are one-hot. Bytes are divided by 255."""

    def __init__(self, space: Space, origin: np.ndarray | None = None) -> None:
        self.space, self.origin, leaves = space, origin, list(_leaves(space, ()))
        self.leaves = [leaf for leaf in leaves if leaf.size] or leaves[:1]
        self.size: int = sum(leaf.size for leaf in self.leaves)
        if origin is not None:
            parts = zip(self.leaves, np.split(origin, np.cumsum([leaf.size for leaf in self.leaves])), strict=False)
            self.leaves = [replace(leaf, origin=own) if own.any() else leaf for leaf, own in parts]
        is_array = isinstance(space, spaces.Box | spaces.MultiBinary)
        self.is_plain = is_array and not self.leaves[0].is_bytes and origin is None
        """Whether encoding only flattens an array, and casts it to float32."""

    def encode(self, observations: Any) -> np.ndarray:
        """(lanes, size), from an array or a list of observations."""
        if len(self.leaves) == 1:
            return self.leaves[0].encode(observations)
        return np.hstack([leaf.encode(observations) for leaf in self.leaves])

    def exactly(self, observations: Any) -> np.ndarray:
        """The same in float64 and from no origin, for measuring."""
        parts = [
            np.array(leaf.pick(observations), float).reshape(len(observations), -1)
            if leaf.is_array and not leaf.is_bytes
            else leaf.encode(observations).astype(float)
            for leaf in self.leaves
        ]
        return parts[0] if len(parts) == 1 else np.hstack(parts)


def _leaves(space: Space, path: tuple[Any, ...]) -> Iterator[Leaf]:
    if not (parts := parts_of(space)):
        yield Leaf(path, space, spaces.flatdim(space))
    for key, part in zip(space.keys() if isinstance(space, spaces.Dict) else range(len(parts)), parts, strict=True):
        yield from _leaves(part, (*path, key))


def parts_of(space: Space) -> list[Space]:
    if isinstance(space, spaces.Dict | spaces.Tuple) and len(space):
        return list(space.values() if isinstance(space, spaces.Dict) else space.spaces)
    if isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return []
    raise InputError(
        f"Evolved agents cannot use the space {space}. Wrap the environment so that its spaces are "
        "Box, Discrete, MultiDiscrete or MultiBinary, or a Dict or Tuple of those."
    )
