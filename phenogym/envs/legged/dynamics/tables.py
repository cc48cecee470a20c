"""A robot's constants, as the kernel reads them."""

from functools import lru_cache
from typing import Any, NamedTuple

import mujoco
import numpy as np

from phenogym.envs.legged.dynamics.support import check_simulated
from phenogym.envs.legged.mjcf import floor_of
from phenogym.envs.legged.robot import CONTROL_STEP, Robot
from phenogym.envs.legged.tree import FIRST_ANGLE, posed, shape_of

SWEEPS = 3
USUAL_DEPTH = 3  # joints from a foot to the torso; the kernel is compiled anew for each greater depth
FAR = 1e30


def _floats(*names: str, **shapes: tuple[int, ...]) -> list[tuple[Any, ...]]:
    return [(name, "f4", shape) for name, shape in (dict.fromkeys(names, ()) | shapes).items()]


LAW = np.dtype(
    _floats("k", "b", "least", "most", "per_width", "midpoint", "below", "above", "margin", "inverse_weight")
)
"""A constraint's softness, from MuJoCo's ``solref`` and ``solimp``."""
WORLD = np.dtype(
    [
        *((name, "i8") for name in ("substeps", "sweeps", "is_elliptic")),
        *_floats("h", "slip_softness", gravity=(3,), load_centre=(3,)),
    ],
    align=True,
)
_SERVO = ("kp", "kv", "implicit_kv", "least_torque", "most_torque")


class Tables(NamedTuple):
    worlds: np.ndarray
    joints: np.ndarray
    """Row 0 is the torso's. A `path` is padded with the link after the last, which has no joint."""
    feet: np.ndarray


@lru_cache(maxsize=16)
def tables_of(robot: Robot, substeps: int) -> Tables:
    """Raises `InputError` for a robot that has something which the kernel does not simulate."""
    check_simulated(robot)
    model, tree, h = robot.model, robot.tree, CONTROL_STEP / substeps
    is_elliptic = model.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC
    world = (substeps, SWEEPS, is_elliptic, h, 1 / model.opt.impratio, model.opt.gravity, robot.load_centre)
    paths = [tree.path(link) for link in range(len(tree.links))]
    depth = max(USUAL_DEPTH, *map(len, paths))
    padded = np.array([path + [len(paths)] * (depth - len(path)) for path in paths])
    feet, joints = _feet(robot, padded, h), _joints(robot, padded, h)
    for name, side in (("first_foot", "left"), ("end_foot", "right")):
        joints[name] = np.searchsorted(feet["path"][:, 0], np.arange(len(joints)), side)  # type: ignore[call-overload]
    return Tables(np.array([world], WORLD), joints, feet)


def _joints(robot: Robot, paths: np.ndarray, h: float) -> np.ndarray:
    model, links = robot.model, robot.tree.links
    counts = ("link", "limb", "parent_limb", "has_children", "follows_sibling", "motor", "first_foot", "end_foot")
    numbers = _floats(
        "mass", "least_moment", "armature", "damping", "stiffness", "rest", "low", "high", *_SERVO,
        offset=(3,), turn=(3, 3), centre=(3,), excess=(3, 2),
    )  # fmt: skip
    fields = [*((name, "u8") for name in counts), ("path", "u8", paths.shape[1:]), *numbers, ("law", LAW)]
    joints, parents = np.zeros(len(links), np.dtype(fields, align=True)), links["parent"].tolist()
    for name in ("offset", "turn", "mass", "centre"):
        joints[name] = links[name]
    moments, axes = np.linalg.eigh(links["inertia"])
    joints["least_moment"], joints["excess"] = (
        moments[:, 0],
        (axes * np.sqrt(moments - moments[:, :1])[:, None])[..., 1:],
    )
    for j, joint in list(enumerate(joints))[1:]:
        joint["link"], joint["parent_limb"] = j, joints[parents[j]]["limb"]
        joint["limb"] = joint["parent_limb"] + (parents.count(parents[j]) > 1)
        joint["has_children"], joint["follows_sibling"] = j in parents, parents[j] in parents[j + 1 :]  # going inward
    hinges, joints["path"] = joints[1:], paths
    hinges["armature"], hinges["damping"] = model.dof_armature[6:], model.dof_damping[6:]
    hinges["stiffness"], hinges["rest"] = model.jnt_stiffness[1:], model.qpos_spring[FIRST_ANGLE:]
    hinges["low"], hinges["high"] = robot.stops.clip(-FAR, FAR).T
    for j in range(1, len(joints)):
        own = (model.jnt_solref[j], model.jnt_solimp[j], model.jnt_margin[j], model.dof_invweight0[5 + j])
        joints[j]["law"] = _law(*own, h)
    is_implicit = model.opt.integrator == mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for motor, j in enumerate(model.actuator_trnid[:, 0]):
        kp, kv = -model.actuator_biasprm[motor, 1:3]
        joints[j]["motor"] = motor
        for name, value in zip(_SERVO, (kp, kv, kv * is_implicit, *robot.torques[motor].clip(-FAR, FAR)), strict=True):
            joints[j][name] = value
    return joints


def _feet(robot: Robot, paths: np.ndarray, h: float) -> np.ndarray:
    model, data, rows = robot.model, posed(robot.model, robot.model.qpos0), []
    for point in robot.feet:
        geom, contact = point["geom"], robot.floor_contacts[point["geom"]]
        body, floor = model.geom_bodyid[geom], model.geom_bodyid[floor_of(model)]
        axis = robot.tree.in_link(body, data.geom_xmat[geom], np.zeros(3))[:3, 2] * (shape_of(model, geom) == "capsule")
        weight = model.body_invweight0[[body, floor], 0].sum()
        law = _law(contact.solref, contact.solimp, contact.includemargin, weight, h)
        rows.append((paths[point["link"]], point["radius"], contact.friction[0], point["centre"], axis, law))
    fields = [("path", "i8", paths.shape[1:]), *_floats("radius", "mu", centre=(3,), axis=(3,)), ("law", LAW)]
    return np.array(rows, np.dtype(fields, align=True))


def _law(solref: np.ndarray, solimp: np.ndarray, margin: float, inverse_weight: float, h: float) -> tuple[float, ...]:
    """See "Solver parameters" in MuJoCo's manual."""
    least, most, midpoint = solimp[[0, 1, 3]].clip(mujoco.mjMINIMP, mujoco.mjMAXIMP)
    time_constant = max(solref[0], 2 * h)
    if solref[0] > 0:
        k, b = 1 / (most * time_constant * solref[1]) ** 2, 2 / (most * time_constant)
    else:
        k, b = -solref[0] / most**2, -solref[1] / most
    return k, b, least, most, 1 / solimp[2], midpoint, 1 / midpoint, 1 / (1 - midpoint), margin, inverse_weight
