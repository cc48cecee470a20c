"""The policies of one evaluation, in the compact form that is sent to workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from phenogym.agents.base import Agent
from phenogym.genomes.base import Genomes
from phenogym.masks import KEY, MaskedEnv, obeying, takes_mask
from phenogym.networks.batches import Meter
from phenogym.networks.serial import Act, SerialPolicies
from phenogym.policy import Policy, PolicyBatch


class SerialBatch(Protocol):
    def begin(self, episode: int, first: Any, masked: MaskedEnv | None) -> Act:
        """What gives an episode's actions, from its first observation on. The one before must have ended."""


class Candidates(Protocol):
    @property
    def max_lanes(self) -> int:
        """How many episodes they can play at once."""

    def __len__(self) -> int: ...

    def take(self, indices: range) -> Self: ...

    def batch(self) -> PolicyBatch:
        """For a batched simulation."""

    def serial(self, members: np.ndarray, seeds: Sequence[int], meter: Meter | None) -> SerialBatch:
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

    def serial(self, members: np.ndarray, seeds: Sequence[int], meter: Meter | None) -> SerialBatch:
        return SerialPolicies(self.agent.policies(self.genomes), members, seeds, meter)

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

    def serial(self, members: np.ndarray, seeds: Sequence[int], meter: Meter | None) -> SerialBatch:
        return InTurn([self.policies[member] for member in members], seeds)

    def meter(self, episodes: int) -> None:
        return None


class OneAtATime:
    """A `PolicyBatch` of users' policies. They play one episode at a time, so they need not be copyable."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        self._policies = policies

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        self._playing = self._policies[members[0]]
        self._playing.reset(seed=seeds[0])

    def act(self, lanes: np.ndarray, observations: Any, masks: Any = None) -> list[Any]:
        mask = {KEY: masks[0].copy()} if masks is not None and takes_mask(self._playing.act) else {}
        return [self._playing.act(observations[0].copy(), **mask)]  # a simulation writes each observation over the last


class InTurn:
    """Users' policies as `SerialBatch`."""

    def __init__(self, policies: Sequence[Policy], seeds: Sequence[int]) -> None:
        self._policies, self._seeds = policies, seeds

    def begin(self, episode: int, first: Any, masked: MaskedEnv | None) -> Callable[[Any], Any]:
        self._policies[episode].reset(seed=self._seeds[episode])
        return obeying(self._policies[episode].act, masked)
