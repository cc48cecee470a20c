"""The order of a step, which is MuJoCo's: constraint forces come from the undamped robot, and then move the damped one.

A constraint that no lane of a vector has met is skipped. Where it is not, it adds exactly nothing to the other lanes.
"""

from typing import Any

import numpy as np

from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.formulas import LANES
from phenogym.envs.legged.dynamics.bodies import (
    accelerate,
    accelerate_torso,
    articulate,
    articulate_later,
    articulate_later_tip,
    articulate_tip,
    articulate_torso,
    drive,
    move,
    move_torso,
)
from phenogym.envs.legged.dynamics.constraints import (
    apply_contact,
    apply_stop,
    face_pyramid,
    prepare_cone,
    prepare_pyramid,
    prepare_stop,
    reach_stop,
    relax_cone,
    relax_pyramid,
    relax_stop,
    touch,
)

TORSO_STATE = np.dtype([("velocity", "f4", 3), ("spin", "f4", 3), ("load", "f4")])
JOINT_STATE = np.dtype([("qd", "f4"), ("stop_force", "f4")])
FOOT_STATE = np.dtype([("f", "f4", 3), ("edges", "f4", 4), ("mu", "f4")])
"""What a lane keeps from one control step to the next, besides its pose."""


@lean_kernel
def advance(
    lanes: np.ndarray, worlds: np.ndarray, joints: np.ndarray, feet: np.ndarray, poses: np.ndarray, targets: np.ndarray,
    torso_states: np.ndarray, joint_states: np.ndarray, foot_states: np.ndarray, torsos: np.ndarray, links: np.ndarray,
    limbs: np.ndarray, contacts: np.ndarray, stops: np.ndarray, met: np.ndarray,
) -> None:  # fmt: skip
    """Take a control step. The arguments from `torsos` on are room for one vector of robots."""
    world, torso = worlds[0], torsos[0]
    for first in range(0, len(lanes), LANES):
        count = min(LANES, len(lanes) - first)
        for place in range(LANES):
            lane = lanes[first + min(place, count - 1)]
            _load_torso(poses[lane], torso_states[lane], torso, place)
            for j in range(1, len(joints)):
                link, state = links[j], joint_states[lane, j]
                link.q[place], link.target[place] = poses[lane, 6 + j], targets[lane, joints[j].motor]
                link.qd[place], link.stop_force[place] = state.qd, state.stop_force
            for c in range(len(feet)):
                _load_contact(foot_states[lane, c], contacts[c], place, world.is_elliptic)
        for _ in range(world.substeps):
            _substep(world, joints, feet, torso, links, limbs, contacts, stops, met)
        for place in range(count):
            lane = lanes[first + place]
            _save_torso(poses[lane], torso_states[lane], torso, place)
            for j in range(1, len(joints)):
                link, state = links[j], joint_states[lane, j]
                poses[lane, 6 + j], state.qd, state.stop_force = link.q[place], link.qd[place], link.stop_force[place]
            for c in range(len(feet)):
                _save_contact(foot_states[lane, c], contacts[c], place, world.is_elliptic)


@inline
def _substep(
    world: Any, joints: Any, feet: Any, torso: Any, links: Any, limbs: Any, contacts: Any, stops: Any, met: Any
) -> None:
    touching, stopped = met[0], met[1]
    feet_met = stops_met = 0
    move_torso(world, joints[0], torso, links[0], limbs[0])
    for j in range(1, len(joints)):
        joint = joints[j]
        move(joint, links, limbs)
        drive(joint, links[j])
        stopped[stops_met] = j
        stops_met += reach_stop(joint, links[j])
        for c in range(joint.first_foot, joint.end_foot):
            touching[feet_met] = c
            feet_met += touch(feet[c], torso, limbs[joint.limb], contacts[c])
            if not world.is_elliptic:
                face_pyramid(feet[c], limbs[joint.limb], contacts[c])

    for is_damped in range(0 if feet_met or stops_met else 1, 2):
        h = world.h if is_damped else np.float32(0)
        for j in range(len(joints) - 1, 0, -1):
            _articulate(joints[j], links, limbs, h)
        articulate_torso(torso, links[0], limbs[0])
        if not is_damped:
            _constrain(world, joints, feet, torso, links, contacts, stops, touching[:feet_met], stopped[:stops_met])

    accelerate_torso(torso, limbs[0], world.h)
    for j in range(1, len(joints)):
        accelerate(joints[j], links, limbs, world.h)


@inline
def _articulate(joint: Any, links: Any, limbs: Any, h: Any) -> None:
    if joint.has_children and joint.follows_sibling:
        articulate_later(joint, links, limbs, h)
    elif joint.has_children:
        articulate(joint, links, limbs, h)
    elif joint.follows_sibling:
        articulate_later_tip(joint, links, limbs, h)
    else:
        articulate_tip(joint, links, limbs, h)


@inline
def _constrain(
    world: Any, joints: Any, feet: Any, torso: Any, links: Any, contacts: Any, stops: Any, touching: Any, stopped: Any
) -> None:
    for j in stopped:
        prepare_stop(joints[j], links[j], links, torso, stops[j])
    cones, pyramids = (touching, touching[:0]) if world.is_elliptic else (touching[:0], touching)
    for c in cones:
        prepare_cone(world, feet[c], links, torso, contacts[c])
    for c in pyramids:
        prepare_pyramid(world, feet[c], links, torso, contacts[c])
    for _ in range(world.sweeps):
        for j in stopped:
            relax_stop(joints[j], links[j], links, torso, stops[j])
        for c in cones:
            relax_cone(world, feet[c], links, torso, contacts[c])
        for c in pyramids:
            relax_pyramid(feet[c], links, torso, contacts[c])
    for j in stopped:
        apply_stop(stops[j], links[j])
    for c in touching:
        apply_contact(contacts[c], links[feet[c].path[0]])


@inline
def _load_torso(pose: np.ndarray, state: Any, torso: Any, place: int) -> None:
    for axis in range(3):
        torso.place[axis, place] = pose[axis] if axis == 2 else 0.0
        torso.velocity[axis, place], torso.spin[axis, place] = state.velocity[axis], state.spin[axis]
    for part in range(4):
        torso.quaternion[part, place] = pose[3 + part]
    torso.load[place] = state.load


@inline
def _save_torso(pose: np.ndarray, state: Any, torso: Any, place: int) -> None:
    for axis in range(3):
        pose[axis] = torso.place[axis, place] + (0.0 if axis == 2 else pose[axis])
        state.velocity[axis], state.spin[axis] = torso.velocity[axis, place], torso.spin[axis, place]
    for part in range(4):
        pose[3 + part] = torso.quaternion[part, place]


@inline
def _load_contact(state: Any, contact: Any, place: int, is_elliptic: bool) -> None:
    contact.mu[place] = state.mu
    for axis in range(3):
        contact.f[axis, place] = state.f[axis]
    for edge in range(0 if is_elliptic else 4):
        contact.edges[edge, place] = state.edges[edge]


@inline
def _save_contact(state: Any, contact: Any, place: int, is_elliptic: bool) -> None:
    for axis in range(3):
        state.f[axis] = contact.f[axis, place]
    for edge in range(0 if is_elliptic else 4):
        state.edges[edge] = contact.edges[edge, place]
