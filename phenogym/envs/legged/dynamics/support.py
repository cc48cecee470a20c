"""What the compiled engine does not simulate, and so refuses."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import mujoco
import numpy as np

from phenogym.envs.legged.mjcf import floor_of, name_of
from phenogym.envs.legged.robot import Robot
from phenogym.envs.legged.tree import FIRST_ANGLE, shape_of
from phenogym.errors import InputError

POSES, LEAST_ITERATIONS = 300, 10
COUNTS = {"ntendon": "tendons", "neq": "equality constraints", "nflex": "flexes", "nplugin": "plugins"}
OPTIONS = ("density", "viscosity", "noslip_iterations", "disableactuator")
FIELDS = {
    "dof_frictionloss": "frictionloss", "dof_dampingpoly": "nonlinear damping", "jnt_springyield": "springyield",
    "jnt_stiffnesspoly": "nonlinear stiffness", "body_gravcomp": "gravcomp", "geom_adhesion": "adhesion",
    "geom_surfacevel": "surfacevel", "actuator_dyntype": "dynamics, such as a timeconst", "actuator_delay": "delay",
    "actuator_armature": "armature", "actuator_damping": "damping", "actuator_dampingpoly": "nonlinear damping",
}  # fmt: skip
"""Fields of the model that must be zero, each with its word in MJCF."""
HARMLESS_FLAGS = {
    "warmstart", "filterparent", "sensor", "midphase", "autoreset", "nativeccd", "island", "multiccd", "clampctrl",
    "energy", "fwdinv", "invdiscrete",
}  # fmt: skip


def check_simulated(robot: Robot) -> None:
    if found := unsimulated(robot):
        raise InputError(
            f"The compiled engine does not simulate {'; nor '.join(found[:6])}. Change the robot's file, or use "
            'engine = "mujoco".'
        )


@lru_cache(maxsize=16)
def unsimulated(robot: Robot) -> tuple[str, ...]:
    return (*_in_options(robot.model), *_in_parts(robot.model), *_in_feet(robot), *_collisions(robot))


def _in_options(model: Any) -> Iterator[str]:
    options = model.opt
    yield from (word for count, word in COUNTS.items() if getattr(model, count))
    yield from (f"the option {name}" for name in OPTIONS if getattr(options, name))
    if min(options.iterations, options.ls_iterations) < LEAST_ITERATIONS:
        yield f"a solver that stops short, with iterations or ls_iterations below {LEAST_ITERATIONS}"
    if (integrator := mujoco.mjtIntegrator(options.integrator).name[6:]) not in ("EULER", "IMPLICITFAST"):
        yield f"the integrator {integrator}, but only Euler and implicitfast"
    for flags, kind in ((options.disableflags, mujoco.mjtDisableBit), (options.enableflags, mujoco.mjtEnableBit)):
        for name, bit in kind.__members__.items():
            if name[2] != "N" and flags & int(bit) and name[7:].lower() not in HARMLESS_FLAGS:
                yield f"the flag {name[7:].lower()}"


def _in_parts(model: Any) -> Iterator[str]:
    for field, word in FIELDS.items():
        if len(parts := np.argwhere(getattr(model, field))):
            kind, part = field.partition("_")[0], parts[0, 0]
            part = model.dof_jntid[part] if kind == "dof" else part
            yield f"the {word} of {name_of(model, 'joint' if kind in ('dof', 'jnt') else kind, part)}"
    if model.dof_damping[:6].any() or model.dof_armature[:6].any() or model.jnt_stiffness[0]:
        yield "damping, armature or stiffness on the free joint, which <freejoint/> does not have"
    for joint in np.flatnonzero(model.jnt_limited):
        if not _is_plain(model.jnt_solimp[joint]):
            yield f"a solimplimit whose power is not 2, or whose width is 0, on {name_of(model, 'joint', joint)}"


def _in_feet(robot: Robot) -> Iterator[str]:
    for geom in np.unique(robot.feet["geom"]):
        contact, foot = robot.floor_contacts[geom], name_of(robot.model, "geom", geom)
        if (shape := shape_of(robot.model, geom)) not in ("sphere", "capsule", "box"):
            yield f"a foot that is a {shape}, as {foot} is, but only spheres, capsules and boxes"
        elif contact.dim != 3:
            yield f"condim {contact.dim} for {foot}, but only 3"
        elif contact.friction[0] != contact.friction[1] or contact.solreffriction.any() or contact.adhesion:
            yield f"anisotropic friction, solreffriction or adhesion for {foot}"
        elif not _is_plain(contact.solimp):
            yield f"a solimp whose power is not 2, or whose width is 0, for {foot}"


def _is_plain(solimp: np.ndarray) -> bool:
    return bool(solimp[4] == 2 and solimp[2] > 0)


def _collisions(robot: Robot) -> Iterator[str]:
    """Tries poses within the stops. A part other than a foot that meets the floor ends the episode anyway."""
    model, rng, floor = robot.model, np.random.default_rng(0), floor_of(robot.model)
    data, angles = mujoco.MjData(model), robot.start[FIRST_ANGLE:, None]
    low, high = np.where(np.isfinite(robot.stops), robot.stops, angles + np.array([-np.pi, np.pi])).T
    data.qpos[2] = 2 * robot.size + 1
    for _ in range(POSES):
        data.qpos[FIRST_ANGLE:] = low + (high - low) * rng.uniform(-0.2, 1.2, len(low)).clip(0, 1)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        for pair in data.contact.geom:
            if floor not in pair:
                first, second = (name_of(model, "geom", geom) for geom in pair)
                yield f'collisions between parts, such as {first} and {second}, which conaffinity="0" on all would end'
                return
