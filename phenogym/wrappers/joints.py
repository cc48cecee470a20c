"""The legged robots' faults, for Gymnasium's MuJoCo tasks."""

import math
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from phenogym.envs.faults import LOCKED, NOISE, OFFSET, WEAK, FaultOptions, FaultSource
from phenogym.envs.varying import Varying
from phenogym.errors import InputError

USUAL_SIZES = {"offset": 0.5, "noise": 0.6, "locked": 0.0, "weak": 0.6}
_ON_A_JOINT = 0  # MuJoCo's mjTRN_JOINT
_CHANGED = ("actuator_gear", "jnt_range", "jnt_limited")


def has_joints(env: gym.Env) -> bool:
    """Whether it is a MuJoCo task whose every motor drives a joint."""
    inner: Any = env.unwrapped
    kinds = getattr(getattr(inner, "model", None), "actuator_trntype", ())
    return hasattr(inner, "data") and hasattr(inner, "dt") and len(kinds) > 0 and bool(np.all(kinds == _ON_A_JOINT))


class JointFaults(gym.Wrapper, RecordConstructorArgs):
    """Faulty joints for a MuJoCo task, such as ``Ant-v5``. ``info["faulty"]`` says which are failing now.

    A fault lies in the robot, so the task still charges for the action that the agent chose. An episode starts as it
    would with no faults.

    Args:
        env: A task whose motors drive joints.
        faulty_joints: How many are faulty, or their names.
        strength: Multiplies that number, which is rounded up. `phenogym.robustness` sweeps it.
        options: The quadruped's ``fault``, ``fault_magnitude``, ``fault_seed``, ``redraw_faults`` and ``fault_onset``,
            with their ranges and lists. These motors give torques, so a magnitude is a share: of the greatest torque,
            or for "locked", of half the joint's range.

    Raises:
        InputError: The task has no such joints, or an option is wrong.
    """

    def __init__(self, env: gym.Env, faulty_joints: Any = 2, strength: float = 1.0, **options: Any) -> None:
        RecordConstructorArgs.__init__(self, faulty_joints=faulty_joints, strength=strength, **options)
        gym.Wrapper.__init__(self, env)
        if not has_joints(env):
            raise InputError(
                f"JointFaults needs one of Gymnasium's MuJoCo tasks, such as Ant-v5, not {env.unwrapped}. Our legged "
                "robots take faulty_joints as an option of their own."
            )
        self._task = cast(Any, env.unwrapped)
        model = self._task.model
        self._joints = model.actuator_trnid[:, 0].copy()
        names = [model.joint(joint).name or f"joint{joint}" for joint in self._joints]
        parsed = FaultOptions.parse({"faulty_joints": faulty_joints, **options}, "option of JointFaults")
        if parsed.fault_magnitude and max(parsed.fault_magnitude.values) > 1:
            raise InputError("These motors give torques, so fault_magnitude is a share. Give it a value from 0 to 1.")
        self._source = FaultSource(_scaled(parsed, strength, len(names)), names, USUAL_SIZES, 1.0, self._task.dt)
        self._sound = {name: getattr(model, name).copy() for name in _CHANGED}
        self._peaks = (
            np.abs(model.actuator_ctrlrange).max(axis=1) * model.actuator_gainprm[:, 0] * model.actuator_gear[:, 0]
        )
        self._rng, self._steps = np.random.default_rng(), 0
        self._faults = self._source.draw(self._rng)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._mend()
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:  # a stream apart from the task's own
            self._rng = np.random.default_rng(seed).spawn(1)[0]
        self._faults, self._steps = self._source.draw(self._rng), 0
        return observation, info | self._info()

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        faulty, sizes, kind, onset = self._faults
        if self._steps == onset and kind in (LOCKED, WEAK):
            self._task.model.actuator_gear[faulty, 0] *= 1 - sizes[faulty] if kind == WEAK else 0
            if kind == LOCKED:
                self._lock(self._joints[faulty], sizes[faulty])
        if self._steps >= onset and kind in (OFFSET, NOISE):
            torques = sizes * self._peaks * (self._rng.standard_normal(len(sizes)) if kind == NOISE else 1)
            self._task.data.qfrc_applied[self._task.model.jnt_dofadr[self._joints[faulty]]] = torques[faulty]
        self._steps += 1
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, info | self._info()

    def _lock(self, joints: np.ndarray, errors: np.ndarray) -> None:
        """Both of a joint's stops close on it."""
        model = self._task.model
        spans = np.where(model.jnt_limited[joints], np.ptp(model.jnt_range[joints], axis=1) / 2, math.pi)
        model.jnt_range[joints] = (self._task.data.qpos[model.jnt_qposadr[joints]] + errors * spans)[:, None]
        model.jnt_limited[joints] = True

    def _mend(self) -> None:
        for name, values in self._sound.items():
            getattr(self._task.model, name)[...] = values

    def _info(self) -> dict[str, np.ndarray]:
        return {"faulty": self._faults.faulty & (self._steps >= self._faults.onset)}


def _scaled(options: FaultOptions, strength: float, most: int) -> FaultOptions:
    if strength == 1:
        return options
    if not (isinstance(count := options.faulty_joints, Varying) and 0 <= strength < math.inf):
        raise InputError(f"Bad strength = {strength!r}: use a number from 0 up, with a number as faulty_joints.")
    values = tuple(min(math.ceil(one * strength - 1e-9), most) for one in count.values)
    return options.model_copy(update={"faulty_joints": Varying(values, count.is_range)})
