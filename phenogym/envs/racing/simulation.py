"""Races by lane: their options, colours and arrays."""

from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.envs.racing import race, scene
from phenogym.envs.racing.car import COLUMNS
from phenogym.envs.racing.raster import new_canvas
from phenogym.envs.racing.track import MOST_POINTS, Track, make_track
from phenogym.envs.simulation import Generators, Simulation
from phenogym.settings import Probability, Settings

SIDE, FRAMES = 96, 1_000
VIDEO_WIDTH, VIDEO_HEIGHT = 600, 400
ROAD, GRASS, SQUARES = (102, 102, 102), (102, 204, 102), (102, 230, 102)
KERBS = np.array([(255, 255, 255), (255, 0, 0)])
TILE_SHADE = 2.55
COLOR_SHIFT = 0.2 * 255
SUN, TINT, HAZE = 0.5, 0.1, 0.25  # how far `light` goes at strength 1, as shares
CHOICES = np.array([(0, 0, 0), (0.6, 0, 0), (-0.6, 0, 0), (0, 0.2, 0), (0, 0, 0.8)])  # idle, right, left, gas, brake

Strength = Annotated[float, Field(ge=0, le=5)]


class RacingOptions(Settings):
    continuous: bool = True
    """Steering, gas and brake; otherwise one of idle, right, left, gas and brake."""
    domain_randomize: bool = False
    """CarRacing-v3's random colours. As there, their draws change which track a seed gives."""
    lap_complete_percent: Probability = 0.95
    """As in CarRacing-v3, where it has no effect in practice: a lap ends when every tile has been touched."""
    verbose: bool = False
    """Accepted as CarRacing-v3 accepts it. Nothing is printed."""
    frame_skip: Annotated[int, Field(ge=1, le=50)] = 1
    """Frames in a step. Only the last is drawn, and above 1 an episode is truncated after 1,000 frames."""
    color: Strength = 0.0
    """Shifts the brightness of road and grass in each episode; 1 is up to a fifth of the range."""
    color_channels: bool = False
    """Draw that shift for red, green and blue apart."""
    bars: Strength = 0.0
    """Black bars on both sides; 1 is 7.5% of the width each."""
    blob: Strength = 0.0
    """A red square ahead and to the right of the car; 1 is 8 units a side."""
    noise: Probability = 0.0
    """Blends the grass toward random colours, new in every frame; 1 replaces it."""
    light: Probability = 0.0
    """A new light on all the ground in each episode: brighter or dimmer, tinted and hazy. It is for training."""


class RacingSimulation(Simulation):
    Options = RacingOptions
    options: RacingOptions
    max_lanes = 8  # a step is long enough to hide Python's overhead, and few frames stay in the cache

    def __init__(self, options: RacingOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.observation_space = spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
        controls = spaces.Box(np.array([-1, 0, 0], np.float32), np.ones(3, np.float32))
        self.action_space = controls if options.continuous else spaces.Discrete(len(CHOICES))
        self.observations = np.zeros((lanes, SIDE, SIDE, 3), np.uint8)
        self.races = np.zeros(lanes, race.RACE)
        self.cars = np.zeros((lanes, 5, COLUMNS))
        self.pavings = np.zeros((lanes, MOST_POINTS), race.PAVING)
        self._finished, self._frames_left = np.zeros(lanes, np.bool_), np.full(lanes, FRAMES)
        self._look = scene.Look(options.bars, options.blob, options.noise)
        self._canvas = new_canvas(SIDE, SIDE)
        self.palettes: dict[int, np.ndarray] = {}
        self.keeps_palette = False
        """Whether a reset leaves the colours of `domain_randomize` as they are."""

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        for lane in lanes:
            if not (self.keeps_palette and lane in self.palettes):
                self.palettes[lane] = self._palette(generators[lane])
            track = make_track(generators[lane])
            self._lay(lane, track)
            race.start(self.races[lane : lane + 1], self.cars[lane], self.pavings[lane], *track.points[0])
        self._finished[lanes], self._frames_left[lanes] = False, FRAMES
        self.observe(lanes)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        controls = actions.astype(np.float64) if self.options.continuous else CHOICES[actions]
        skip = self.options.frame_skip
        race.step(
            lanes, controls, self.options.lap_complete_percent, self.races, self.cars, self.pavings,
            self.rewards, self.ended, self._finished, skip, self._frames_left,
        )  # fmt: skip
        if skip > 1:
            self._frames_left[lanes] -= skip
            self.expired[lanes] = (self._frames_left[lanes] <= 0) & ~self.ended[lanes]
            self.ended[lanes] |= self.expired[lanes]
        self.observe(lanes)

    def observe(self, lanes: np.ndarray) -> None:
        scene.draw(lanes, self.races, self.cars, self.pavings, self._look, SIDE, self._canvas, self.observations)

    def info(self) -> dict[str, np.ndarray]:
        return {"lap_finished": self._finished}

    def draw(self, lane: int) -> np.ndarray:
        canvas, own = new_canvas(VIDEO_WIDTH, VIDEO_HEIGHT), slice(lane, lane + 1)
        frames = np.zeros((1, *canvas.shape[1:], 3), np.uint8)
        scene.draw(
            np.arange(1), self.races[own], self.cars[own], self.pavings[own], self._look, VIDEO_WIDTH, canvas, frames
        )
        return frames[0, :, :VIDEO_WIDTH].copy()

    def _palette(self, rng: np.random.Generator) -> np.ndarray:
        """The colours of road, grass and squares."""
        if not self.options.domain_randomize:
            return np.array([ROAD, GRASS, SQUARES], float)
        road, grass = rng.uniform(0, 210, (2, 3))
        return np.array([road, grass, grass + 20 * np.eye(3)[rng.integers(3)]])

    def _lay(self, lane: int, track: Track) -> None:
        # Perturbations draw from a generator seeded by the track, so that they cannot change this or any later one.
        rng = np.random.default_rng(track.points[-1].view(np.uint64))
        palette = self.palettes[lane].copy()
        shifts = rng.uniform(-COLOR_SHIFT, COLOR_SHIFT, (2, 3)) * self.options.color
        palette[:2] += shifts if self.options.color_channels else shifts[:, :1]
        tiles, count = len(track.tiles), len(track.tiles) + len(track.kerbs)
        self.races[lane] = 0
        own, paving = self.races[lane], self.pavings[lane, :count]
        own["tiles"], own["paving"], own["noise"] = tiles, count, rng.integers(2**32)
        gains, glare = _light(self.options.light, rng)
        own["road"], own["grass"], own["squares"] = np.floor((gains * palette + glare).clip(0, 255))
        paving["corners"], paving["state"] = np.concatenate([track.tiles, track.kerbs]), race.FRESH
        paving["x"], paving["y"] = paving["corners"].mean(axis=1).T
        shaded = palette[0] + TILE_SHADE * (np.arange(tiles) % 3)[:, None]
        colours = np.concatenate([shaded, KERBS[track.kerb_tiles % 2]])
        paving["colour"] = np.floor((gains * colours + glare).clip(0, 255))


def _light(strength: float, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """What red, green and blue are multiplied by, and what is then added to each. Haze blends toward white."""
    sun, tints = 1 + strength * rng.uniform(-SUN, SUN), 1 + strength * rng.uniform(-TINT, TINT, 3)
    haze = strength * HAZE * max(rng.uniform(-1, 1), 0)
    return (1 - haze) * sun * tints, 255 * haze
