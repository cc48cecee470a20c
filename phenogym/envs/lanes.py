"""Episodes that follow one another in each lane of a simulation: what Gymnasium's and SB3's vector forms share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from phenogym.envs.simulation import Generators, Simulation


class Lanes:
    def __init__(self, simulation: Simulation, limit: int | None) -> None:
        count = len(simulation.rewards)
        self.simulation, self.all = simulation, np.arange(count)
        self.steps = np.zeros(count, np.int64)
        self.started = np.zeros(count, np.bool_)
        self.generators = Generators([None] * count)
        self._limit = limit if limit and limit > 0 else np.inf

    def seed(self, lanes: Iterable[int], seeds: Any) -> None:
        """A lane whose seed is None goes on with its generator."""
        for lane in lanes:
            if seeds[lane] is not None:
                self.generators.reseed(lane, int(seeds[lane]))

    def restart(self, lanes: np.ndarray) -> None:
        simulation = self.simulation
        simulation.reset(lanes, self.generators)
        self.started[lanes] = True
        for array in (simulation.rewards, simulation.ended, simulation.expired, self.steps):
            array[lanes] = 0

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        self.simulation.step(lanes, actions)
        self.steps[lanes] += 1

    def endings(self) -> tuple[np.ndarray, np.ndarray]:
        """Which lanes are terminated, and which truncated."""
        expired = self.simulation.expired
        return self.simulation.ended & ~expired, (self.steps >= self._limit) | expired
