"""Calling a network on a whole table of rows, or on whole sequences."""

import math
import threading
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from phenogym.columns import numbers
from phenogym.errors import InputError
from phenogym.genomes.base import Genomes
from phenogym.networks.base import JointlySweepingNetworks, Networks, sweep
from phenogym.networks.coding import Coding

MOST_TABLES = 8
SMALL_BYTES = 4_096
MOST_SHARED_BYTES = 2**25  # of one table, and of all members' outputs for it


class Decoder(Protocol):
    """What makes networks of genomes."""

    @property
    def remembers(self) -> bool: ...

    @property
    def batch_limit(self) -> int: ...

    def networks(self, genomes: Any) -> Networks: ...


@dataclass(slots=True)
class _Seen:
    shape: tuple[int, ...]
    dtype: np.dtype
    data: bytes
    member: int
    """The first that was given it."""
    answers: dict[int, np.ndarray]
    """Of every member of the batch, once a second has been given it."""

    def holds(self, table: np.ndarray) -> bool:
        if table.shape != self.shape or table.dtype != self.dtype:
            return False
        if len(self.data) > SMALL_BYTES and table.flags.c_contiguous:
            return self.data.startswith(table.data)  # which copies nothing
        return self.data == table.tobytes()


class Tables:
    """Some genomes, which are decoded a batch at a time as they are called.

    A fitness function usually gives every member the same table. So where the networks can sweep jointly, a
    table that comes a second time, byte for byte, is answered for the whole batch at once.
    """

    def __init__(self, coding: Coding, decoder: Decoder, genomes: Genomes) -> None:
        self.genomes, self._coding, self._decoder, self._remembers = genomes, coding, decoder, decoder.remembers
        self._shape, self._decoded = coding.interface.observation_space.shape, range(0)
        # NumPy is slow to mix two precisions, and a user's targets are nearly always doubles.
        self._dtype = float if coding.interface.is_table and coding.interface.action_space.dtype == np.float32 else None
        self._seen: list[_Seen] = []
        self._lock = threading.Lock()  # the networks have buffers, which all their members share

    def call(self, member: int, table: Any) -> Any:
        """See `EvolvedPolicy.__call__`."""
        if type(table) is np.ndarray:
            for seen in self._seen:
                if member in seen.answers and seen.holds(table):
                    return seen.answers[member].copy()
        with self._lock:
            if member not in self._decoded:
                self._decode(member)
            table = table if self._shape is None else _numbers(table)
            if self._shares and (shared := self._shared(member, table)) is not None:
                return shared.copy()
            inputs, axes = self._inputs(table)
            return self._actions(sweep(self._networks, member - self._decoded.start, inputs)[None], axes)[0]

    def call_all(self, table: np.ndarray) -> np.ndarray:
        """(members, rows, outputs), for genomes that make one batch and a table that has been checked."""
        networks, (inputs, axes) = self._decoder.networks(self.genomes), self._laid_out(table, table.shape[:1])
        if isinstance(networks, JointlySweepingNetworks):
            return self._actions(networks.sweep_all(inputs), axes)
        return self._actions(np.stack([sweep(networks, member, inputs) for member in range(len(self.genomes))]), axes)

    def _decode(self, member: int) -> None:
        limit, count, coding = self._decoder.batch_limit, len(self.genomes), self._coding
        batch = range(member - member % limit, min(member - member % limit + limit, count))
        self._networks: Any = self._decoder.networks(self.genomes if len(batch) == count else self.genomes.take(batch))
        self._decoded, self._seen = batch, []
        arrays_only = self._shape is not None and coding.interface.action_space.shape is not None
        self._shares = len(batch) > 1 and arrays_only and isinstance(self._networks, JointlySweepingNetworks)

    def _shared(self, member: int, table: np.ndarray) -> np.ndarray | None:
        for seen in self._seen:
            if seen.holds(table):
                if not seen.answers and member != seen.member:
                    inputs, axes = self._inputs(table)
                    answers = self._actions(self._networks.sweep_all(inputs), axes)
                    seen.answers = dict(zip(self._decoded, answers, strict=True))
                return seen.answers.get(member)
        rows = table.size // math.prod(self._shape or ())
        size = max(table.nbytes, 8 * len(self._decoded) * rows * self._coding.actions.size)
        if len(self._seen) < MOST_TABLES and size <= MOST_SHARED_BYTES:
            self._seen.append(_Seen(table.shape, table.dtype, table.tobytes(), member, {}))
        return None

    def _inputs(self, table: Any) -> tuple[np.ndarray, tuple[int, ...]]:
        """As (steps, sequences, inputs), with the axes that the observations were laid out along."""
        rows, axes = (list(table), (len(table),)) if self._shape is None else _rows(table, self._shape)
        if not len(rows):
            raise InputError("The table is empty. Give at least one row.")
        return self._laid_out(rows, axes)

    def _laid_out(self, rows: Any, axes: tuple[int, ...]) -> tuple[np.ndarray, tuple[int, ...]]:
        inputs = self._coding.encode(rows)
        if self._shape is None and not inputs.dtype.names:  # of a Dict or a Tuple, which only now are numbers
            _numbers(inputs)
        if not self._remembers:
            return inputs[None], axes
        if len(axes) < 2:
            return inputs[:, None], axes
        return np.ascontiguousarray(inputs.reshape(*axes, *inputs.shape[1:]).swapaxes(0, 1)), axes

    def _actions(self, outputs: np.ndarray, axes: tuple[int, ...]) -> Any:
        """By member, from `outputs` (members, steps, sequences, outputs)."""
        actions = self._coding.decode_actions(outputs.swapaxes(1, 2).reshape(-1, *outputs.shape[3:]))
        if self._coding.interface.action_space.shape is None:  # a Dict or a Tuple
            return [actions if axes else actions[0]]
        actions = np.asarray(actions, self._dtype)
        return actions.reshape(len(outputs), *axes, *actions.shape[1:])


def _numbers(table: Any) -> np.ndarray:
    return numbers(table, "table", finite=False)


def _rows(array: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, tuple[int, ...]]:
    """The observations one after another, and the axes that they were laid out along."""
    if shape == (1,) and array.ndim == 1 and len(array) != 1:
        return array[:, None], array.shape
    leading = array.ndim - len(shape)
    if not 0 <= leading <= 2 or array.shape[leading:] != shape:
        sides = "".join(f", {side}" for side in shape)
        raise InputError(
            f"This network takes an array of (rows{sides}), or of (sequences, steps{sides}), not {array.shape}."
        )
    return array.reshape(-1, *shape), array.shape[:leading]
