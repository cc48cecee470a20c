"""Reading a robot's MJCF, through MuJoCo's own parser, into the one form that all engines take."""

import math
import re
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from phenogym.compiled import Int
from phenogym.errors import InputError, unknown
from phenogym.settings import ASSETS, read_text

BUILT_IN = {"quadruped": "quadruped-v1.xml", "hexapod": "hexapod.xml"}
MOST_HINGES = 64
FULL_TORQUE_ERROR, FREE_SPEED = 0.48, 8.0
"""Radians, and radians a second, of the servo that drives a torque motor. They are those of the quadruped's."""
UNLIMITED_REACH = math.radians(45)
_OTHER_FILE = re.compile(r"""\bfile\w*\s*=\s*["']([^"']*)""")


def robot_source(robot: Any) -> str:
    """The name of one of ours, or else MJCF text that needs no other file, so that a run can store it."""
    if not isinstance(robot, str | Path):
        raise ValueError(f"give {' or '.join(map(repr, BUILT_IN))}, or the path of an MJCF file.")
    if robot in BUILT_IN:
        return str(robot)
    text = robot if isinstance(robot, str) and robot.lstrip().startswith("<") else _read(Path(robot).expanduser())
    if other := _OTHER_FILE.search(re.sub(r"(?s)<!--.*?-->", "", text)):
        raise InputError(
            f"The robot needs the file {other[1]!r}, which a run could not store. Give the path of its MJCF file, and "
            "make every part that collides of spheres, capsules, boxes, cylinders or ellipsoids."
        )
    return text


def _read(path: Path) -> str:
    if not path.suffix and not path.is_file():
        raise unknown("robot", str(path), BUILT_IN)
    text = read_text(path)
    if not _OTHER_FILE.search(text):
        return text
    if path.suffix != ".xml":
        raise InputError(f"MuJoCo follows the other files that {path} names only if it ends in .xml. Rename it.")
    try:  # included files are written in, and what serves only the eye is left out
        spec = mujoco.MjSpec.from_file(str(path))
        if any(asset.file for asset in (*spec.meshes, *spec.textures)):
            _drop_looks(spec)
        spec.compile()
        return spec.to_xml()
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read {path}: {error}") from None


def _drop_looks(spec: Any) -> None:
    """MuJoCo would drop every geom that does not collide, but the plain ones still show a fall."""
    plain = [geom for geom in spec.geoms if not (geom.contype or geom.conaffinity or geom.meshname)]
    for is_dropping in (True, False):
        for geom in plain:
            geom.contype = int(is_dropping)
        spec.compiler.discardvisual = is_dropping
        spec.compile()


def load_model(source: str) -> Any:
    """A tree of hinges on a free base, above a floor at z = 0. Each actuator is a servo whose control is an angle.

    ``actuator_ctrlrange`` has the targets under actions of -1 and 1, and does not limit a fault.
    """
    text = (ASSETS / "robots" / BUILT_IN[source]).read_text(encoding="utf-8") if source in BUILT_IN else source
    try:
        spec = mujoco.MjSpec.from_string(text.lstrip())
        if not any(geom.type == mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.geoms):
            floor = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=1, conaffinity=1)
            floor.priority = min(geom.priority for geom in spec.geoms) - 1  # so that the feet's friction holds
        spec.option.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)  # which a batch cannot have
        model = spec.compile()
        _check_joints(model)
        if height := _floor_height(model):
            for part in (*spec.worldbody.geoms, *spec.worldbody.bodies):
                part.pos = part.pos - [0, 0, height]
            model = spec.compile()
            model.key_qpos[:, 2] -= height
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read the robot: {error}") from None
    for actuator in range(model.nactuator):
        _make_servo(model, actuator)
    driven = model.actuator_trnid[:, 0].tolist()
    if not driven or len(set(driven)) < len(driven):
        raise InputError('Give the robot one actuator for each joint that it drives: <position joint="..." kp="..."/>.')
    return model


def name_of(model: Any, kind: str, number: Int) -> str:
    """Such as "the geom 'shin'", or "geom 3" for one with no name."""
    name = getattr(model, kind)(int(number)).name
    return f"the {kind} {name!r}" if name else f"{kind} {number}"


