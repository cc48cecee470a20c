"""The five tasks. Each says only what an episode draws."""

import math
from functools import cached_property

import numpy as np

from phenogym.envs.softbot.courses.creature import Course
from phenogym.envs.softbot.courses.options import CarryOptions, RoughOptions, RunOptions, StairsOptions, SwimOptions
from phenogym.envs.softbot.courses.simulation import CourseSimulation
from phenogym.envs.softbot.terrain import Terrain

BEARINGS = {"run": 60, "stairs": 45, "rough": 45, "carry": 45, "swim": 45}  # degrees to either side of x
SPREAD = 0.2  # of the distance, so that no one route passes all goals
CLIMB = 20  # degrees above or below the level, in water
TREADS, RISER = (4, 7), 0.5  # voxels along x
BUMP = 2  # voxels between the rough ground's samples
BOX_SHIFT = 0.4  # voxels


class RunSimulation(CourseSimulation):
    Options = RunOptions

    def course(self, rng: np.random.Generator) -> Course:
        return Course(_goal(rng, self.options.distance, BEARINGS["run"]), self._terrain)

    @cached_property
    def _terrain(self) -> Terrain | None:
        if self.options.terrain is None:
            return None
        heights, spacing = np.array(self.options.terrain), self.options.terrain_spacing
        x, y = (1 - np.array(heights.shape)) * spacing / 2
        return Terrain(heights, spacing, (x, y))


class StairsSimulation(CourseSimulation):
    Options = StairsOptions

    def course(self, rng: np.random.Generator) -> Course:
        goal, distance = _goal(rng, self.options.distance, BEARINGS["stairs"]), (1 + SPREAD) * self.options.distance
        treads = rng.uniform(*TREADS, math.ceil(distance / TREADS[0]))
        edges = self.options.size[0] / 2 + 1 - TREADS[0] + treads.cumsum()
        climbed = np.searchsorted(edges[edges < distance], np.arange(0, distance + 1, RISER))
        return Course(goal, Terrain(self.options.rise * climbed[:, None], RISER))


class RoughSimulation(CourseSimulation):
    Options = RoughOptions

    def course(self, rng: np.random.Generator) -> Course:
        goal, reach = _goal(rng, self.options.distance, BEARINGS["rough"]), math.ceil(self.options.distance / BUMP) + 4
        x, y = BUMP * np.mgrid[-reach // 2 : reach + 1, -reach : reach + 1]
        is_rough = (np.hypot(x, y) > max(self.options.size) / 2 + BUMP) & (x > x.min()) & (x < x.max())
        heights = rng.uniform(0, self.options.roughness, x.shape) * is_rough * (np.abs(y) < y.max())
        return Course(goal, Terrain(heights, BUMP, (x.min(), y.min())))


class CarrySimulation(RunSimulation):
    Options = CarryOptions

    def course(self, rng: np.random.Generator) -> Course:
        goal = _goal(rng, self.options.distance, BEARINGS["carry"])
        return Course(goal, self._terrain, rng.uniform(-BOX_SHIFT, BOX_SHIFT, 2))


class SwimSimulation(CourseSimulation):
    Options = SwimOptions

    def course(self, rng: np.random.Generator) -> Course:
        return Course(_goal(rng, self.options.distance, BEARINGS["swim"], CLIMB))


def _goal(rng: np.random.Generator, distance: float, bearing: float, climb: float = 0) -> np.ndarray:
    yaw, pitch = np.radians(rng.uniform(-1, 1, 2) * [bearing, climb])
    return (
        distance
        * rng.uniform(1 - SPREAD, 1 + SPREAD)
        * np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    )
