"""The robot and objective of Lehman and Stanley's deceptive mazes (2011)."""

import math
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator

from phenogym.compiled import inline, lean_kernel
from phenogym.envs.maze import physics
from phenogym.envs.maze.layout import Layout, load_layout
from phenogym.envs.maze.physics import COS, HEADING, NEAREST, NEW_X, NEW_Y, SIN, SPEED, TURN_RATE, X, Y
from phenogym.envs.maze.simulation import MazeOptions, OneMazeSimulation

RADIUS = 8.0
GOAL_RADIUS = 5.0
TOP_RATE = 3.0  # units a step for speed, degrees a step for turning
RAY_ANGLES = tuple(math.radians(degrees) for degrees in (-90, -45, 0, 45, 90, 180))
RAY_RANGE = 100.0  # from the robot's centre
FITNESS_AT_GOAL = 300.0


class DeceptiveMazeOptions(MazeOptions):
    layout: Annotated[Layout, BeforeValidator(load_layout)] = load_layout("hard")


class DeceptiveMazeSimulation(OneMazeSimulation):
    Options = DeceptiveMazeOptions
    radius, goal_radius, ray_angles, ray_reach, motors = RADIUS, GOAL_RADIUS, RAY_ANGLES, RAY_RANGE, 2
    action_names = ("turn", "speed")

    def _advance(self, lanes: np.ndarray, actions: np.ndarray, moving: bool) -> None:
        _advance(
            lanes, actions, moving, self.state, self.scratch, self.walls, self.goals,
            self.observations, self.rewards, self.ended, self.solved,
        )  # fmt: skip


@lean_kernel
def _advance(
    lanes: np.ndarray, actions: np.ndarray, moving: bool, state: np.ndarray, scratch: np.ndarray,
    walls: np.ndarray, goals: np.ndarray,
    observations: np.ndarray, rewards: np.ndarray, ended: np.ndarray, solved: np.ndarray,
) -> None:  # fmt: skip
    """Accelerate, drive along the old heading, turn, sense and score. An action is (turn, speed)."""
    for i, lane in enumerate(lanes):
        if moving:
            state[lane, TURN_RATE] = _accelerate(state[lane, TURN_RATE], actions[lane, 0])
            state[lane, SPEED] = _accelerate(state[lane, SPEED], actions[lane, 1])
        scratch[NEW_X, i] = state[lane, X] + state[lane, SPEED] * math.cos(state[lane, HEADING])
        scratch[NEW_Y, i] = state[lane, Y] + state[lane, SPEED] * math.sin(state[lane, HEADING])
        state[lane, HEADING] += math.radians(state[lane, TURN_RATE])
        scratch[COS, i], scratch[SIN, i] = math.cos(state[lane, HEADING]), math.sin(state[lane, HEADING])
    physics.move(lanes, state, scratch, walls, RADIUS)

    for ray, angle in enumerate(RAY_ANGLES):
        physics.cast_ray(len(lanes), scratch, walls, angle)
        for i, lane in enumerate(lanes):
            observations[lane, ray] = min(scratch[NEAREST, i] / RAY_RANGE, 1.0)
    physics.sense_goal(lanes, scratch, goals, observations)

    if moving:
        for lane in lanes:
            distance = physics.distance_to(state, lane, goals[lane, 0], goals[lane, 1])
            solved[lane] = ended[lane] = distance < GOAL_RADIUS
            rewards[lane] = physics.pay(state, lane, FITNESS_AT_GOAL - distance)
            if math.isnan(actions[lane, 0] + actions[lane, 1]):
                rewards[lane], ended[lane] = np.nan, True


@inline
def _accelerate(rate: float, output: float) -> float:
    return min(max(rate + physics.unit_interval(output) - 0.5, -TOP_RATE), TOP_RATE)
