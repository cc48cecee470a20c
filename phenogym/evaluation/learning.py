"""The seam for agents that learn from their own steps, in place of a search over whole episodes."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from phenogym.agents.base import Agent, Method
from phenogym.errors import InputError
from phenogym.evaluation.task import Task
from phenogym.search.base import Genomes, Search
from phenogym.storage import Arrays


class Lesson(NamedTuple):
    returns: np.ndarray
    """Of the training episodes that ended."""
    steps: int


class Learner(Protocol):
    def learn(self, generation: int, first_seed: int) -> Lesson:
        """Train for a while, on episodes from `first_seed` up."""

    def centre(self) -> Genomes:
        """What it has learned so far, as one genome."""

    def start(self, genome: Genomes) -> None:
        """Act as that genome does, and learn on from there."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...

    def close(self) -> None: ...


class LearningAgent(Agent):
    improved_by = Method(False, "steps", "mean training episode", "best training episode", "learning")
    run_defaults: ClassVar = {"steps": 1_000_000}  # a preset's generations are meant for evolution

    @abstractmethod
    def learner(self, task: Task, seed: int) -> Learner: ...

    def search(self, seed: int) -> Search:
        raise InputError("A baseline learns from its own steps, and has no population. Use train, or an evolved agent.")
