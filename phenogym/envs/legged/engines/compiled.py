"""Our own physics, for training: MuJoCo's equations, for a vector of robots at once."""

from functools import cached_property
from typing import Any

import numpy as np

from phenogym.compiled import Call, bound
from phenogym.compiled.formulas import records
from phenogym.envs.legged.dynamics.bodies import LIMB, LINK, TORSO
from phenogym.envs.legged.dynamics.constraints import contact_record, stop_record
from phenogym.envs.legged.dynamics.stepping import FOOT_STATE, JOINT_STATE, TORSO_STATE, advance
from phenogym.envs.legged.dynamics.tables import tables_of
from phenogym.envs.legged.engines.base import Engine
from phenogym.envs.legged.robot import Robot


class CompiledEngine(Engine):
    def __init__(self, robot: Robot, lanes: int, time_step: float | None) -> None:
        super().__init__(robot, lanes, time_step)
        self.tables = tables_of(robot, self.substeps)
        self.torso_states = np.zeros(lanes, TORSO_STATE)
        self.joint_states = np.zeros((lanes, len(self.tables.joints)), JOINT_STATE)
        self.foot_states = np.zeros((lanes, len(self.tables.feet)), FOOT_STATE)

    def reset(self, lanes: np.ndarray, poses: np.ndarray, friction: np.ndarray | None, load: np.ndarray | None) -> None:
        self.poses[lanes] = poses
        self.torso_states[lanes] = self.joint_states[lanes] = self.foot_states[lanes] = 0
        self.torso_states["load"][lanes] = 0 if load is None else load
        self.foot_states["mu"][lanes] = self.tables.feet["mu"] if friction is None else friction[:, None]

    def step(self, lanes: np.ndarray) -> None:
        code, arguments = self._advance
        code(lanes, *arguments)

    @cached_property
    def _advance(self) -> Call:
        _, joints, feet = self.tables
        depth = joints["path"].shape[1]
        return bound(
            advance, *self.tables, self.poses, self.targets, self.torso_states, self.joint_states, self.foot_states,
            records(1, TORSO), records(len(joints) + 1, LINK), records(int(joints["limb"].max()) + 1, LIMB),
            records(len(feet), contact_record(depth)), records(len(joints), stop_record(depth)),
            np.zeros((2, len(joints) + len(feet)), np.uint64),
        )  # fmt: skip

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_advance"}
