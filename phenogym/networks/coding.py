"""The two ends of a network: observations become its inputs, and its outputs become actions."""

import copy
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from phenogym.interface import Interface
from phenogym.masks import is_in_observations
from phenogym.networks.actions import ActionCodec
from phenogym.networks.codec import Leaf, ObservationCodec
from phenogym.networks.scaling import Groups, Scaling, scaled

MOST_SINGLE_INPUTS = 1_024  # of one part of an observation; the values of a larger part are scaled alike


class Coding:
    """The half of an agent that no genome changes.

    Two fast paths fuse `encode` and `decode_actions` into a network's compiled step, without calling them. A class
    declares each path beside the method that it stands for. So a subclass that replaces a method loses its path.
    """

    plain_inputs: ClassVar[bool] = True
    """Declares that `encode` only flattens and scales."""
    plain_outputs: ClassVar[bool] = True
    """Declares that `decode_actions` does only what `actions` does."""
    scaling: Scaling | None = None
    """The statistics that its inputs are standardised by."""

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        for path, method in (("plain_inputs", "encode"), ("plain_outputs", "decode_actions")):
            author = next(base for base in cls.__mro__ if method in vars(base))
            setattr(cls, path, vars(cls).get(path, vars(author).get(path, False)))

    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self.observations = ObservationCodec(interface.observation_space)
        self.actions = ActionCodec.of(interface)
        self.sees_masks = is_in_observations(interface.observation_space, interface.action_space)

    def encode(self, observations: Any) -> np.ndarray:
        """The inputs of `networks`, from observations by lane."""
        rows = self.observations.encode(observations)
        return scaled(rows, self.scaling.table) if self.scaling else rows

    def decode_actions(self, outputs: np.ndarray) -> Any:
        """Actions by lane, from the outputs of `networks`."""
        return self.actions.decode(outputs)

    def scales_alike(self, part: Leaf) -> bool:
        """Whether all values of that part of an observation share one mean and variance."""
        is_columns = self.interface.is_table and len(part.space.shape) == 1
        return part.size > MOST_SINGLE_INPUTS and not is_columns

    def with_scaling(self, scaling: Scaling | None) -> Self:
        """A copy that standardises its inputs by those statistics."""
        if scaling is self.scaling:
            return self
        other = copy.copy(self)
        other.scaling = scaling
        if self.observations.origin is not None or (scaling and scaling.origin is not None):
            origin = (
                None if not scaling or scaling.origin is None else np.repeat(scaling.origin, scaling.groups.lengths)
            )
            other.observations = ObservationCodec(self.observations.space, origin)
        return other


def input_groups(coding: Coding) -> Groups:
    parts = coding.observations.leaves
    lengths = [[part.size] if coding.scales_alike(part) else [1] * part.size for part in parts]
    is_box = [isinstance(part.space, spaces.Box) for part in parts]
    return Groups(np.concatenate(lengths), np.repeat(is_box, list(map(len, lengths))))


def scaling_table(coding: Coding) -> np.ndarray:
    """`Scaling.table`, or one that changes nothing."""
    return coding.scaling.table if coding.scaling else np.repeat([[0], [1], [np.inf]], coding.observations.size, axis=1)


def whole_table(coding: Coding) -> np.ndarray:
    """The same in float64, with any origin in its means."""
    table, origin = scaling_table(coding).astype(float), coding.observations.origin
    table[0] += 0 if origin is None else origin
    return table
