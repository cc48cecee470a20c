"""MuJoCo, which is the judge of every gait."""

import copy
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import Batch

from phenogym.envs.legged.engines.base import Engine
from phenogym.envs.legged.robot import CONTROL_STEP, Robot

_UNSTABLE = [int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{name}")) for name in ("QPOS", "QVEL", "QACC")]
_BY_LANE = ("geom_friction", "pair_friction", "body_mass", "body_subtreemass")


class MujocoEngine(Engine):
    def __init__(self, robot: Robot, lanes: int, time_step: float | None) -> None:
        super().__init__(robot, lanes, time_step)
        self._open()

    def _open(self) -> None:
        model = copy.copy(self.robot.model)
        model.opt.timestep = CONTROL_STEP / self.substeps
        self.batch = Batch(model, len(self.poses), nthread=1)
        self._qpos, self._ctrl = self.batch.qpos, self.batch.ctrl

    def reset(self, lanes: np.ndarray, poses: np.ndarray, friction: np.ndarray | None, load: np.ndarray | None) -> None:
        batch, model = self.batch, self.robot.model
        if friction is not None:
            batch.expand("geom_friction")[lanes, :, 0] = friction[:, None]
            if model.npair:
                batch.expand("pair_friction")[lanes, :, :2] = friction[:, None, None]
        if load is not None:  # the contacts stay as soft as they were, so set_const is not called
            torso = model.jnt_bodyid[0]
            batch.expand("body_mass")[lanes, torso] = model.body_mass[torso] + load
            for body in (0, torso):
                batch.expand("body_subtreemass")[lanes, body] = model.body_subtreemass[body] + load
        batch.reset(lanes, stage=mujoco.mjtStage.mjSTAGE_NONE)
        self.poses[lanes] = self._qpos[lanes] = poses

    def step(self, lanes: np.ndarray) -> None:
        self._ctrl[...] = self.targets
        try:
            self.batch.step(lanes, self.substeps)
        except mujoco.batch.SimulationError as error:
            self._qpos[error.ids] = np.nan
        if self.batch.warning.any():  # MuJoCo puts an unstable robot back at the start, and only counts a warning
            self._qpos[self.batch.warning[:, _UNSTABLE, 1].any(axis=1)] = np.nan
        self.poses[...] = self._qpos

    def __getstate__(self) -> tuple[Any, ...]:
        own = {name: value for name, value in vars(self).items() if name not in ("batch", "_qpos", "_ctrl")}
        by_lane = {name: rows.copy() for name in _BY_LANE if (rows := self.batch.expanded(name)) is not None}
        return own, by_lane, self.batch.state.copy()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        vars(self).update(state[0])
        self._open()
        for name, rows in state[1].items():
            self.batch.expand(name)[...] = rows
        self.batch.state[...] = state[2]
