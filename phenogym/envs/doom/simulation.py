"""Doom by lane, with an engine for each."""

from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.envs.doom.engine import BUTTONS, Engine, import_vizdoom
from phenogym.envs.doom.resize import Resizer
from phenogym.envs.overlays import text_box
from phenogym.envs.simulation import Generators, Simulation
from phenogym.settings import Settings

SIDE = 96
TICS = 2_100


class TakeCoverOptions(Settings):
    resolution: Literal["160x120", "320x240", "640x480"] = "640x480"
    """What the engine draws, before it is shrunk to 96 × 96: "160x120", "320x240" or "640x480"."""
    frame_skip: Annotated[int, Field(ge=1, le=35)] = 1
    """Tics that each action lasts. The return is still the tics survived."""
    walls: Annotated[float, Field(ge=0, le=10)] = 0.0
    """Raises the ceiling; 1 takes it from 104 to 404."""
    floor: bool = False
    """A tan floor in place of the grey one."""
    text: Annotated[str, Field(max_length=100)] = ""
    """Words to show in a blue box near the top."""


class TakeCoverSimulation(Simulation):
    Options = TakeCoverOptions
    options: TakeCoverOptions
    max_lanes = 1  # engines take turns, so more of them are no faster
    slow_to_open = can_hold = True

    def __init__(self, options: TakeCoverOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        import_vizdoom()
        width, height = map(int, options.resolution.split("x"))
        self.observation_space = spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
        self.action_space = spaces.Discrete(len(BUTTONS))
        self.observations = np.zeros((lanes, SIDE, SIDE, 3), np.uint8)
        self._engines: dict[int, Engine] = {}
        self._screens = [np.zeros((height, width, 3), np.uint8)] * lanes
        self._tics = [0] * lanes
        self._resize = Resizer(width, height, SIDE)
        self._overlay = text_box((height, width, 3), options.text) if options.text else None

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        for lane in lanes.tolist():
            if lane not in self._engines:
                self._engines[lane] = Engine(self.options.resolution, self.options.walls, self.options.floor)
            self._tics[lane] = 0
            self._show(lane, self._engines[lane].begin(int(generators[lane].integers(2**32))))

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        self._play(lanes, actions, self.options.frame_skip)

    def hold(self, lanes: np.ndarray, actions: Any, steps: int) -> np.ndarray:
        """The game is the same. But after a hit, the face in the status bar depends on which tics were drawn."""
        self._play(lanes, actions, steps * self.options.frame_skip)
        return np.ceil(self.rewards / self.options.frame_skip).astype(np.int64)

    def _play(self, lanes: np.ndarray, actions: Any, most_tics: int) -> None:
        for lane in lanes.tolist():
            tics = min(most_tics, max(TICS - self._tics[lane], 1))
            self.rewards[lane], screen = self._engines[lane].act(actions[lane], tics)
            self._tics[lane] += tics
            self.expired[lane] = expired = screen is not None and self._tics[lane] >= TICS
            self.ended[lane] = screen is None or expired
            if screen is not None:  # the engine draws nothing after a death, so the last screen stays
                self._show(lane, screen)

    def _show(self, lane: int, screen: np.ndarray) -> None:
        self._screens[lane] = screen = self._overlay.onto(screen) if self._overlay else screen
        self._resize(screen, self.observations[lane])

    def info(self) -> dict[str, np.ndarray]:
        return {}

    def draw(self, lane: int) -> np.ndarray:
        return self._screens[lane].copy()

    def close(self) -> None:
        while self._engines:
            self._engines.popitem()[1].close()
