"""Two fixed networks for any spaces. What a fitness function gives for them tells it from other functions."""

import numpy as np

from phenogym.agents.families import StrategyAgent
from phenogym.genomes.vectors import Vectors, VectorSpace
from phenogym.networks.base import Networks
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.members import Members
from phenogym.search.strategies.settings import StrategySettings
from phenogym.tasks.problem import Problem

GENES = np.array([[1.3, 0.7, 0.4, -0.9], [2.1, -1.9, 2.6, 0.5]], np.float32)
LEVELS = 4_096  # outputs are rounded to this many, so that they are the same on every CPU


class ProbeAgent(StrategyAgent[StrategySettings]):
    """Each output is a sine wave, of its own frequency and phase, along one direction among the inputs."""

    size = GENES.shape[1]

    @property
    def remembers(self) -> bool:
        return False

    def search_space(self) -> VectorSpace:
        return VectorSpace(np.ones(self.size))

    def networks(self, genomes: Vectors) -> Networks:
        return _Waves(genomes.weights, self.observations.size, self.actions.size)


class _Waves:
    def __init__(self, genes: np.ndarray, inputs: int, outputs: int) -> None:
        along, order, own = np.arange(1.0, inputs + 1), np.arange(1.0, outputs + 1), genes.T[..., None]
        self._directions = np.cos(own[0] * along) * (3 / np.sqrt(inputs or 1))
        self._frequencies, self._phases = 1.5 + np.sin(own[1] * order), own[2] * order + own[3]

    def reset(self, members: np.ndarray) -> None:
        self._members = members

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        own = self._members
        angles = (inputs * self._directions[own]).sum(axis=1, keepdims=True) * self._frequencies[own] + self._phases[
            own
        ]
        return (np.round(LEVELS / 2 * (1 + np.sin(angles))) / LEVELS).astype(np.float32)


def probe_networks(problem: Problem) -> Members:
    agent = ProbeAgent(StrategySettings(), problem.interface)
    return Members.of(Blueprint("probe", agent, problem.name, {}, problem.given_as_code), Vectors(GENES))
