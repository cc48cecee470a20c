"""The one simulation behind the five tasks: reach a goal, with a body that is given or is the first action."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.softbot.bodies import central_piece, cropped
from phenogym.envs.softbot.courses.creature import Course, Creature
from phenogym.envs.softbot.courses.drawing import draw_course
from phenogym.envs.softbot.courses.options import CourseOptions
from phenogym.envs.softbot.courses.senses import SENSES
from phenogym.envs.softbot.designed import BEHAVIOUR_NAMES, EXPORTS, exported
from phenogym.envs.softbot.given import voxels_of
from phenogym.envs.softbot.muscles import SENSOR_LIMIT, STEPS_PER_CYCLE
from phenogym.envs.softbot.pace import is_hopeless
from phenogym.envs.softbot.physics import COUNTER_MUSCLE, MUSCLE
from phenogym.envs.softbot.trial import Physics, Trial

GOAL_RADIUS = 3.0  # voxels


class CourseSimulation(Simulation):
    Options: ClassVar[type[CourseOptions]]
    options: Any
    exports = EXPORTS
    behaviour_names = BEHAVIOUR_NAMES
    max_lanes = 8  # bodies take turns, and should stay in the cache
    portrait = (0.5, 0.6)

    @abstractmethod
    def course(self, rng: np.random.Generator) -> Course: ...

    def __init__(self, options: CourseOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.observation_space = spaces.Box(-SENSOR_LIMIT, SENSOR_LIMIT, (*options.size, SENSES), np.float32)
        self.action_space = spaces.Box(-1, 1, options.size, np.float32)
        self.observations = np.zeros((lanes, *options.size, SENSES), np.float32)
        self._given = None if options.body is None else _in_grid(voxels_of(options.body), options.size)
        self._courses: dict[int, Course] = {}
        self._creatures: dict[int, Creature] = {}
        self._bodies, self._reasons = np.zeros((lanes, *options.size), np.uint8), np.full(lanes, "", object)
        self._first, self._left = np.zeros(lanes), np.zeros(lanes)  # of the way to the goal's edge

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        self.observations[lanes] = self._bodies[lanes] = self._first[lanes] = self._left[lanes] = 0
        self._reasons[lanes] = ""
        for lane, course in zip(lanes.tolist(), generators.draws(lanes, self.course), strict=True):
            self._courses[lane] = course
            self._creatures.pop(lane, None)
            if self._given is not None:
                self._build(lane, self._given)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        for lane in lanes.tolist():
            self.rewards[lane] = 0
            if np.isnan(actions[lane]).any():
                self.rewards[lane], self._reasons[lane] = np.nan, "diverged"
            elif self._reasons[lane]:
                continue
            elif lane in self._creatures:
                self._move(lane, actions[lane].reshape(-1))
            else:
                self._build(lane, central_piece(np.rint((actions[lane].clip(-1, 1) + 1) * COUNTER_MUSCLE / 2)))
            self.ended[lane], self.expired[lane] = bool(reason := self._reasons[lane]), reason in ("late", "given up")

    def _build(self, lane: int, body: np.ndarray) -> None:
        self._bodies[lane] = body
        if not (body >= MUSCLE).any():
            self._reasons[lane] = "no muscle" if body.any() else "empty"
            return
        self._creatures[lane] = creature = Creature(body, self._courses[lane], self.options)
        distance, _ = creature.feel(self.observations[lane].reshape(-1, SENSES))
        self._first[lane] = self._left[lane] = distance - GOAL_RADIUS

    def _move(self, lane: int, action: np.ndarray) -> None:
        creature, first, all_cycles = self._creatures[lane], self._first[lane], self.options.cycles
        creature.move(action)
        distance, is_dropped = creature.feel(self.observations[lane].reshape(-1, SENSES))
        if creature.lattice.diverged or not np.isfinite(distance):
            self._reasons[lane] = "diverged"
            return
        left, (cycles, steps) = max(distance - GOAL_RADIUS, 0), divmod(creature.steps, STEPS_PER_CYCLE)
        self.rewards[lane], self._left[lane] = (self._left[lane] - left) / first, left
        if is_dropped:
            self._reasons[lane] = "dropped"
        elif not left:
            self._reasons[lane] = "arrived"
            self.rewards[lane] += 1 - creature.steps / (STEPS_PER_CYCLE * all_cycles) / 2
        elif cycles == all_cycles:
            self._reasons[lane] = "late"
        elif not steps and is_hopeless(1 - left / first, cycles, all_cycles, min(self.hope, 1)):
            self._reasons[lane] = "given up"

    def info(self) -> dict[str, np.ndarray]:
        voxels, muscles = ((self._bodies >= least).sum(axis=(1, 2, 3)) for least in (1, MUSCLE))
        return {
            "is_success": self._reasons == "arrived",
            "reason": self._reasons,
            "blew_up": self._reasons == "diverged",
            "body": self._bodies,
            "behaviour": np.stack([voxels / self._bodies[0].size, muscles / voxels.clip(min=1)], axis=1),
        }

    def draw(self, lane: int) -> np.ndarray:
        creature, reason = self._creatures.get(lane), self._reasons[lane]
        caption = reason
        if creature:
            caption = f"cycle {creature.steps / STEPS_PER_CYCLE:.1f}   " + (reason or f"{self._left[lane]:.1f} to go")
        shown = None if reason == "diverged" else creature
        return draw_course(self._courses[lane], shown, self.options.world, max(self.options.size), caption)

    def export(self, lane: int, suffix: str) -> bytes:
        """The body alone, which no such file can give its brain."""
        physics = {name: getattr(self.options, name) for name in Physics.model_fields}
        return exported(self._bodies[lane], suffix, Trial(**physics), in_grid=True)


def _in_grid(body: np.ndarray, size: tuple[int, int, int]) -> np.ndarray:
    """In the middle of its floor, unless it has the grid's shape: a brain may know each muscle by its place."""
    body = body if body.shape == size else cropped(body)
    spare = np.subtract(size, body.shape)
    before = spare // 2 * [1, 1, 0]
    return np.pad(body, np.stack([before, spare - before], axis=1))
