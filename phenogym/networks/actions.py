"""From a network's outputs to actions in Gymnasium's spaces."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from phenogym.compiled import Bound, bound, lean_kernel
from phenogym.errors import InputError
from phenogym.interface import ENDLESS, Interface, Span, linear_ranges
from phenogym.networks.codec import parts_of
from phenogym.networks.tracing import Trace

EDGE = 1e-6  # outputs are kept this far from 0 and 1 where those would mean an infinite action
UNIT = Span()


class ActionCodec:
    """Turns outputs into actions that are finite and in the space."""

    def __init__(self, space: Space, far: bool = True, span: Span = UNIT) -> None:
        """`far` is `Reading.far_actions`."""
        self.space, self.far, self.span = space, far, span
        self._parts = [ActionCodec(part, far, span) for part in parts_of(space)]
        self.size: int = sum(part.size for part in self._parts) if self._parts else spaces.flatdim(space)
        if not self.size:
            raise InputError(f"The action space {space} is empty. Give it at least one value.")
        self.only_ranks = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)
        """Whether only the order of the outputs matters, so that they may have any range."""
        self.decode: Callable[[np.ndarray], Any] = self._decoder()
        """Actions by lane, from outputs (lanes, size)."""

    @staticmethod
    def of(interface: Interface, span: Span = UNIT) -> "ActionCodec":
        space = interface.action_space
        if interface.reading.bare_outputs and span != UNIT:
            low, high = (-np.inf, np.inf) if span.is_open else (span.low, 1)
            space = spaces.Box(low, high, space.shape)
        return ActionCodec(space, interface.reading.far_actions, span)

    def _decoder(self) -> Callable[[np.ndarray], Any]:
        space = self.space
        if self._parts:
            return self._decode_parts
        if isinstance(space, spaces.Box):
            decoder = _BoxDecoder(space, self.far, self.span)
            return decoder if space.shape else partial(_as_arrays, decoder)
        if isinstance(space, spaces.MultiBinary):
            return partial(_decode_bits, space, (self.span.low + 1) / 2)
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

    def trace(self, graph: Trace, outputs: str) -> str:
        """`decode`, for another program."""
        space, decoder = self.space, self.decode
        if isinstance(space, spaces.Discrete):
            return graph.choice(outputs, range(space.start, space.start + space.n))
        if isinstance(decoder, _BoxDecoder) and decoder.ranges is not None:
            offset, gain, low, high = decoder.ranges
            actions = graph.rescaled(outputs, gain, offset)
            is_cut = self.span.is_open and isinstance(space, spaces.Box) and np.isfinite([space.low, space.high]).any()
            return graph.shaped(graph.clipped(actions, low, high) if is_cut else actions, space.shape or ())
        if isinstance(space, spaces.Box) and not (self.far or np.isfinite([space.low, space.high]).any()):
            inside = graph.apply("Clip", outputs, EDGE, 1 - EDGE)
            return graph.shaped(
                graph.apply("Log", graph.apply("Div", inside, graph.apply("Sub", 1.0, inside))), space.shape
            )
        raise InputError(f"Only Discrete and bounded real actions can be exported, not {space!s:.60}.")

    def legal(self, outputs: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Outputs that choose the most wanted of the actions that `masks` (lanes, choices) allow."""
        return np.where(masks, np.fmax(outputs, np.finfo(np.float32).min), -np.inf)

    def _decode_parts(self, outputs: np.ndarray) -> list[Any]:
        blocks = np.split(outputs, np.cumsum([part.size for part in self._parts])[:-1], axis=1)
        rows = zip(*(part.decode(block) for part, block in zip(self._parts, blocks, strict=True)), strict=True)
        if isinstance(self.space, spaces.Dict):
            return [dict(zip(self.space.keys(), row, strict=True)) for row in rows]
        return list(rows)


def _as_arrays(decode: Callable[[np.ndarray], np.ndarray], outputs: np.ndarray) -> list[np.ndarray]:
    """A Box with no axes holds arrays, but indexing a batch of them would give scalars."""
    return [np.array(action) for action in decode(outputs)]


def _decode_choice(space: Any, outputs: np.ndarray) -> np.ndarray:
    return (outputs.argmax(axis=1) + space.start).astype(space.dtype)


def _decode_choices(space: Any, outputs: np.ndarray) -> np.ndarray:
    blocks = np.split(outputs, np.cumsum(space.nvec.ravel())[:-1], axis=1)
    choices = np.stack([block.argmax(axis=1) for block in blocks], axis=1)
    return (choices.reshape(-1, *space.shape) + space.start).astype(space.dtype)


def _decode_bits(space: spaces.MultiBinary, middle: float, outputs: np.ndarray) -> np.ndarray:
    return (outputs > middle).reshape(-1, *space.shape).astype(space.dtype)


class _BoxDecoder:
    """Linear between two bounds; the odds y / (1 − y) away from a single bound; with none, the sinh of the log-odds."""

    def __init__(self, space: spaces.Box, far: bool, span: Span) -> None:
        self._space, self._far, self._span = space, far, span
        self._whole = space.dtype is not None and space.dtype.kind != "f"
        self._has_low, self._has_high = space.low.astype(float) > -ENDLESS, space.high.astype(float) < ENDLESS
        self._low, self._high = (
            np.where(self._has_low, space.low, 0.0),
            np.where(self._has_high, space.high, 0.0),
        )
        self.bounded = self._has_low & self._has_high
        self.ranges = None
        """Rows of offset, gain, lowest and highest, if each action is a real number that is linear in its output."""
        if (self.bounded.all() or span.is_open) and space.dtype in (np.float32, np.float64):
            self.ranges = linear_ranges(space, span)
        is_unit = span == UNIT and bool((space.low == 0).all() and (space.high == 1).all())
        self._identity = space.dtype == np.float32 and is_unit

    def __call__(self, outputs: np.ndarray) -> np.ndarray:
        space, low, high = self._space, self._low, self._high
        y = outputs.reshape(-1, *space.shape)
        if self._identity:
            return y
        if self.ranges is not None and (y.dtype == np.float32 or self._span != UNIT):
            rows = np.ascontiguousarray(y, np.float32).reshape(len(y), -1)
            actions = np.empty(rows.shape, space.dtype)
            _stretch(np.arange(len(rows)), rows, self.ranges, actions)
            return actions.reshape(y.shape)
        if self._span != UNIT:
            y = ((np.nan_to_num(y) - self._span.low) / (1 - self._span.low)).clip(0, 1)
        values = low + y * (high.astype(float) - low + self._whole)
        if not self.bounded.all():
            inside = y.astype(float).clip(EDGE, 1 - EDGE)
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
            low, high = ranges[2, column], ranges[3, column]
            value = ranges[0, column] + outputs[lane, column] * ranges[1, column]
            actions[lane, column] = low if value < low else high if value > high else value  # which passes NaN on
