"""What the breeder needs to know of the things that it breeds."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from phenogym.agents.picbreeder.variation import Aim
from phenogym.networks.graphs.cppn import Cppns
from phenogym.policies.evolved import EvolvedPolicy


class Kind(ABC):
    """Its policies are all CPPNs."""

    name: ClassVar[str]
    agent: ClassVar[str]
    env: ClassVar[str]
    """Where its first generation comes from."""
    downloads: ClassVar[tuple[str, ...]]
    """The suffixes that `export` takes."""
    least_change: ClassVar[float]
    """The mean difference between two sketches that the eye would notice."""
    drift: ClassVar[int] = 0
    """Generations of strong mutation that its first genomes need, to differ in more than their weights."""
    output_names: ClassVar[Mapping[str, str]] = {}
    """In place of the agent's."""

    @abstractmethod
    def adopted(self, policy: EvolvedPolicy) -> EvolvedPolicy | None:
        """A user's policy, made ready to breed. None if it is of another kind."""

    @abstractmethod
    def sketch(self, policy: EvolvedPolicy) -> np.ndarray:
        """A small array that says how it looks."""

    @abstractmethod
    def appeal(self, sketch: np.ndarray) -> float:
        """How fit it is for a first generation; 0 if it is not worth showing in any."""

    @abstractmethod
    def portrait(self, policy: EvolvedPolicy, side: int) -> np.ndarray:
        """RGB bytes, `side` pixels wide."""

    @abstractmethod
    def plane(self, policy: EvolvedPolicy, side: int) -> np.ndarray:
        """(side², inputs): the points at which the pattern of each node is shown."""

    @abstractmethod
    def export(self, policy: EvolvedPolicy, suffix: str, side: int) -> bytes: ...

    def unlikeness(self, sketch: np.ndarray, other: np.ndarray) -> float:
        """0 for the same, and 1 or more for two that are not alike at all."""
        return float(np.abs(sketch - other).mean()) if sketch.shape == other.shape else 1.0

    def to_keep(self, policy: EvolvedPolicy) -> EvolvedPolicy:
        """The policy that a user downloads."""
        return policy

    def growth(self, parents: Sequence[EvolvedPolicy]) -> dict[str, float]:
        """Settings for these parents' children, in place of their own."""
        return {}

    def warm_up(self, policy: EvolvedPolicy) -> None:
        """Load or compile the kernels, so that no click waits for them."""
        self.portrait(policy, 16)


def has_colour_switch(policy: EvolvedPolicy) -> bool:
    return "colour" in type(policy.agent.settings).model_fields


def aim_for(policy: EvolvedPolicy, aim: Aim) -> Aim:
    """A change of colour would not show in grey."""
    return "shape" if has_colour_switch(policy) and not policy.agent.settings.colour else aim


def with_settings(policy: EvolvedPolicy, changes: Mapping[str, Any]) -> EvolvedPolicy:
    return EvolvedPolicy.of(replace(policy.blueprint, agent=policy.agent.with_settings(changes)), policy.genome)


def node_values(policy: EvolvedPolicy, points: np.ndarray, nodes: int | None = None) -> np.ndarray:
    """(nodes, points): by default the outputs alone."""
    agent: Any = policy.agent
    return Cppns(policy.genome, agent.shape, agent.functions).query(0, points.T, nodes)


def encoded(pixels: np.ndarray, form: str, **options: Any) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), form, **options)
    return file.getvalue()
