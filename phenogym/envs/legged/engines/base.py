"""What the rules ask of an engine."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from phenogym.envs.legged.robot import CONTROL_STEP, Robot


class Engine(ABC):
    max_lanes: ClassVar[int] = 256

    def __init__(self, robot: Robot, lanes: int, time_step: float | None) -> None:
        self.robot, self.substeps = robot, substeps_of(time_step or robot.model.opt.timestep)
        self.poses = np.zeros((lanes, robot.model.nq))
        """A row for each lane. One that has blown up holds NaN."""
        self.targets = np.zeros((lanes, len(robot.motors)))

    @abstractmethod
    def reset(self, lanes: np.ndarray, poses: np.ndarray, friction: np.ndarray | None, load: np.ndarray | None) -> None:
        """Put robots at rest in `poses`, with nothing left of the past.

        `friction` replaces the file's, and `load` is kilograms at the centre of mass of the torso's own body.
        """

    @abstractmethod
    def step(self, lanes: np.ndarray) -> None:
        """Drive toward `targets` for a control step."""

    def close(self) -> None:  # noqa: B027 (most engines hold nothing to release)
        pass


def substeps_of(time_step: float) -> int:
    return math.ceil(CONTROL_STEP / time_step - 1e-6)
