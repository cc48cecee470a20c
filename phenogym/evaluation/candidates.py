"""The policies of one evaluation, in the compact form that is sent to workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from phenogym.agents.base import Agent
from phenogym.agents.batches import Meter
from phenogym.agents.soloists import Act, Soloists
from phenogym.evaluation.adapters import InTurn, OneAtATime
from phenogym.policy import Policy, PolicyBatch
from phenogym.search.base import Genomes


class Players(Protocol):
    def begin(self, episode: int, first: Any) -> Act:
        """What gives an episode's actions, from its first observation on. The one before must have ended."""


class Candidates(Protocol):
    @property
    def max_lanes(self) -> int:
        """How many episodes they can play at once."""

    def __len__(self) -> int: ...

    def take(self, indices: range) -> Self: ...

    def batch(self) -> PolicyBatch:
        """For a batched simulation."""

    def soloists(self, members: np.ndarray, seeds: Sequence[int], meter: Meter | None) -> Players:
        """For any other environment."""

    def meter(self, episodes: int) -> Meter | None: ...


@dataclass(frozen=True)
class GenomeCandidates:
    agent: Agent
    genomes: Genomes

    @property
    def max_lanes(self) -> int:
        return self.agent.batch_limit

    def __len__(self) -> int:
        return len(self.genomes)

    def take(self, indices: range) -> Self:
        return self if len(indices) == len(self) else type(self)(self.agent, self.genomes.take(indices))

    def batch(self) -> PolicyBatch:
        return self.agent.policies(self.genomes)

    def soloists(self, members: np.ndarray, seeds: Sequence[int], meter: Meter | None) -> Players:
        return Soloists(self.agent, self.genomes, members, seeds, meter)

    def meter(self, episodes: int) -> Meter | None:
        return Meter.for_lanes(self.agent, episodes)


@dataclass(frozen=True)
class PolicyCandidates:
    policies: Sequence[Policy]
    max_lanes: int = 1

    def __len__(self) -> int:
        return len(self.policies)

    def take(self, indices: range) -> Self:
        return type(self)([self.policies[index] for index in indices])

    def batch(self) -> PolicyBatch:
        return OneAtATime(self.policies)

    def soloists(self, members: np.ndarray, seeds: Sequence[int], meter: Meter | None) -> Players:
        return InTurn([self.policies[member] for member in members], seeds)

    def meter(self, episodes: int) -> None:
        return None
