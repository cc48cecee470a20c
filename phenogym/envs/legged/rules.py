"""What happens before and after each step of the physics: commands, senses, falls and pay."""

import math
from typing import Any

import numpy as np

from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.streams import next_normal
from phenogym.envs.faults import LOCKED, NOISE, OFFSET
from phenogym.envs.legged.robot import CONTROL_STEP
from phenogym.envs.legged.tree import FIRST_ANGLE

CLOCK_RATE = 20.0  # radians a second
SENSOR_LIMIT = 4.0
TOUCH = 0.002  # metres between a foot and the floor that still count as contact
DEAD_ZONE = 0.05  # radians; a target this near its joint asks for neither direction
REVERSAL_STEPS = 300  # each time that this many begin, an episode is allowed `max_reversals` more
LARGEST_LEAP = 1.0  # metres in a control step, beyond which the physics has blown up
SETTLING = 50  # steps, in which any robot moves all its legs at once, and which coordination leaves out
STILL = 1e-4  # m²; a foot whose squared strides sum to less has hardly moved, and is in step with none

LANE = np.dtype(
    [
        ("steps", "i8"), ("reversals", "i8"), ("distance", "f8"), ("place", "f8", 3), ("fault", "i8"), ("onset", "i8"),
        ("failing", "?"), ("fell", "?"), ("jittered", "?"), ("blew_up", "?"), ("bad_action", "?"),
    ],
    align=True,
)  # fmt: skip
"""Its faulty joints are `failing` from the onset on."""
JOINT = np.dtype([("size", "f8"), ("held", "f8"), ("direction", "i4"), ("faulty", "?")], align=True)
"""`held` is its angle at the onset."""
LEG = np.dtype([("ahead", "f8"), ("stride", "f8"), ("stance", "i4"), ("touching", "?")], align=True)
"""`stance` is how many steps its foot has spent on the floor."""


@lean_kernel
def command(
    lanes: np.ndarray, actions: np.ndarray, motors: np.ndarray, states: np.ndarray, joints: np.ndarray,
    streams: np.ndarray, poses: np.ndarray, targets: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        state, reversals = states[lane], 0
        for number in range(len(motors)):
            motor, joint, action = motors[number], joints[lane, number], actions[lane, number]
            if math.isnan(action):
                state.bad_action, action = True, np.float32(0)
            target, angle = motor.centre + motor.reach * min(max(action, -1), 1), poses[lane, motor.angle]
            error = target - _sensed(state, joint, angle)
            direction = np.int32(error > DEAD_ZONE) - np.int32(error < -DEAD_ZONE)
            reversals += direction * joint.direction < 0
            joint.direction = direction + joint.direction * (direction == 0)
            is_spoiled = state.failing and joint.faulty
            targets[lane, number] = _spoiled(state.fault, joint, target, angle, streams, lane) if is_spoiled else target
        state.reversals += reversals
        state.steps += 1


@inline
def _spoiled(kind: int, joint: Any, target: float, angle: float, streams: np.ndarray, lane: int) -> float:
    """The target that a faulty motor obeys."""
    if kind == OFFSET:
        return target + joint.size
    if kind == NOISE:
        return target + joint.size * next_normal(streams, lane)
    return angle + (joint.held + joint.size - angle if kind == LOCKED else (1 - joint.size) * (target - angle))


@inline
def _sensed(state: Any, joint: Any, angle: float) -> float:
    """An offset is hidden from the joint's sensor. A sound joint's size is 0."""
    return angle - joint.size if state.failing and state.fault == OFFSET else angle


@lean_kernel
def judge(
    lanes: np.ndarray, max_reversals: int, along_x: bool, states: np.ndarray, poses: np.ndarray, parts: np.ndarray,
    rewards: np.ndarray, ended: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        state, pose = states[lane], poses[lane]
        leap = 0.0
        for axis in range(3):
            leap += (pose[axis] - state.place[axis]) ** 2
        state.blew_up = not ((leap < LARGEST_LEAP**2 or not state.steps) and math.isfinite(pose.sum()))
        state.jittered = 0 < max_reversals * ((state.steps - 1) // REVERSAL_STEPS + 1) < state.reversals
        if not state.blew_up:
            state.fell = parts[lane, -1].height < 0
            for axis in range(3):
                state.place[axis] = pose[axis]
        forfeit = state.blew_up or state.jittered
        distance = min(state.distance, 0.0) if forfeit else pose[0] if along_x else math.hypot(pose[0], pose[1])
        rewards[lane] = np.nan if state.bad_action else distance - state.distance
        state.distance, ended[lane] = distance, forfeit or state.fell or state.bad_action


@lean_kernel
def sense(
    lanes: np.ndarray, motors: np.ndarray, angles: np.ndarray, touches: np.ndarray, shared: np.ndarray,
    states: np.ndarray, joints: np.ndarray, legs: np.ndarray, products: np.ndarray, poses: np.ndarray,
    parts: np.ndarray, observations: np.ndarray,
) -> None:  # fmt: skip
    """`angles`, `touches` and `shared` are places in an observation. `products` sums those of the feet's strides."""
    clock_steps, clock = 0, 0.0
    for lane in lanes:
        state, pose, observation = states[lane], poses[lane], observations[lane]
        if state.blew_up:
            continue
        if state.steps == state.onset:
            state.failing = True
            for number in range(len(motors)):
                joints[lane, number].held = pose[motors[number].angle]
        for hinge in range(len(angles)):
            observation[angles[hinge]] = _limited(pose[FIRST_ANGLE + hinge])
        for number in range(len(motors) if state.failing else 0):
            motor = motors[number]
            observation[motor.sense] = _limited(_sensed(state, joints[lane, number], pose[motor.angle]))
        if state.steps != clock_steps:
            clock_steps, clock = state.steps, math.pi * math.sin(CLOCK_RATE * CONTROL_STEP * state.steps)
        observation[shared[0]], observation[shared[1]], observation[shared[2]] = attitude(pose)
        observation[shared[3]] = clock
        for a in range(len(touches)):
            leg, foot = legs[lane, a], parts[lane, a]
            observation[touches[a]] = leg.touching = foot.height < TOUCH
            leg.stance += leg.touching
            leg.stride, leg.ahead = foot.ahead - leg.ahead if state.steps > SETTLING else 0.0, foot.ahead
            for b in range(a + 1):
                products[lane, a, b] += leg.stride * legs[lane, b].stride


@inline
def _limited(angle: float) -> float:
    return min(max(angle, -SENSOR_LIMIT), SENSOR_LIMIT)


@inline
def attitude(pose: np.ndarray) -> tuple[float, float, float]:
    """Roll, pitch and yaw."""
    w, x, y, z = pose[3], pose[4], pose[5], pose[6]
    ahead, left, up = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return math.atan2(left, up), -math.asin(min(max(ahead, -1.0), 1.0)), yaw


@lean_kernel
def coordinate(products: np.ndarray, coordination: np.ndarray) -> None:
    """The mean, over pairs of feet, of the absolute correlation of their speeds along the torso."""
    count = products.shape[1]
    for lane in range(len(products)):
        own, total = products[lane], 0.0
        for a in range(count):
            for b in range(a - 1, -1, -1):
                if min(own[a, a], own[b, b]) > STILL:
                    total += abs(own[a, b]) / math.sqrt(own[a, a] * own[b, b])
        coordination[lane] = total / max(count * (count - 1) // 2, 1)
