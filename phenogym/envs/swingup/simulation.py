"""CartPoleSwingUpHarder of Tang and Ha (2021), with their four kinds of input."""

import math
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.swingup import cart
from phenogym.envs.swingup.cart import ANGLE, LIMIT, MIDDLE_START, NOISE, SENSES, START_RANGE
from phenogym.geometry import Geometry, Layer
from phenogym.settings import Probability, Settings

PLAIN = tuple(range(len(SENSES)))
SOURCES = {"plain": PLAIN, "shuffled": PLAIN, "duplicated": PLAIN * 2, "noisy": PLAIN + (NOISE,) * len(PLAIN)}


class SwingUpOptions(Settings):
    inputs: Literal["plain", "shuffled", "duplicated", "noisy"] = "plain"
    """The five senses in order; in a new order for each episode; each of them twice; or followed by five of noise."""
    gentle_starts: Probability = 0.0
    """For a curriculum: the share of episodes that start nearer to the balanced pole, by a random amount."""


class SwingUpSimulation(Simulation):
    Options = SwingUpOptions
    options: SwingUpOptions
    max_lanes = 1024
    action_names = ("force",)

    def __init__(self, options: SwingUpOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        sources = SOURCES[options.inputs]
        self.observation_space, self.action_space = spaces.Box(-LIMIT, LIMIT, (len(sources),)), spaces.Box(-1, 1, (1,))
        self.geometry = Geometry(inputs=Layer.row(len(sources), -1), hidden=(Layer.row(8, 0),), outputs=Layer.row(1, 1))
        if options.inputs != "shuffled":
            self.observation_names = [(*SENSES, "noise")[source] for source in sources]
        self.observations = np.zeros((lanes, len(sources)), np.float32)
        self._states, self._sources = np.zeros((lanes, len(MIDDLE_START))), np.tile(sources, (lanes, 1))
        self._streams = np.zeros(lanes, np.uint64)

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        """A seed gives the same start under every kind of input."""

        def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, int]:
            state = MIDDLE_START + START_RANGE * rng.uniform(-1, 1, len(START_RANGE))
            order, stream = rng.permutation(PLAIN), rng.bit_generator.random_raw()
            if rng.random() < self.options.gentle_starts:
                state[ANGLE] = math.remainder(state[ANGLE], math.tau)
                state *= rng.random() ** 2
            return state, order, stream

        states, orders, streams = zip(*generators.draws(lanes, draw), strict=True)
        self._states[lanes], self._streams[lanes] = states, np.array(streams, np.uint64)
        if self.options.inputs == "shuffled":
            self._sources[lanes] = orders
        cart.start(lanes, self._states, self._sources, self._streams, self.observations)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        cart.advance(
            lanes, actions, self._states, self._sources, self._streams, self.observations, self.rewards, self.ended
        )

    def draw(self, lane: int) -> np.ndarray:
        from phenogym.envs.swingup.drawing import frame

        return frame(self._states[lane], self.observations[lane])
