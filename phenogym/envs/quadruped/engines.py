"""The physics engines. Each takes joint targets and gives poses; all rules lie outside them."""

import math
from typing import Any, Protocol

import mujoco
import numpy as np
from mujoco.batch import Batch

from phenogym.envs.quadruped.robot import CONTROL_STEP

_UNSTABLE = [int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{name}")) for name in ("QPOS", "QVEL", "QACC")]


class Engine(Protocol):
    poses: np.ndarray
    """A row for each lane. One that has blown up holds NaN."""
    targets: np.ndarray

    def reset(self, lanes: np.ndarray, poses: np.ndarray) -> None:
        """Put robots at rest in `poses`, with nothing left of the past."""

    def step(self, lanes: np.ndarray) -> None:
        """Drive toward `targets` for a control step."""

    def close(self) -> None: ...


def substeps_of(time_step: float) -> int:
    return math.ceil(CONTROL_STEP / time_step - 1e-6)


class MujocoEngine:
    def __init__(self, model: Any, lanes: int, time_step: float | None) -> None:
        self._substeps = substeps_of(time_step or model.opt.timestep)
        model.opt.timestep = CONTROL_STEP / self._substeps
        self.batch = Batch(model, lanes, nthread=1)
        self.poses, self.targets = self.batch.qpos, self.batch.ctrl

    def reset(self, lanes: np.ndarray, poses: np.ndarray) -> None:
        self.batch.reset(lanes, stage=mujoco.mjtStage.mjSTAGE_NONE)
        self.poses[lanes] = poses

    def step(self, lanes: np.ndarray) -> None:
        try:
            self.batch.step(lanes, self._substeps)
        except mujoco.batch.SimulationError as error:
            self.poses[error.ids] = np.nan
        if self.batch.warning.any():  # MuJoCo puts an unstable robot back at the start, and only counts a warning
            self.poses[self.batch.warning[:, _UNSTABLE, 1].any(axis=1)] = np.nan

    def close(self) -> None:
        pass

    def __reduce__(self) -> tuple[Any, ...]:
        model = self.batch.model
        return type(self), (model, self.batch.nsim, model.opt.timestep), self.batch.state.copy()

    def __setstate__(self, state: np.ndarray) -> None:
        self.batch.state[:] = state
