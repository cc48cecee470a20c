"""What happens before and after each step of the physics: commands, senses, falls and pay."""

import math
from typing import NamedTuple

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.envs.quadruped.faults import OFFSET, spoil
from phenogym.envs.quadruped.robot import (
    CONTROL_STEP,
    FIRST_ANGLE,
    JOINTS,
    LEGS,
    REACH,
    Build,
    attitude,
    height_of,
    leg_points,
    upward,
)

CLOCK_RATE = 20.0  # radians a second
SENSOR_LIMIT = 4.0
TOUCH = 0.002  # metres between a foot and the floor that still count as contact
DEAD_ZONE = 0.05  # radians; a target this near its joint asks for neither direction
LARGEST_LEAP = 1.0  # metres in a control step, beyond which the physics has blown up
SETTLING = 50  # steps, in which any robot moves all its legs at once, and which coordination leaves out
STILL = 1e-4  # m²; a foot whose squared strides sum to less has hardly moved, and is in step with none
_LEGS, _JOINTS = len(LEGS), len(JOINTS)

LANE = np.dtype(
    [
        ("steps", "i8"), ("reversals", "i8"), ("distance", "f8"), ("place", "f8", 3), ("coordination", "f8"),
        ("fell", "?"), ("jittered", "?"), ("blew_up", "?"), ("bad_action", "?"),
        ("touching", "u1", _LEGS), ("reach", "f8", _LEGS), ("stride", "f8", _LEGS), ("products", "f8", (_LEGS, _LEGS)),
        ("faulty", "u1", _JOINTS), ("failing", "u1", _JOINTS), ("sizes", "f8", _JOINTS), ("held", "f8", _JOINTS),
        ("direction", "i8", _JOINTS), ("stance", "i8", _LEGS),
    ],
    align=True,
)  # fmt: skip
"""A lane's state. A `faulty` joint is `failing` from the onset on. `reach` is how far ahead each foot is, and
`stance` how many steps it has spent on the floor."""


class Conditions(NamedTuple):
    fault: int
    onset: int  # steps
    max_reversals: int


@kernel
def command(
    lanes: np.ndarray, actions: np.ndarray, conditions: Conditions, states: np.ndarray, streams: np.ndarray,
    poses: np.ndarray, targets: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        state = states[lane]
        for joint in range(_JOINTS):
            action, angle = actions[lane, joint], poses[lane, FIRST_ANGLE + joint]
            if math.isnan(action):
                state["bad_action"], action = True, 0
            target = REACH[joint % 3] * min(max(action, -1), 1)
            error = target - _sensed(state, conditions, joint, angle)
            if abs(error) > DEAD_ZONE:
                state["reversals"] += error * state["direction"][joint] < 0
                state["direction"][joint] = 1 if error > 0 else -1
            if state["failing"][joint]:
                size, held = state["sizes"][joint], state["held"][joint]
                target = spoil(conditions.fault, size, target, angle, held, streams, lane)
            targets[lane, joint] = target
        state["steps"] += 1


@kernel
def judge(
    lanes: np.ndarray, conditions: Conditions, build: Build, states: np.ndarray, poses: np.ndarray,
    observations: np.ndarray, rewards: np.ndarray, ended: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        state, pose = states[lane], poses[lane]
        leap = 0.0
        for axis in range(3):
            leap += (pose[axis] - state["place"][axis]) ** 2
        state["blew_up"] = not (leap < LARGEST_LEAP**2 and math.isfinite(pose.sum()))
        state["jittered"] = 0 < conditions.max_reversals < state["reversals"]
        if not state["blew_up"]:
            _sense(state, conditions, build, pose, observations[lane])
        forfeit = state["blew_up"] or state["jittered"]
        distance = 0.0 if forfeit else math.hypot(pose[0], pose[1])
        rewards[lane] = np.nan if state["bad_action"] else distance - state["distance"]
        state["distance"], ended[lane] = distance, forfeit or state["fell"] or state["bad_action"]


@inline
def _sensed(state: np.ndarray, conditions: Conditions, joint: int, angle: float) -> float:
    """An offset is hidden from the joint's sensor."""
    return angle - state["sizes"][joint] if conditions.fault == OFFSET and state["failing"][joint] else angle


@inline
def _sense(state: np.ndarray, conditions: Conditions, build: Build, pose: np.ndarray, observation: np.ndarray) -> None:
    if state["steps"] == conditions.onset:
        for joint in range(_JOINTS):
            state["failing"][joint], state["held"][joint] = state["faulty"][joint], pose[FIRST_ANGLE + joint]
    up, (roll, pitch, yaw) = upward(pose), attitude(pose)
    shared = (roll, pitch, yaw, math.pi * math.sin(CLOCK_RATE * CONTROL_STEP * state["steps"]))
    lowest = pose[2]
    for axis in range(3):
        lowest -= build.torso[axis] * abs(up[axis])
        state["place"][axis] = pose[axis]
    for leg in range(_LEGS):
        hip, knee, foot = leg_points(build, pose, leg)
        lowest = min(lowest, min(height_of(hip, pose, up), height_of(knee, pose, up)) - build.radius)
        state["touching"][leg] = height_of(foot, pose, up) < build.radius + TOUCH
        state["stance"][leg] += state["touching"][leg]
        state["stride"][leg] = foot[0] - state["reach"][leg] if state["steps"] > SETTLING else 0.0
        state["reach"][leg] = foot[0]
        for joint in range(3 * leg, 3 * leg + 3):
            angle = _sensed(state, conditions, joint, pose[FIRST_ANGLE + joint])
            observation[2 * leg + joint] = min(max(angle, -SENSOR_LIMIT), SENSOR_LIMIT)
        observation[5 * leg + 3], observation[5 * leg + 4] = state["touching"][leg], shared[leg]
    state["fell"] = lowest < 0
    _coordinate(state)


@inline
def _coordinate(state: np.ndarray) -> None:
    """The mean, over pairs of feet, of the absolute correlation of their speeds along the torso."""
    products, total = state["products"], 0.0
    for a in range(_LEGS):
        for b in range(a, -1, -1):
            products[a, b] += state["stride"][a] * state["stride"][b]
            if b < a and min(products[a, a], products[b, b]) > STILL:
                total += abs(products[a, b]) / math.sqrt(products[a, a] * products[b, b])
    state["coordination"] = total / (_LEGS * (_LEGS - 1) // 2)
