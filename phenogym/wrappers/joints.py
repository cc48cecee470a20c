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
        self._peaks = (
            np.abs(model.actuator_ctrlrange).max(axis=1) * model.actuator_gainprm[:, 0] * model.actuator_gear[:, 0]
        )
        self._rng = np.random.default_rng()
        self._begin()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:  # a stream apart from the task's own
            self._rng = np.random.default_rng(seed).spawn(1)[0]
        self._begin()
        return observation, self._told(info)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """The robot is faulty only during a step, so nothing is left behind in it."""
        model, data = self._task.model, self._task.data
        changed = (model.actuator_gear, model.jnt_range, model.jnt_limited, data.qfrc_applied)
        sound, before = [array.copy() for array in changed], data.time
        try:
            if self._is_failing:
                self._spoil(model, data)
            observation, reward, terminated, truncated, info = self.env.step(action)
        finally:
            for array, values in zip(changed, sound, strict=True):
                array[...] = values
        if data.time <= before:  # a wrapper within has begun another episode
            self._begin()
        return observation, reward, terminated, truncated, self._told(info)

    def _begin(self) -> None:
        self._faults, self._start = self._source.draw(self._rng), self._task.data.time
        self._held: np.ndarray | None = None

    @property
    def _is_failing(self) -> bool:
        return bool(round((self._task.data.time - self._start) / self._task.dt) >= self._faults.onset)

    def _spoil(self, model: Any, data: Any) -> None:
        faulty, sizes, kind, _ = self._faults
        joints = self._joints[faulty]
        if kind in (OFFSET, NOISE):
            torques = sizes * self._peaks * (self._rng.standard_normal(len(sizes)) if kind == NOISE else 1)
            data.qfrc_applied[model.jnt_dofadr[joints]] += torques[faulty]
            return
        model.actuator_gear[faulty, 0] *= 1 - sizes[faulty] if kind == WEAK else 0
        if kind == LOCKED:  # both of a joint's stops close on it
            if self._held is None:
                low, high = np.where(model.jnt_limited[joints, None], model.jnt_range[joints], [-np.inf, np.inf]).T
                spans = np.where(model.jnt_limited[joints], (high - low) / 2, math.pi)
                self._held = (data.qpos[model.jnt_qposadr[joints]].clip(low, high) + sizes[faulty] * spans).clip(
                    low, high
                )
            model.jnt_range[joints], model.jnt_limited[joints] = self._held[:, None], True

    def _told(self, info: dict[str, Any]) -> dict[str, Any]:
        return info | {"faulty": (self._faults.faulty & self._is_failing) | info.get("faulty", False)}


def _scaled(options: FaultOptions, strength: float, most: int) -> FaultOptions:
    if strength == 1:
        return options
    if not (isinstance(count := options.faulty_joints, Varying) and 0 <= strength < math.inf):
        raise InputError(f"Bad strength = {strength!r}: use a number from 0 up, with a number as faulty_joints.")
    values = tuple(min(math.ceil(one * strength - 1e-9), most) for one in count.values)
    return options.model_copy(update={"faulty_joints": Varying(values, count.is_range)})
