"""An agent's networks as a batch of policies, from observations to actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from phenogym.agents.scaling import NO_MOMENTS, standardise
from phenogym.compiled import Bound, Call, bound

if TYPE_CHECKING:
    from phenogym.agents.base import Agent, Networks


def can_bind(networks: Any) -> bool:
    """Whether they have a method `bound_calls`. An inherited one does not count: a subclass may activate otherwise."""
    return "bound_calls" in vars(type(networks))


def bound_calls(networks: Any, inputs: np.ndarray) -> Bound | None:
    """`activate`, as kernels bound to that array."""
    return networks.bound_calls(inputs) if can_bind(networks) else None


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

    def __init__(self, agent: "Agent", networks: "Networks") -> None:
        self.agent, self.networks = agent, networks
        self.meter: Meter | None = None
        """If it is set before `reset`, the observations are added to it."""

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        self.networks.reset(members)
        self._lanes = len(members)
        vars(self).pop("pipeline", None)

    @cached_property
    def pipeline(self) -> Pipeline | None:
        agent, calls = self.agent, []
        if not (agent.encodes_plainly and can_bind(self.networks)):
            return None
        rows = inputs = np.zeros((self._lanes, agent.observations.size), np.float32)
        if agent.scaling:
            inputs, moments = np.zeros_like(rows), self.meter.moments if self.meter else NO_MOMENTS
            calls.append(bound(standardise, rows, agent.scaling_table, inputs, moments))
        if not (own := bound_calls(self.networks, inputs)):
            return None
        if agent.decodes_plainly and (last := agent.actions.bound_calls(own.outputs)):
            return Pipeline(rows, calls + own.calls + last.calls, own.outputs, last.outputs)
        return Pipeline(rows, calls + own.calls, own.outputs, None)

    def act(self, lanes: np.ndarray, observations: Any) -> Any:
        agent = self.agent
        if not (pipeline := self.pipeline):
            if self.meter:
                self.meter.add(lanes, observations)
            return agent.decode_actions(self.networks.activate(lanes, agent.encode(observations)))
        rows, calls, outputs, actions = pipeline
        is_ready = agent.observations.is_plain and getattr(observations, "shape", None) == rows.shape
        rows[...] = observations if is_ready else agent.observations.encode(observations)[: len(rows)]
        lanes = np.ascontiguousarray(lanes, np.int64)
        for code, arguments in calls:
            code(lanes, *arguments)
        return agent.decode_actions(outputs) if actions is None else actions.copy()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pipeline"}


class HeldPolicies(NetworkPolicies):
    """They decide at an episode's first step and at every `repeat` from then on, and hold their actions in between."""

    def __init__(self, agent: "Agent", networks: "Networks", repeat: int) -> None:
        super().__init__(agent, networks)
        self.repeat = repeat

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        super().reset(members, seeds)
        self._steps = 0

    decide = NetworkPolicies.act

    def act(self, lanes: np.ndarray, observations: Any) -> Any:
        if self._steps % self.repeat == 0:
            self._actions = self.decide(lanes, observations)
        self._steps += 1
        return self._actions


@dataclass(frozen=True)
class Meter:
    """Sums the moments of each episode's observations, from which `Scaling.updated` goes on.

    They are kept apart until all episodes are in, so that their total does not depend on the workers.
    """

    agent: "Agent"
    moments: np.ndarray  # (lanes, 3, inputs)

    @classmethod
    def for_lanes(cls, agent: "Agent", lanes: int) -> Self:
        return cls(agent, np.zeros((lanes, 3, agent.observations.size)))

    def of_lane(self, lane: int) -> Self:
        return type(self)(self.agent, self.moments[lane : lane + 1])

    def add(self, lanes: np.ndarray, observations: Any) -> None:
        rows = self.agent.observations.encode(observations)
        standardise(lanes, rows, self.agent.scaling_table, np.empty_like(rows), self.moments)
