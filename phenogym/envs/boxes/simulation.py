"""The trials and their scores. The field is always 11 × 11 cells; `size` sets only how many pixels see it."""

from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.compiled import kernel
from phenogym.envs.simulation import Generators, Simulation
from phenogym.geometry import Geometry, Layer
from phenogym.settings import Settings

CELLS = 11
TRIALS = 75
SIDES = (1, 3)  # of the small and the large box, in cells
OFFSET = 5  # cells from the small box to the large one
TRIAL_SCORE = 30.0  # less the squared error, in cells
SOLVED_RETURN = 0.95 * TRIALS * TRIAL_SCORE
SMALL, LARGE = range(2)


class BoxesOptions(Settings):
    size: Annotated[int, Field(ge=3, le=256)] = CELLS
    """Pixels along each side of the observation, and of the grid of answers."""
    random_trials: bool = False
    """Place the boxes at random in each episode, in place of the 75 published trials."""


def published_trials() -> np.ndarray:
    """(trials, box, axis): the row and column of each box's centre."""
    small = np.array([(row, column) for row in range(1, CELLS, 2) for column in range(1, CELLS, 2) for _ in range(3)])
    large = (small + OFFSET * np.tile([(0, 1), (1, 0), (1, 1)], (TRIALS // 3, 1))) % CELLS
    return np.stack([small, large.clip(1, CELLS - 2)], axis=1)


def random_trials(rng: np.random.Generator) -> np.ndarray:
    """Any places where both boxes are whole and do not touch."""
    trials = np.zeros((0, 2, 2), np.int64)
    while len(trials) < TRIALS:
        small, large = rng.integers(0, CELLS, (TRIALS, 2)), rng.integers(1, CELLS - 1, (TRIALS, 2))
        trials = np.concatenate([trials, np.stack([small, large], axis=1)[np.abs(small - large).max(axis=1) > 2]])
    return trials[:TRIALS]


def _coverage(size: int) -> np.ndarray:
    """(box, centre cell, pixel): how much of a pixel's side a box covers, in cells."""
    edges = np.linspace(0, CELLS, size + 1)
    centres, halves = np.arange(CELLS)[None, :, None] + 0.5, np.array(SIDES)[:, None, None] / 2
    return (np.minimum(edges[1:], centres + halves) - np.maximum(edges[:-1], centres - halves)).clip(0).round(12)


class BoxesSimulation(Simulation):
    Options = BoxesOptions

    def __init__(self, options: BoxesOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        size = options.size
        # A pixel reads the area of box that it sees, so an image adds up to 10 at any resolution.
        self._brightest = np.float32((CELLS / size) ** 2)
        self.observation_space = spaces.Box(0, self._brightest, (size, size), np.float32)
        self.action_space = spaces.Discrete(size * size)
        self.deterministic = not options.random_trials
        self.geometry = Geometry(inputs=Layer(sheet=(size, size)), outputs=Layer(sheet=(size, size)))
        self.observations = np.zeros((lanes, size, size), np.float32)
        self._coverage = _coverage(size).astype(np.float32)
        self._trials = np.tile(published_trials(), (lanes, 1, 1, 1))
        self._done, self._answers = np.zeros((2, lanes), np.int64)
        self._totals = np.zeros(lanes)

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        if not self.deterministic:
            for lane in lanes:
                self._trials[lane] = random_trials(generators[lane])
        self._done[lanes] = self._totals[lanes] = 0
        _show(lanes, self._trials, self._done, self._coverage, self._brightest, self.observations)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        size = self.options.size
        _score(lanes, actions, size, self._trials, self._done, self._answers, self._totals, self.rewards, self.ended)
        _show(lanes, self._trials, self._done, self._coverage, self._brightest, self.observations)

    def info(self) -> dict[str, np.ndarray]:
        return {"is_success": self._totals >= SOLVED_RETURN}

    def draw(self, lane: int) -> np.ndarray:
        """The trial last answered, with its answer."""
        from phenogym.envs.boxes.drawing import draw_trial

        shown = np.zeros_like(self.observations[:1])
        answered = np.maximum(self._done[lane : lane + 1] - 1, 0)
        _show(np.arange(1), self._trials[lane : lane + 1], answered, self._coverage, self._brightest, shown)
        return draw_trial(shown[0] / self._brightest, int(self._answers[lane]) if self._done[lane] else None)


@kernel
def _score(
    lanes: np.ndarray, actions: np.ndarray, size: int, trials: np.ndarray, done: np.ndarray, answers: np.ndarray,
    totals: np.ndarray, rewards: np.ndarray, ended: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        target = trials[lane, min(done[lane], TRIALS - 1), LARGE]
        down = (actions[lane] // size + 0.5) * CELLS / size - (target[0] + 0.5)
        across = (actions[lane] % size + 0.5) * CELLS / size - (target[1] + 0.5)
        rewards[lane] = max(0.0, TRIAL_SCORE - down * down - across * across)
        answers[lane] = actions[lane]
        totals[lane] += rewards[lane]
        done[lane] += 1
        ended[lane] = done[lane] >= TRIALS


@kernel
def _show(
    lanes: np.ndarray, trials: np.ndarray, done: np.ndarray, coverage: np.ndarray, brightest: np.float32,
    observations: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        boxes = trials[lane, min(done[lane], TRIALS - 1)]
        small_columns, large_columns = coverage[SMALL, boxes[SMALL, 1]], coverage[LARGE, boxes[LARGE, 1]]
        for row in range(observations.shape[1]):
            small, large = coverage[SMALL, boxes[SMALL, 0], row], coverage[LARGE, boxes[LARGE, 0], row]
            for column in range(observations.shape[2]):
                area = small * small_columns[column] + large * large_columns[column]
                observations[lane, row, column] = min(area, brightest)
