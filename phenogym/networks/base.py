"""Decoded genomes, and the faster ways to run them that some declare."""

from abc import ABC, abstractmethod
from typing import Protocol, runtime_checkable

import numpy as np

from phenogym.compiled import Bound


class Networks(Protocol):
    """Decoded genomes, which map float32 inputs to float32 outputs from 0 to 1, a row to a lane."""

    def reset(self, members: np.ndarray) -> None:
        """Clear all memory, and give lane ``i`` to network ``members[i]``."""

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray: ...


@runtime_checkable
class PlasticNetworks(Networks, Protocol):
    def weights_of(self, lane: int) -> np.ndarray:
        """A copy of a lane's weights, as they are now."""


class BindableNetworks(ABC):
    """`Networks` whose step is a few kernels, which can be bound to their arrays once and called at little cost."""

    @abstractmethod
    def bound_calls(self, inputs: np.ndarray) -> Bound | None:
        """`activate`, as kernels that read that array. None if some part of them has no such form."""


class SweepingNetworks(ABC):
    """`Networks` that take whole sequences in one compiled call."""

    @abstractmethod
    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        """One network's outputs (steps, sequences, outputs) for (steps, sequences, inputs), from a clear memory."""


class JointlySweepingNetworks(SweepingNetworks):
    @abstractmethod
    def sweep_all(self, inputs: np.ndarray) -> np.ndarray:
        """`sweep` for every network: (networks, steps, sequences, outputs)."""


def bound_calls(networks: object, inputs: np.ndarray) -> Bound | None:
    return networks.bound_calls(inputs) if isinstance(networks, BindableNetworks) else None


def sweep(networks: Networks, member: int, inputs: np.ndarray) -> np.ndarray:
    """`SweepingNetworks.sweep`, for any networks."""
    if isinstance(networks, SweepingNetworks):
        return networks.sweep(member, inputs)
    lanes = np.arange(inputs.shape[1])
    networks.reset(np.full(len(lanes), member))
    return np.stack([networks.activate(lanes, rows).copy() for rows in inputs])
