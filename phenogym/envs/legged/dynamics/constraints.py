"""Feet on the floor and joints at their stops, by MuJoCo's law (Todorov 2014).

The forces f minimise ½ fᵀ (A + R) f + fᵀ (a₀ - a_ref) within their cones, where A = J H⁻¹ Jᵀ, and a₀ is the
acceleration that they would have with no force. A is never formed. A unit force that is carried inward, as
`articulate` carries p, leaves a torque Y at each joint on its path and at the torso's six. Then A = Yᵀ D⁻¹ Y, the
acceleration is Yᵀ z, and a force adds D⁻¹ Y f to z. Gauss-Seidel sweeps start from the last step's forces.
"""

from typing import Any

import numpy as np

from phenogym.compiled.formulas import Term, formula, in_lanes, larger, smaller, where
from phenogym.envs.legged.spatial import (
    UP,
    cross,
    factorised,
    skew,
    solve_lower,
    solve_upper,
    spatial,
    symmetric,
    triangle,
)

EDGE_PASSES = 3
TINY = 1e-20


def contact_record(depth: int) -> np.dtype:
    """For paths of `depth` joints. W is its own block of A + R. Only a pyramid has `edges` and a `tangent`."""
    return in_lanes(
        np.float32, on=(), mu=(), point=(3,), a_ref=(3,), R=(), f=(3,), Y=(depth + 6, 3), W=(6,), W_inverse=(6,),
        slip_step=(), edges=(4,), tangent=(2,),
    )  # fmt: skip


def stop_record(depth: int) -> np.dtype:
    return in_lanes(np.float32, side=(), a_ref=(), R=(), Y=(depth + 6, 1), W_inverse=())


class _Path:
    """The coordinates that a constraint moves: the joints from its link to the torso, and then the torso's."""

    def __init__(self, indices: np.ndarray, links: Any, torso: Any) -> None:
        self.links, self.torso = [links[index] for index in indices], torso
        self.z = np.array([*(link.z for link in self.links), *torso.z])
        self.D_inverse = np.array([*(link.D_inverse for link in self.links), *torso.D_inverse])

    def carry(self, forces: np.ndarray, torque: Any = 0) -> np.ndarray:
        """Y, for spatial forces (6, count) on the first link and a torque at its joint."""
        rows: list[np.ndarray] = []
        for link in self.links:
            rows.append(link.S @ forces + (0 if rows else torque))
            forces = forces - np.outer(link.U, rows[-1] * link.D_inverse)
        return np.array([*rows, *solve_lower(self.torso.L, forces)])

    def response(self, Y: np.ndarray) -> np.ndarray:
        return Y.T @ (Y * self.D_inverse[:, None])

    def push(self, Y: np.ndarray, f: Any) -> None:
        z = self.z + (Y @ f) * self.D_inverse
        for link, own in zip(self.links, z, strict=False):
            link.z = own
        self.torso.z = z[-6:]


def _softness(law: Any, gap: Term) -> tuple[Term, Term]:
    """What a gap adds to the reference acceleration, and the regulariser R. Both follow from the impedance d."""
    depth = law.margin - gap
    x = smaller(abs(depth) * law.per_width, 1)
    rise = where(x < law.midpoint, x * x * law.below, 1 - (1 - x) * (1 - x) * law.above)
    d = law.least + rise * (law.most - law.least)
    return law.k * d * depth, (1 - d) / d * law.inverse_weight


@formula
def touch(foot: Any, torso: Any, limb: Any, contact: Any) -> Term:
    """A foot is a sphere, and its force acts halfway between its surface and the floor."""
    centre = limb.x + limb.R @ foot.centre
    gap = torso.place[2] + centre[2] - foot.radius
    contact.point = point = centre - UP * (foot.radius + gap * 0.5)
    velocity = torso.velocity + limb.v[3:] + cross(limb.v[:3], point)
    spring, contact.R = _softness(foot.law, gap)
    contact.a_ref = UP * spring - velocity * foot.law.b
    is_on = gap < foot.law.margin
    contact.on, contact.f = where(is_on, 1, 0), where(is_on, contact.f, 0)
    return is_on


@formula
def face_pyramid(foot: Any, limb: Any, contact: Any) -> None:
    """MuJoCo lines a pyramid up with a capsule's axis, and otherwise with the world's."""
    along = (limb.R @ foot.axis)[:2]
    square = along @ along
    contact.tangent = where(square > 1e-12, along * (1 / larger(square, TINY).sqrt()), np.array([0, 1]))
    contact.edges = contact.edges * contact.on


def _link_contact(foot: Any, links: Any, torso: Any, contact: Any) -> np.ndarray:
    """Returns its block of A."""
    path = _Path(foot.path, links, torso)
    contact.Y = Y = path.carry(np.vstack([skew(contact.point), np.eye(3)]))
    path.push(Y, contact.f)
    return path.response(Y)


