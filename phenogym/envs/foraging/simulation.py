"""The foraging simulation. An episode is one trial."""

from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.envs.foraging import field
from phenogym.envs.foraging.field import ITEMS, KINDS, LANE, PAIN, SECTORS
from phenogym.envs.simulation import Generators, Simulation
from phenogym.geometry import Geometry, Layer
from phenogym.settings import Settings


class ForagingOptions(Settings):
    signal_steps: Annotated[int, Field(ge=1, le=10**6)] = 1
    """How long pleasure or pain lasts. A long signal can stand in for memory."""


def _geometry() -> Geometry:
    """A row for each type of item, and the two tastes on the midline."""
    sectors = [point for y in (-1, -0.8) for point in Layer.row(SECTORS, y).points or ()]
    sensors = Layer(points=(*sectors, (0, -0.6), (0, -0.4)))
    return Geometry(inputs=sensors, hidden=(Layer.row(SECTORS, 0.3),), outputs=Layer.row(3, 1))


class ForagingSimulation(Simulation):
    Options = ForagingOptions
    is_light = True
    max_lanes = 1024
    observation_names = (*(f"{kind}, sector {sector}" for kind in "AB" for sector in range(1, 6)), "pleasure", "pain")
    action_names = ("left", "forward", "right")
    geometry = _geometry()

    def __init__(self, options: ForagingOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.observation_space = spaces.Box(0, 1, (PAIN + 1,), np.float32)
        self.action_space = spaces.Box(0, 1, (3,), np.float32)
        self.observations = np.zeros((lanes, PAIN + 1), np.float32)
        self.states = np.zeros(lanes, LANE)
        self._trails: dict[int, list[tuple[float, float]]] = {}

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        """A seed fixes the kind of trial, so that any four seeds in a row are balanced."""
        kinds, streams = np.zeros(len(lanes), np.int64), np.zeros(len(lanes), np.uint64)
        for row, lane in enumerate(lanes.tolist()):
            rng, seed = generators.take_seed(lane)
            streams[row] = rng.bit_generator.random_raw()
            kinds[row] = rng.integers(KINDS) if seed is None else seed % KINDS
        field.start(lanes, kinds, streams, self.states, self.observations)
        if self.watched:
            self._trails |= {lane: [(field.SIDE / 2, field.SIDE / 2)] for lane in lanes}

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        field.advance(
            lanes, actions, self.options.signal_steps, self.states, self.observations, self.rewards, self.ended
        )
        if self.watched:
            for lane in lanes:
                self._trails[lane].append((self.states["x"][lane], self.states["y"][lane]))

    def info(self) -> dict[str, np.ndarray]:
        eaten, poison = self.states["eaten"], self.states["poison"]
        mistakes = np.where(poison, eaten, ITEMS - eaten)
        return {"is_success": mistakes <= 1, "behaviour": np.stack([eaten * ~poison, eaten * poison], axis=1)}

    def draw(self, lane: int) -> np.ndarray:
        from phenogym.envs.foraging.drawing import frame

        return frame(self.states[lane], self._trails.get(lane, []))
