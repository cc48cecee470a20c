"""Networks as a batch of policies, from observations to actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from phenogym.compiled import Call, bound
from phenogym.masks import KEY, as_rows
from phenogym.networks.base import BindableNetworks, Networks
from phenogym.networks.coding import Coding, scaling_table
from phenogym.networks.scaling import NO_MOMENTS, standardise


class Pipeline(NamedTuple):
    """All of a step's kernels, bound to their arrays, with a row in each for every lane."""

    rows: np.ndarray
    """Where the flattened observations go."""
    calls: list[Call]
    outputs: np.ndarray
    actions: np.ndarray | None
    """None if `decode_actions` must still make them of the outputs."""


class NetworkPolicies:
    """A `PolicyBatch`. Where its networks allow, a step is a `Pipeline`, which spends little time in Python."""

    def __init__(self, coding: Coding, networks: Networks) -> None:
        self.coding, self.networks = coding, networks
        self.meter: Meter | None = None
        """If it is set before `reset`, the observations are added to it."""

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        self.networks.reset(members)
        self._lanes = len(members)
        vars(self).pop("pipeline", None)

    @cached_property
    def pipeline(self) -> Pipeline | None:
        coding, calls = self.coding, []
        if not (coding.plain_inputs and isinstance(self.networks, BindableNetworks)):
            return None
        rows = inputs = np.zeros((self._lanes, coding.observations.size), np.float32)
        if coding.scaling:
            inputs, moments = np.zeros_like(rows), self.meter.moments if self.meter else NO_MOMENTS
            calls.append(bound(standardise, rows, coding.scaling.table, inputs, moments))
        if not (own := self.networks.bound_calls(inputs)):
            return None
        if coding.plain_outputs and (last := coding.actions.bound_calls(own.outputs)):
            return Pipeline(rows, calls + own.calls + last.calls, own.outputs, last.outputs)
        return Pipeline(rows, calls + own.calls, own.outputs, None)

    def act(self, lanes: np.ndarray, observations: Any, masks: Any = None) -> Any:
        """`masks` says which choices are legal in each lane, unless the observations do."""
        return self._actions(self._outputs(lanes, observations), observations, masks)

    def solutions(self, count: int) -> Any:
        """The one action of each of the networks, which have no inputs."""
        self.networks.reset(lanes := np.arange(count))
        return self.coding.decode_actions(self.networks.activate(lanes, np.zeros((count, 0), np.float32))).copy()

    def _actions(self, outputs: np.ndarray, observations: Any, masks: Any) -> Any:
        coding, pipeline = self.coding, self.pipeline
        if pipeline and pipeline.actions is not None and masks is None:
            return pipeline.actions.copy()
        if masks is None and coding.sees_masks:
            masks = [observation[KEY] for observation in observations]
        if masks is not None and coding.interface.reading.action_masks:
            outputs = coding.actions.legal(outputs, as_rows(masks[: len(outputs)], coding.interface.action_space))
        return coding.decode_actions(outputs)

    def _outputs(self, lanes: np.ndarray, observations: Any) -> np.ndarray:
        coding = self.coding
        if not (pipeline := self.pipeline):
            if self.meter:
                self.meter.add(lanes, observations)
            return self.networks.activate(lanes, coding.encode(observations))
        rows, calls, outputs, _ = pipeline
        is_ready = coding.observations.is_plain and getattr(observations, "shape", None) == rows.shape
        rows[...] = observations if is_ready else coding.observations.encode(observations)[: len(rows)]
        lanes = np.ascontiguousarray(lanes, np.int64)
        for code, arguments in calls:
            code(lanes, *arguments)
        return outputs

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pipeline"}


class HeldPolicies(NetworkPolicies):
    """They decide at an episode's first step and at every `repeat` from then on, and hold their actions in between."""

    def __init__(self, coding: Coding, networks: Networks, repeat: int) -> None:
        super().__init__(coding, networks)
        self.repeat = repeat

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        super().reset(members, seeds)
        self._steps = 0

    decide = NetworkPolicies.act

    def act(self, lanes: np.ndarray, observations: Any, masks: Any = None) -> Any:
        if self._steps % self.repeat == 0:
            self._held = self._outputs(lanes, observations)
            self._decoded: Any = None
        self._steps += 1
        if masks is not None or self.coding.sees_masks or self.coding.interface.action_space.shape is None:
            return self._actions(self._held, observations, masks)
        if self._decoded is None:
            self._decoded = self._actions(self._held, observations, None)
        return self._decoded.copy()


@dataclass(frozen=True)
class Meter:
    """Sums the moments of each episode's observations, from which `Scaling.updated` goes on.

    They are kept apart until all episodes are in, so that their total does not depend on the workers.
    """

    coding: Coding
    moments: np.ndarray  # (lanes, 3, inputs)

    @classmethod
    def for_lanes(cls, coding: Coding, lanes: int) -> Self:
        return cls(coding, np.zeros((lanes, 3, coding.observations.size)))

    def of_lane(self, lane: int) -> Self:
        return type(self)(self.coding, self.moments[lane : lane + 1])

    def add(self, lanes: np.ndarray, observations: Any) -> None:
        rows = self.coding.observations.encode(observations)
        standardise(lanes, rows, scaling_table(self.coding), np.empty_like(rows), self.moments)