def _regulariser(world: Any, contact: Any) -> np.ndarray:
    return np.array([world.slip_softness, world.slip_softness, 1]) * contact.R


@formula
def prepare_cone(world: Any, foot: Any, links: Any, torso: Any, contact: Any) -> None:
    W = _link_contact(foot, links, torso, contact) + np.diag(_regulariser(world, contact))
    L, D_inverse = factorised(W)
    contact.W = triangle(W)
    contact.W_inverse = triangle(solve_upper(L, solve_lower(L, np.eye(3)) * D_inverse[:, None]))
    contact.slip_step = 1 / (larger(W[0, 0], W[1, 1]) + abs(W[0, 1]))


@formula
def relax_cone(world: Any, foot: Any, links: Any, torso: Any, contact: Any) -> None:
    """The force that makes the foot stick, if that is in the cone. If not, the best along a ray of the cone's
    surface, which is turned against the slip."""
    path, Y, f, W = _Path(foot.path, links, torso), contact.Y, contact.f, symmetric(contact.W)
    excess = path.z @ Y + (_regulariser(world, contact) * f - contact.a_ref)
    sticking = f - symmetric(contact.W_inverse) @ excess
    heading = f[:2] - excess[:2] * contact.slip_step
    ray = np.array([*heading * (contact.mu / (heading @ heading + TINY).sqrt()), 1])
    sliding = ray * (larger(ray @ (W @ f - excess), 0) / (ray @ W @ ray))
    grip = contact.mu * sticking[2]
    contact.f = new = where(sticking[:2] @ sticking[:2] < grip * abs(grip), sticking, sliding) * contact.on
    path.push(Y, new - f)


@formula
def prepare_pyramid(world: Any, foot: Any, links: Any, torso: Any, contact: Any) -> None:
    contact.f = contact.edges @ _edges(contact)
    contact.W = triangle(_link_contact(foot, links, torso, contact))
    contact.R = 2 * contact.mu * contact.mu * (1 + contact.mu * contact.mu) * world.slip_softness * contact.R


@formula
def relax_pyramid(foot: Any, links: Any, torso: Any, contact: Any) -> None:
    """Each of the four edges pushes or does not."""
    path, Y, edges, sizes = _Path(foot.path, links, torso), contact.Y, _edges(contact), contact.edges
    excess, responses = path.z @ Y - contact.a_ref, edges @ symmetric(contact.W)
    for edge in [*range(4)] * EDGE_PASSES:
        step = contact.on / (responses[edge] @ edges[edge] + contact.R)
        size = larger(sizes[edge] - (edges[edge] @ excess + contact.R * sizes[edge]) * step, 0)
        excess, sizes[edge] = excess + responses[edge] * (size - sizes[edge]), size
    path.push(Y, sizes @ edges - contact.f)
    contact.edges, contact.f = sizes, sizes @ edges


def _edges(contact: Any) -> np.ndarray:
    x, y = contact.tangent * contact.mu
    return np.array([[x, y, 1], [-x, -y, 1], [-y, x, 1], [y, -x, 1]])


@formula
def apply_contact(contact: Any, link: Any) -> None:
    link.p = link.p - spatial(cross(contact.point, contact.f), contact.f)


def _room(joint: Any, link: Any) -> Term:
    return smaller(link.q - joint.low, joint.high - link.q)


@formula
def reach_stop(joint: Any, link: Any) -> Term:
    is_on = _room(joint, link) < joint.law.margin
    link.stop_force = where(is_on, link.stop_force, 0)
    return is_on


@formula
def prepare_stop(joint: Any, link: Any, links: Any, torso: Any, stop: Any) -> None:
    path, room = _Path(joint.path, links, torso), _room(joint, link)
    stop.side = side = where(link.q + link.q < joint.low + joint.high, 1, -1)
    spring, stop.R = _softness(joint.law, room)
    stop.a_ref = spring - side * link.qd * joint.law.b
    stop.Y = Y = path.carry(np.zeros((6, 1), int), side)
    stop.W_inverse = where(room < joint.law.margin, 1 / (path.response(Y)[0, 0] + stop.R), 0)
    path.push(Y, [link.stop_force])


@formula
def relax_stop(joint: Any, link: Any, links: Any, torso: Any, stop: Any) -> None:
    path, Y, f = _Path(joint.path, links, torso), stop.Y, link.stop_force
    link.stop_force = new = larger(f - (path.z @ Y[:, 0] + (stop.R * f - stop.a_ref)) * stop.W_inverse, 0)
    path.push(Y, [new - f])


@formula
def apply_stop(stop: Any, link: Any) -> None:
    link.tau = link.tau + stop.side * link.stop_force
