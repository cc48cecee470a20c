"""The task of driving a given body."""

import copy
import math
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.softbot.cells import OFFSET
from phenogym.envs.softbot.drawing import draw_lattice
from phenogym.envs.softbot.given import GivenBody, voxels_of
from phenogym.envs.softbot.muscles import (
    BODY_SENSORS,
    GROUP_SENSORS,
    SENSOR_LIMIT,
    STEPS_PER_CYCLE,
    Groups,
    command,
    ramp_for,
    sense,
)
from phenogym.envs.softbot.trial import Physics

SETTLING_CYCLES = 2
RECENTRE_EVERY = 200  # steps
Cuts = Annotated[int, Field(ge=1, le=8)]


class WalkOptions(Physics):
    body: GivenBody = "quadruped"
    """"quadruped", "worm", "biped", the path of a .vxa file, or an array [x][y][z] of materials."""
    regions: tuple[Cuts, Cuts, Cuts] = (2, 2, 1)
    """How many parts the body is cut into along x, y and z. Each kind of muscle in a part is one action."""
    random_direction: bool = False
    """Each episode's seed chooses the way to go. Otherwise any way counts."""


class WalkSimulation(Simulation):
    Options = WalkOptions
    options: WalkOptions
    max_lanes = 16  # bodies take turns, and should stay in the cache

    def __init__(self, options: WalkOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        body, cycle = voxels_of(options.body), 1 / options.world.frequency
        self.groups, self._length = Groups.of(body, options.regions), max(body.shape)
        self.geometry = self.groups.geometry(body)
        count = len(self.groups.regions)
        self.action_space = spaces.Box(-1, 1, (count,), np.float32)
        self.observation_space = spaces.Box(-SENSOR_LIMIT, SENSOR_LIMIT, (GROUP_SENSORS * count + BODY_SENSORS,))
        self.observations = np.zeros((lanes, *self.observation_space.shape), np.float32)
        self._settled = options.lattice(body, SETTLING_CYCLES * cycle)
        self._settled.rest(SETTLING_CYCLES * cycle)
        self._start = self._settled.rows(OFFSET).mean(axis=0)
        self._ramp = ramp_for(self._settled)
        self._speed_gain = cycle / self._settled.time_step
        self._lattices = [self._settled] * lanes
        self._levels, self._steps = np.zeros((lanes, count)), np.zeros(lanes, np.int64)
        self._distances, self._diverged = np.zeros(lanes), np.zeros(lanes, np.bool_)
        self._places, self._directions = np.zeros((lanes, 2)), np.zeros((lanes, 2))
        self.deterministic = not options.random_direction

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        for array in (self._levels, self._steps, self._distances, self._diverged, self._places):
            array[lanes] = 0
        if self.options.random_direction:
            angles = np.array(generators.draws(lanes, lambda rng: rng.uniform(0, math.tau)))
            self._directions[lanes] = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        for lane in lanes:
            self._lattices[lane] = copy.copy(self._settled)
            self._sense(lane)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        amplitude = self.options.materials.amplitude
        self._steps[lanes] += 1
        for lane in lanes.tolist():
            lattice = self._lattices[lane]
            command(lattice.cells, lattice.columns, self.groups.of_voxel, amplitude, actions[lane], self._levels[lane])
            lattice.advance(self._ramp)
            if self._steps[lane] % RECENTRE_EVERY == 0:
                lattice.recentre()
            x, y = self._sense(lane)
            if lattice.diverged or not math.isfinite(x + y):
                self._diverged[lane], x, y = True, 0, 0
            way = self._directions[lane]
            distance = (x * way[0] + y * way[1] if way.any() else math.hypot(x, y)) / self._length
            distance = min(self._distances[lane], 0) if self._diverged[lane] else distance
            self._places[lane] = x / self._length, y / self._length
            self.rewards[lane], self._distances[lane] = distance - self._distances[lane], distance
        self.ended[lanes] = self._diverged[lanes]

    def info(self) -> dict[str, np.ndarray]:
        return {"distance": self._distances, "blew_up": self._diverged, "behaviour": self._places}

    def draw(self, lane: int) -> np.ndarray:
        caption = f"cycle {self._steps[lane] / STEPS_PER_CYCLE:.1f}   {self._distances[lane]:.2f} body lengths"
        return draw_lattice(self._lattices[lane], self._length, caption)

    def _sense(self, lane: int) -> tuple[float, float]:
        lattice = self._lattices[lane]
        return sense(
            lattice.cells, lattice.columns, self.groups, self._levels[lane], lattice.travelled, self._start,
            self._directions[lane], self._speed_gain, self._steps[lane], self.observations[lane],
        )  # fmt: skip
