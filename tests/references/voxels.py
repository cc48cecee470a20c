"""The voxel model as it is written down: one link at a time, in float64 and SI units.

It is compiled, since it is also the baseline of the benchmark. Vectors and quaternions are tuples.
"""

import math

import numpy as np
from numba import njit

from phenogym.envs.softbot import Materials, World

plain = njit(cache=True, error_model="numpy")
# The rotations that take x to each axis of the lattice.
AXES = ((1.0, 0.0, 0.0, 0.0), (0.5, 0.5, 0.5, 0.5), (0.5, -0.5, -0.5, -0.5))


def simulate(body, cycles=10, settle=0.05, self_collision=True, materials=Materials(), world=World()):  # noqa: B008
    """Each voxel's place, in voxels, after settling and at the end."""
    places, kinds = np.argwhere(body), body[body > 0]
    number = {tuple(place): index for index, place in enumerate(places.tolist())}
    links = np.array([
        (index, number[other], axis)
        for (x, y, z), index in number.items()
        for axis, other in enumerate([(x + 1, y, z), (x, y + 1, z), (x, y, z + 1)])
        if other in number
    ]).reshape(-1, 3)  # fmt: skip
    neighbours = [{index} for index in range(len(places))]
    for i, j, _ in links.tolist():
        neighbours[i].add(j)
        neighbours[j].add(i)
    surface = np.array([i for i, near in enumerate(neighbours) if len(near) < 7 and self_collision], np.int64)
    apart = np.ones((len(surface), len(places)), np.bool_)
    for row, i in enumerate(surface):
        apart[row, list({c for a in neighbours[i] for b in neighbours[a] for c in neighbours[b]})] = False

    size, moduli = world.voxel_size, materials.moduli[kinds]
    mass = materials.density * size**3
    link_moduli = 2 * moduli[links[:, 0]] * moduli[links[:, 1]] / (moduli[links[:, 0]] + moduli[links[:, 1]])
    inertia = mass * size**2 / 6
    a1, a2 = link_moduli * size, link_moduli * size**3 / (12 * (1 + materials.poisson_ratio))
    b2, b3 = link_moduli * size**2 / 2, link_moduli * size**3 / 6
    dampers = np.sqrt([a1 * mass, a2 * inertia / 4, b2 * mass * size / 2, b3 * inertia / 4]) * world.link_damping
    dt = world.step_fraction / (2 * math.pi * math.sqrt(a1.max() / mass))
    rest, beats = round(settle / dt), round(cycles / world.frequency / dt)
    waves = np.concatenate([np.zeros(rest), np.sin(2 * math.pi * world.frequency * dt * np.arange(beats))])
    swings = materials.amplitude * np.array([0, 0, 0, 1, -1])[kinds]
    numbers = (size, mass, dt, world.gravity, world.drag, world.floor_stiffness, world.floor_damping)
    numbers += (materials.static_friction, materials.kinetic_friction)
    beams = np.column_stack([a1, a2, b2, b3, *dampers])
    start, end = run((places + 0.5) * size, moduli, swings, links, beams, surface, apart, waves, rest, numbers)
    return start / size, end / size


@plain
def product(a, b):
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@plain
def inverse(q):
    return q[0], -q[1], -q[2], -q[3]


@plain
def rotate(q, v):
    return product(product(q, (0.0, v[0], v[1], v[2])), inverse(q))[1:]


@plain
def normalised(q):
    scale = 1 / math.sqrt(q[0] ** 2 + q[1] ** 2 + q[2] ** 2 + q[3] ** 2)
    return q[0] * scale, q[1] * scale, q[2] * scale, q[3] * scale


@plain
def log(q):
    sine = math.sqrt(q[1] ** 2 + q[2] ** 2 + q[3] ** 2)
    scale = math.copysign(2 * math.asin(min(sine, 1.0)) / sine, q[0]) if sine > 0 else 2.0
    return q[1] * scale, q[2] * scale, q[3] * scale


@plain
def loads(a1, a2, b2, b3, delta, alpha, beta):
    torsion = a2 * (beta[0] - alpha[0])
    return (
        (a1 * delta, -b2 * (alpha[2] + beta[2]), b2 * (alpha[1] + beta[1])),
        (torsion, -b3 * (2 * alpha[1] + beta[1]), -b3 * (2 * alpha[2] + beta[2])),
        (-torsion, -b3 * (alpha[1] + 2 * beta[1]), -b3 * (alpha[2] + 2 * beta[2])),
    )


