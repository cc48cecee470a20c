"""The robot and waypoint fitness of Risi and Stanley's hard maze (2012)."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from phenogym.compiled import inline, lean_kernel
from phenogym.envs.maze import physics
from phenogym.envs.maze.layout import MAX_WAYPOINTS, Layout, load_layout
from phenogym.envs.maze.physics import COS, HEADING, NEAREST, NEW_X, NEW_Y, SIN, X, Y
from phenogym.envs.maze.simulation import MazeOptions, MazeSimulation, OneMazeSimulation

RADIUS = 10.5
GOAL_RADIUS = 35.0
WAYPOINT_RADIUS = 20.0
TIME_STEP = 0.099  # seconds
TOP_SPEED = 20.0  # units a second
TOP_TURN_RATE = 4.28  # radians a second
RAY_ANGLES = tuple(np.linspace(-1.3398, 1.3398, 5).tolist())  # radians, left first
RAY_RANGE = 40.0  # beyond the robot's rim
BLIND_READING = 0.25  # readings up to this become 0
GOAL_FITNESS = 10.0


class HardMazeOptions(MazeOptions):
    layout: Annotated[Layout, BeforeValidator(load_layout)] = load_layout("risi")


class WaypointSimulation(MazeSimulation):
    """The robot and its fitness, in whatever mazes the lanes have."""

    radius, goal_radius, ray_angles, ray_reach, motors = RADIUS, GOAL_RADIUS, RAY_ANGLES, RADIUS + RAY_RANGE, 3
    action_names = ("left", "forward", "right")

    def __init__(self, options: Any, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.waypoints, self.waypoint_counts = np.zeros((lanes, MAX_WAYPOINTS, 2)), np.zeros(lanes, np.int64)
        self.scales, self._marks = np.ones(lanes), np.zeros(lanes, np.int64)

    def set_waypoints(self, lanes: Any, layout: Layout) -> None:
        points = layout.waypoints or [layout.goal]  # with none at all there would be nothing to climb
        self.waypoints[lanes, : len(points)], self.waypoint_counts[lanes] = points, len(points)
        self.scales[lanes] = layout.scale

    def _advance(self, lanes: np.ndarray, actions: np.ndarray, moving: bool) -> None:
        _advance(
            lanes, actions, moving, self.state, self.scratch, self.walls, self.goals, self.waypoints,
            self.waypoint_counts, self.scales, self._marks, self.observations, self.rewards, self.ended, self.solved,
        )  # fmt: skip

    def _marked_waypoints(self, lane: int) -> list[bool]:
        return [bool(self._marks[lane] >> index & 1) for index in range(self.waypoint_counts[lane])]


class HardMazeSimulation(OneMazeSimulation, WaypointSimulation):
    Options = HardMazeOptions

    def __init__(self, options: MazeOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.set_waypoints(slice(None), self.layout)


@lean_kernel
def _advance(
    lanes: np.ndarray, actions: np.ndarray, moving: bool, state: np.ndarray, scratch: np.ndarray,
    walls: np.ndarray, goals: np.ndarray, waypoints: np.ndarray, counts: np.ndarray, scales: np.ndarray,
    marks: np.ndarray, observations: np.ndarray, rewards: np.ndarray, ended: np.ndarray, solved: np.ndarray,
) -> None:  # fmt: skip
    """Turn, drive, sense and score. An action is (left, forward, right)."""
    for i, lane in enumerate(lanes):
        advance = 0.0
        if moving:
            turn = physics.unit_interval(actions[lane, 2]) - physics.unit_interval(actions[lane, 0])
            state[lane, HEADING] += TOP_TURN_RATE * turn * TIME_STEP
            advance = TOP_SPEED * physics.unit_interval(actions[lane, 1]) * TIME_STEP
        scratch[COS, i], scratch[SIN, i] = math.cos(state[lane, HEADING]), math.sin(state[lane, HEADING])
        scratch[NEW_X, i] = state[lane, X] + advance * scratch[COS, i]
        scratch[NEW_Y, i] = state[lane, Y] + advance * scratch[SIN, i]
    physics.move(lanes, state, scratch, walls, RADIUS)

    for ray, angle in enumerate(RAY_ANGLES):
        physics.cast_ray(len(lanes), scratch, walls, angle)
        for i, lane in enumerate(lanes):
            reading = min((scratch[NEAREST, i] - RADIUS) / RAY_RANGE, 1.0)
            observations[lane, ray] = reading if reading > BLIND_READING else 0.0
    physics.sense_goal(lanes, scratch, goals, observations)

    for i, lane in enumerate(lanes):
        if not moving:
            marks[lane] = 0
            continue
        for index in range(counts[lane]):
            x, y = waypoints[lane, index, 0], waypoints[lane, index, 1]
            if not marks[lane] >> index & 1 and _reaches(scratch, walls, i, x, y, WAYPOINT_RADIUS):
                marks[lane] |= 1 << index
        fitness = _waypoint_fitness(state, lane, waypoints[lane, : counts[lane]], scales[lane], marks)
        solved[lane] = ended[lane] = _reaches(scratch, walls, i, goals[lane, 0], goals[lane, 1], GOAL_RADIUS)
        if solved[lane]:
            fitness = max(GOAL_FITNESS, counts[lane] + 3.0)
        rewards[lane] = physics.pay(state, lane, fitness)
        if math.isnan(actions[lane, 0] + actions[lane, 1] + actions[lane, 2]):
            rewards[lane], ended[lane] = np.nan, True


@inline
def _reaches(scratch: np.ndarray, walls: np.ndarray, i: int, x: float, y: float, radius: float) -> bool:
    gap_x, gap_y = scratch[NEW_X, i] - x, scratch[NEW_Y, i] - y
    return gap_x * gap_x + gap_y * gap_y < radius * radius and physics.in_sight(scratch, walls, i, x, y)


@inline
def _waypoint_fitness(state: np.ndarray, lane: int, waypoints: np.ndarray, scale: float, marks: np.ndarray) -> float:
    """n + 1 − d / scale, after an unbroken run of n marked waypoints and at distance d from the next."""
    for index in range(len(waypoints)):
        if not marks[lane] >> index & 1:
            return index + 1 - physics.distance_to(state, lane, waypoints[index, 0], waypoints[index, 1]) / scale
    return float(len(waypoints))
