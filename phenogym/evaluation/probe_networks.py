"""Two fixed networks for any spaces. What a fitness function gives for them tells it from other functions."""

from collections.abc import Callable

import numpy as np

from phenogym.agents.custom import VectorAgent
from phenogym.genomes.vectors import Vectors
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.members import Members
from phenogym.search.strategies.settings import StrategySettings
from phenogym.tasks.problem import Problem

GENES = np.array([[1.3, 0.7, 0.4, -0.9], [2.1, -1.9, 2.6, 0.5]], np.float32)
LEVELS = 4_096  # outputs are rounded to this many, so that they are the same on every CPU


class ProbeAgent(VectorAgent):
    """Each output is a sine wave, of its own frequency and phase, along one direction among the inputs."""

    size = GENES.shape[1]

    @property
    def remembers(self) -> bool:
        return False

    def network(self, genes: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        inputs, outputs = (np.arange(1.0, codec.size + 1) for codec in (self.observations, self.actions))
        direction = np.cos(genes[0] * inputs) * (3 / np.sqrt(len(inputs)))
        frequencies, phases = 1.5 + np.sin(genes[1] * outputs), genes[2] * outputs + genes[3]
        return lambda row: np.round(LEVELS / 2 * (1 + np.sin(row @ direction * frequencies + phases))) / LEVELS


def probe_networks(problem: Problem) -> Members:
    agent = ProbeAgent(StrategySettings(), problem.interface)
    return Members.of(Blueprint("probe", agent, problem.name, {}, problem.given_as_code), Vectors(GENES))
