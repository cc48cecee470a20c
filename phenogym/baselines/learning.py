"""The seam for agents that learn from their own steps, in place of a search over whole episodes."""

from abc import abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from phenogym.agents.base import Agent, S
from phenogym.errors import InputError
from phenogym.genomes.base import Genomes
from phenogym.genomes.vectors import Vectors
from phenogym.search.base import Search
from phenogym.storage.archives import Arrays
from phenogym.tasks.task import Task


class Experience(NamedTuple):
    returns: np.ndarray
    """Of the training episodes that ended."""
    steps: int


class Learner(Protocol):
    def learn(self, generation: int, first_seed: int) -> Experience:
        """Train for a while, on episodes from `first_seed` up."""

    def genome(self) -> Genomes:
        """What it has learned so far, as one genome."""

    def start(self, genome: Genomes) -> None:
        """Act as that genome does, and learn on from there."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...

    def close(self) -> None: ...


class LearningAgent(Agent[S, Vectors]):
    """It has a `Learner` in place of a search. What that has learned is a genome like any other."""

    @abstractmethod
    def learner(self, task: Task, seed: int) -> Learner: ...

    def search(self, seed: int) -> Search:
        raise InputError("A baseline learns from its own steps, and has no population. Use train, or an evolved agent.")
