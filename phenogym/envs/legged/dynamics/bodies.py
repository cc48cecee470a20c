"""The articulated-body algorithm: Featherstone's table 9.4, for a floating base.

It is in two parts. `move` goes outward, and finds the forces p that would keep every joint at its speed, against
gravity. What is left is linear: `articulate` goes inward and `accelerate` outward, and together they solve
(H + h B) q̈ = τ - C, where B is the damping that a step of h takes implicitly.

An unbranched chain of links shares one `LIMB`, which each link takes from its neighbour and hands on. That keeps a
step's work within the CPU's first cache.
"""

from typing import Any

import numpy as np

from phenogym.compiled.formulas import Term, formula, in_lanes, larger, smaller, where
from phenogym.envs.legged.spatial import (
    cosine_and_sine,
    cross,
    factorised,
    force_cross,
    hinged,
    motion_cross,
    rotation,
    skew,
    solve_lower,
    solve_upper,
    spatial,
    spatial_inertia,
    symmetric,
    triangle,
    turned,
)

TORSO = in_lanes(
    np.float32, place=(3,), quaternion=(4,), velocity=(3,), spin=(3,), load=(),
    mass=(), L=(6, 6), D_inverse=(6,), z=(6,),
)  # fmt: skip
"""Its x and y count from the start of a control step, which keeps their precision however far it walks."""
LINK = in_lanes(
    np.float32, q=(), qd=(), target=(), tau=(), B=(), S=(6,), moment=(3,), rotational=(6,), p=(6,),
    U=(6,), D_inverse=(), z=(), stop_force=(),
)  # fmt: skip
"""z is u / D: the acceleration that its joint would have if its parent were held still."""
LIMB = in_lanes(np.float32, R=(3, 3), x=(3,), v=(6,), a=(6,), IA=(21,), pA=(6,))
_NOUGHT = np.zeros(3, int)


@formula
def move_torso(world: Any, body: Any, torso: Any, link: Any, limb: Any) -> None:
    """Velocities are seen from a frame that drifts with the torso, and gravity is that frame's acceleration."""
    R, v, a = rotation(torso.quaternion), spatial(torso.spin, _NOUGHT), spatial(_NOUGHT, -world.gravity)
    limb.R, limb.x, limb.v, limb.a = R, _NOUGHT, v, a
    own = _inertia(body.mass, R @ body.centre, _about_centre(body, R))
    load = _inertia(torso.load, R @ world.load_centre, np.zeros((3, 3), int))
    torso.mass = mass = body.mass + torso.load
    _bear(link, mass, own[0] + load[0], own[1] + load[1], v, a)


@formula
def move(joint: Any, links: Any, limbs: Any) -> None:
    link, limb, parent = links[joint.link], limbs[joint.limb], limbs[joint.parent_limb]
    R, x = hinged(joint, parent, cosine_and_sine(link.q))
    S = spatial(R[:, 2], cross(x, R[:, 2]))
    v_joint = S * link.qd
    v, a = parent.v + v_joint, parent.a + motion_cross(parent.v, v_joint)
    limb.R, limb.x, limb.v, limb.a, link.S = R, x, v, a, S
    _bear(link, joint.mass, *_inertia(joint.mass, x + R @ joint.centre, _about_centre(joint, R)), v, a)


@formula
def drive(joint: Any, link: Any) -> None:
    """A joint's torque: its servo's, its spring's and its damper's."""
    wanted = joint.kp * (link.target - link.q) - joint.kv * link.qd
    servo = smaller(larger(wanted, joint.least_torque), joint.most_torque)
    link.tau = servo + joint.stiffness * (joint.rest - link.q) - joint.damping * link.qd
    to_spare = smaller(servo - joint.least_torque, joint.most_torque - servo)
    link.B = joint.damping + where(to_spare > 0, joint.implicit_kv, 0)


def _about_centre(body: Any, R: np.ndarray) -> np.ndarray:
    """Only what exceeds its least moment of inertia turns with it."""
    axes = R @ body.excess
    return np.eye(3) * body.least_moment + axes @ axes.T


def _inertia(mass: Term, centre: np.ndarray, about_centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    moment = centre * mass
    return moment, triangle(about_centre - skew(moment) @ skew(centre))


def _bear(link: Any, mass: Term, moment: np.ndarray, rotational: np.ndarray, v: np.ndarray, a: np.ndarray) -> None:
    link.moment, link.rotational = moment, rotational
    inertia = spatial_inertia(mass, moment, symmetric(rotational))
    link.p = inertia @ a + force_cross(v, inertia @ v)


def _articulation(has_children: bool, follows_sibling: bool) -> Any:
    """A link takes what its children have passed on, and passes on its own. A formula for each case adds no zeros."""

    @formula
    def articulate(joint: Any, links: Any, limbs: Any, h: Term) -> None:
        link, limb, parent = links[joint.link], limbs[joint.limb], limbs[joint.parent_limb]
        IA, pA, S = spatial_inertia(joint.mass, link.moment, symmetric(link.rotational)), link.p, link.S
        if has_children:
            IA, pA = IA + symmetric(limb.IA), pA + limb.pA
        link.U = U = IA @ S
        link.D_inverse = D_inverse = 1 / (S @ U + joint.armature + h * link.B)
        link.z = z = (link.tau - S @ pA) * D_inverse
        Ia, pa = triangle(IA - np.outer(U, U * D_inverse)), pA + U * z
        parent.IA, parent.pA = (parent.IA + Ia, parent.pA + pa) if follows_sibling else (Ia, pa)

    return articulate


articulate_tip, articulate = _articulation(False, False), _articulation(True, False)
articulate_later_tip, articulate_later = _articulation(False, True), _articulation(True, True)


@formula
def articulate_torso(torso: Any, link: Any, limb: Any) -> None:
    """IA a = -pA, half solved."""
    IA = symmetric(limb.IA) + spatial_inertia(torso.mass, link.moment, symmetric(link.rotational))
    L, D_inverse = factorised(IA)
    torso.L, torso.D_inverse, torso.z = L, D_inverse, solve_lower(L, -(limb.pA + link.p)) * D_inverse


@formula
def accelerate_torso(torso: Any, limb: Any, h: Term) -> None:
    """And take a semi-implicit Euler step."""
    limb.a = a = solve_upper(torso.L, torso.z)
    torso.spin, torso.velocity = torso.spin + a[:3] * h, torso.velocity + a[3:] * h
    torso.place, torso.quaternion = torso.place + torso.velocity * h, turned(torso.quaternion, torso.spin * h)


@formula
def accelerate(joint: Any, links: Any, limbs: Any, h: Term) -> None:
    link, limb, parent = links[joint.link], limbs[joint.limb], limbs[joint.parent_limb]
    qdd = link.z - (link.U @ parent.a) * link.D_inverse
    limb.a = parent.a + link.S * qdd
    link.qd = qd = link.qd + qdd * h
    link.q = link.q + qd * h