@plain
def add(a, b):
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@plain
def run(x, moduli, swings, links, beams, surface, apart, waves, rest, numbers):
    size, mass, dt, gravity, drag, floor_stiffness, floor_damping, static, kinetic = numbers
    count, inertia = len(x), mass * size**2 / 6
    v, spin, force, moment = np.zeros((count, 3)), np.zeros((count, 3)), np.zeros((count, 3)), np.zeros((count, 3))
    q, sizes, before = np.zeros((count, 4)), np.full(count, size), np.zeros((len(links), 7))
    q[:, 0] = 1
    critical, spin_kept = 2 * np.sqrt(mass * moduli * size), 1 - 20 * drag * np.sqrt(moduli * size**3 / inertia) * dt
    pairs, travelled, start = [(0, 0)][:0], math.inf, x.copy()
    for step in range(len(waves)):
        if step == rest:
            start = x.copy()
        force[:], moment[:] = 0, 0
        for link in range(len(links)):
            i, j, axis = links[link, 0], links[link, 1], AXES[links[link, 2]]
            qi = product((q[i, 0], q[i, 1], q[i, 2], q[i, 3]), axis)
            qj = product((q[j, 0], q[j, 1], q[j, 2], q[j, 3]), axis)
            r = rotate(inverse(qi), (x[j, 0] - x[i, 0], x[j, 1] - x[i, 1], x[j, 2] - x[i, 2]))
            length = math.sqrt(r[0] ** 2 + r[1] ** 2 + r[2] ** 2)
            shortest = normalised((length + r[0], 0.0, -r[2], r[1]))
            frame = product(qi, shortest)
            delta = length - (sizes[i] + sizes[j]) / 2
            alpha, beta = log(inverse(shortest)), log(product(inverse(frame), qj))
            elastic = loads(beams[link, 0], beams[link, 1], beams[link, 2], beams[link, 3], delta, alpha, beta)
            viscous = loads(
                beams[link, 4] / dt, beams[link, 5] / dt, beams[link, 6] / dt, beams[link, 7] / dt,
                delta - before[link, 0],
                add(alpha, (-before[link, 1], -before[link, 2], -before[link, 3])),
                add(beta, (-before[link, 4], -before[link, 5], -before[link, 6])),
            )  # fmt: skip
            f = rotate(frame, add(elastic[0], viscous[0]))
            mi, mj = rotate(frame, add(elastic[1], viscous[1])), rotate(frame, add(elastic[2], viscous[2]))
            before[link, 0] = delta
            for k in range(3):
                before[link, 1 + k], before[link, 4 + k] = alpha[k], beta[k]
                force[i, k] += f[k]
                force[j, k] -= f[k]
                moment[i, k] += mi[k]
                moment[j, k] += mj[k]

        if travelled > size / 2:
            horizon = size * (1.5 * (1 + np.abs(swings).max()) + 1)
            pairs, travelled = [(0, 0)][:0], 0.0
            for row, i in enumerate(surface):
                for j in surface[row + 1 :]:
                    square = (x[j, 0] - x[i, 0]) ** 2 + (x[j, 1] - x[i, 1]) ** 2 + (x[j, 2] - x[i, 2]) ** 2
                    if square < horizon**2 and apart[row, j]:
                        pairs.append((i, j))
        for i, j in pairs:
            r = (x[j, 0] - x[i, 0], x[j, 1] - x[i, 1], x[j, 2] - x[i, 2])
            square, touch = r[0] ** 2 + r[1] ** 2 + r[2] ** 2, 0.75 * (sizes[i] + sizes[j])
            if square < touch**2:
                push = 2 * moduli[i] * moduli[j] / (moduli[i] + moduli[j]) * size * (touch / math.sqrt(square) - 1)
                for k in range(3):
                    force[i, k] -= push * r[k]
                    force[j, k] += push * r[k]

        fastest = 0.0
        for i in range(count):
            for k in range(3):
                force[i, k] -= drag * critical[i] * v[i, k]
            force[i, 2] -= mass * gravity
            depth = sizes[i] / 2 - x[i, 2]
            if depth > 0:
                normal, speed = floor_stiffness * moduli[i] * size * depth, math.hypot(v[i, 0], v[i, 1])
                force[i, 2] += normal - floor_damping * critical[i] * v[i, 2]
                if speed == 0:
                    if math.hypot(force[i, 0], force[i, 1]) < static * normal:
                        force[i, 0] = force[i, 1] = 0
                elif kinetic * normal * dt < mass * speed:
                    for k in range(2):
                        force[i, k] -= kinetic * normal * v[i, k] / speed
                else:
                    force[i, 0] = force[i, 1] = v[i, 0] = v[i, 1] = 0
            for k in range(3):
                v[i, k] += force[i, k] * (dt / mass)
                x[i, k] += v[i, k] * dt
                spin[i, k] = (spin[i, k] + moment[i, k] * (dt / inertia)) * spin_kept[i]
            half = (1.0, spin[i, 0] * dt / 2, spin[i, 1] * dt / 2, spin[i, 2] * dt / 2)
            q[i, 0], q[i, 1], q[i, 2], q[i, 3] = normalised(product(half, (q[i, 0], q[i, 1], q[i, 2], q[i, 3])))
            sizes[i] = size * (1 + swings[i] * waves[step])
            fastest = max(fastest, v[i, 0] ** 2 + v[i, 1] ** 2 + v[i, 2] ** 2)
        travelled += math.sqrt(fastest) * dt
    return start, x