def _check_joints(model: Any) -> None:
    kinds = [mujoco.mjtJoint(kind).name.removeprefix("mjJNT_").lower() for kind in model.jnt_type]
    if kinds[:1] != ["free"]:
        raise InputError("The robot's torso must be free to move. Give its first body a <freejoint/>.")
    for joint, kind in enumerate(kinds[1:], 1):
        if kind != "hinge" or model.body_rootid[model.jnt_bodyid[joint]] != model.jnt_bodyid[0]:
            what = f"a {kind} joint" if kind != "hinge" else "not on the robot"
            raise InputError(
                f"A robot is one tree of hinges, but {name_of(model, 'joint', joint)} is {what}. Change it."
            )
    if not 1 < len(kinds) <= MOST_HINGES + 1:
        raise InputError(f"The robot has {len(kinds) - 1} hinges. Give it from 1 to {MOST_HINGES}.")


def floor_of(model: Any) -> int:
    return int(np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)[0])


def _floor_height(model: Any) -> float:
    data, floor = mujoco.MjData(model), floor_of(model)
    mujoco.mj_kinematics(model, data)
    is_solid = (model.geom_contype | model.geom_conaffinity) > 0
    is_solid[[*model.pair_geom1, *model.pair_geom2]] = True
    for geom in np.flatnonzero(is_solid & (model.body_rootid[model.geom_bodyid] != model.jnt_bodyid[0])):
        if geom != floor:
            raise InputError(f"A robot walks on a bare plane, so remove {name_of(model, 'geom', geom)} from its world.")
    if data.geom_xmat[floor, 8] < 1 - 1e-12:
        raise InputError(f"The floor, {name_of(model, 'geom', floor)}, is not level. For a slope, tilt the gravity.")
    return float(data.geom_xpos[floor, 2])


def _make_servo(model: Any, actuator: int) -> None:
    own, name = model.actuator(actuator), name_of(model, "actuator", actuator)
    joint, gear, gain, bias = int(own.trnid[0]), float(own.gear[0]), float(own.gainprm[0]), own.biasprm[:3].copy()
    is_plain = own.trntype == mujoco.mjtTrn.mjTRN_JOINT and own.gaintype == mujoco.mjtGain.mjGAIN_FIXED and joint > 0
    is_servo = own.biastype == mujoco.mjtBias.mjBIAS_AFFINE and (bias[0], bias[1]) == (0, -gain)
    is_motor = own.biastype == mujoco.mjtBias.mjBIAS_NONE
    if not (is_plain and gear and gain > 0 and (is_servo or is_motor)):
        raise InputError(f"Actions are angles, so make {name} a <position> or a <motor> on a hinge.")
    torques = np.sort(own.forcerange * gear) if own.forcelimited else np.array([-np.inf, np.inf])
    targets = np.sort(own.ctrlrange / gear) if is_servo else np.zeros(2)
    kp, kv = gain * gear**2, -bias[2] * gear**2
    if is_motor:
        if own.ctrllimited:
            torques = np.sort(own.ctrlrange * gain * gear).clip(*torques)
        if not np.isfinite(torques).all():
            raise InputError(f"Nothing limits the torque of {name}. Give it a ctrlrange.")
        kp, kv, dof = np.abs(torques).max() / FULL_TORQUE_ERROR, 0.0, model.jnt_dofadr[joint]
        model.dof_damping[dof] = max(model.dof_damping[dof], np.abs(torques).max() / FREE_SPEED)
    if targets[0] == targets[1]:
        around = model.qpos0[model.jnt_qposadr[joint]] + np.array([-UNLIMITED_REACH, UNLIMITED_REACH])
        targets = model.jnt_range[joint] if model.jnt_limited[joint] else around
    own.gear[0], own.gainprm[0], own.biastype, own.biasprm[:3] = 1, kp, mujoco.mjtBias.mjBIAS_AFFINE, (0, -kp, -kv)
    own.ctrlrange, own.ctrllimited = targets, False
    if np.isfinite(torques).all():
        own.forcerange, own.forcelimited = torques, True
