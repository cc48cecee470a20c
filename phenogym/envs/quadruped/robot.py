"""The robot's description, and what follows from a pose alone, whichever engine made it.

A pose is MuJoCo's ``qpos``: the torso's position, its quaternion with w first, then the joint angles.
"""

import math
from typing import Any, NamedTuple

import mujoco
import numpy as np

from phenogym.compiled import inline
from phenogym.settings import ASSETS

LEGS = ("front_left", "back_left", "back_right", "front_right")
JOINTS = tuple(f"{leg}_{joint}" for leg in LEGS for joint in ("hip", "splay", "knee"))
FIRST_ANGLE = 7
CONTROL_STEP = 0.02  # seconds
Point = tuple[float, float, float]


REACH = (math.radians(40), math.radians(15), math.radians(50))
"""The targets of a leg's hip, splay and knee under an action of 1."""


def load_model() -> Any:
    return mujoco.MjModel.from_xml_string((ASSETS / "robots" / "quadruped-v1.xml").read_text(encoding="utf-8"))


class Build(NamedTuple):
    """The model's measures, in metres."""

    torso: np.ndarray  # half sizes
    hips: np.ndarray  # (legs, 2): where each thigh hangs from the torso
    segment: float  # the length of a thigh, and of a shin
    radius: float

    @classmethod
    def of(cls, model: Any) -> "Build":
        hips = np.array([model.body(f"{leg}_hip").pos + model.body(f"{leg}_thigh").pos for leg in LEGS])
        radius, half_length, _ = model.geom(f"{LEGS[0]}_shin").size.tolist()
        return cls(model.geom("torso").size.copy(), hips[:, :2].copy(), 2 * half_length, radius)


@inline
def upward(pose: np.ndarray) -> Point:
    """The world's z axis, as the torso sees it."""
    w, x, y, z = pose[3], pose[4], pose[5], pose[6]
    return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)


@inline
def attitude(pose: np.ndarray) -> Point:
    """Roll, pitch and yaw."""
    w, x, y, z = pose[3], pose[4], pose[5], pose[6]
    ahead, left, up = upward(pose)
    yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return math.atan2(left, up), -math.asin(min(max(ahead, -1.0), 1.0)), yaw


@inline
def height_of(point: Point, pose: np.ndarray, up: Point) -> float:
    return pose[2] + point[0] * up[0] + point[1] * up[1] + point[2] * up[2]


@inline
def leg_points(build: Build, pose: np.ndarray, leg: int) -> tuple[Point, Point, Point]:
    """The hip, knee and foot, as the torso sees them."""
    first = FIRST_ANGLE + 3 * leg
    swing, splay, bend = pose[first], pose[first + 1], pose[first + 2]
    turns = (math.cos(swing), math.sin(swing), math.cos(splay), math.sin(splay))
    hip, length = (build.hips[leg, 0], build.hips[leg, 1], 0.0), build.segment
    foot = _from_thigh(hip, turns, -length * math.sin(bend), -length * (1 + math.cos(bend)))
    return hip, _from_thigh(hip, turns, 0.0, -length), foot


@inline
def _from_thigh(hip: Point, turns: tuple[float, float, float, float], x: float, z: float) -> Point:
    cos_swing, sin_swing, cos_splay, sin_splay = turns
    y, z = -sin_splay * z, cos_splay * z
    return hip[0] + cos_swing * x + sin_swing * z, hip[1] + y, cos_swing * z - sin_swing * x
