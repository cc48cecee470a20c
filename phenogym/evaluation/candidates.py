"""The policies of one evaluation, in the compact form that is sent to workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from phenogym.agents.base import Agent
from phenogym.evaluation.adapters import OneAtATime
from phenogym.evaluation.task import Task
from phenogym.policy import Policy, PolicyBatch
from phenogym.search.base import Genomes


class Candidates(Protocol):
    @property
    def max_lanes(self) -> int:
        """How many episodes they can play at once."""

    def __len__(self) -> int: ...

    def take(self, indices: range) -> Self: ...

    def batch(self, task: Task) -> PolicyBatch: ...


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

    def batch(self, task: Task) -> PolicyBatch:
        return self.agent.policies(self.genomes)


@dataclass(frozen=True)
class PolicyCandidates:
    policies: Sequence[Policy]
    max_lanes: int = 1

    def __len__(self) -> int:
        return len(self.policies)

    def take(self, indices: range) -> Self:
        return type(self)([self.policies[index] for index in indices])

    def batch(self, task: Task) -> PolicyBatch:
        # Our simulations write each observation over the last.
        return OneAtATime(self.policies, copy_observations=task.native is not None)
