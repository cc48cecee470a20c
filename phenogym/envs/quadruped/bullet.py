"""The same robot in PyBullet, built from MuJoCo's reading of the model."""

import weakref
from typing import Any, NoReturn

import mujoco
import numpy as np

from phenogym.envs.quadruped.engines import substeps_of
from phenogym.envs.quadruped.robot import CONTROL_STEP, FIRST_ANGLE, JOINTS
from phenogym.errors import InputError, require

TIME_STEP = 0.001  # that of the published runs, whose solver was of the same kind
LONGEST_SERVO_STEP = 0.001
TORSO, FIRST_LINK = 1, 2  # MuJoCo's numbers for those bodies, and for their one geom each
_LINKS = list(range(len(JOINTS)))
_UNTURNED = (0, 0, 0, 1)


class BulletEngine:
    """A world for each lane, since robots that shared a solver would change each other's rounding."""

    def __init__(self, model: Any, lanes: int, time_step: float | None) -> None:
        pybullet = require("pybullet", 'engine = "bullet"', "bullet")
        self._bullet, self._model, self._substeps = pybullet, model, substeps_of(time_step or TIME_STEP)
        if CONTROL_STEP / self._substeps > LONGEST_SERVO_STEP:
            raise InputError(
                f"In PyBullet the servos are unstable at that time_step. Use at most {LONGEST_SERVO_STEP}."
            )
        self._gains, self._stall = model.actuator_gainprm[:, 0], model.actuator_forcerange[:, 1]
        self._worlds: dict[int, dict[str, int]] = {}
        weakref.finalize(self, _disconnect, pybullet, self._worlds)
        self._robots = [0] * lanes
        self.poses, self.targets = np.zeros((lanes, model.nq)), np.zeros((lanes, model.nu))

    def reset(self, lanes: np.ndarray, poses: np.ndarray) -> None:
        self.poses[lanes] = poses
        for lane in lanes:
            if lane not in self._worlds:
                self._worlds[lane] = {"physicsClientId": self._bullet.connect(self._bullet.DIRECT)}
            self._robots[lane] = self._build(self._worlds[lane], self.poses[lane])

    def step(self, lanes: np.ndarray) -> None:
        bullet = self._bullet
        for lane in lanes:
            world, robot, pose = self._worlds[lane], self._robots[lane], self.poses[lane]
            for _ in range(self._substeps):
                # The law of MuJoCo's servos. The damping is the joints' own.
                torques = self._gains * (self.targets[lane] - pose[FIRST_ANGLE:])
                forces = np.minimum(np.maximum(torques, -self._stall), self._stall).tolist()
                bullet.setJointMotorControlArray(robot, _LINKS, bullet.TORQUE_CONTROL, forces=forces, **world)
                bullet.stepSimulation(**world)
                pose[FIRST_ANGLE:] = [state[0] for state in bullet.getJointStates(robot, _LINKS, **world)]
            position, (*axis, w) = bullet.getBasePositionAndOrientation(robot, **world)
            pose[:FIRST_ANGLE] = (*position, w, *axis)

    def close(self) -> None:
        _disconnect(self._bullet, self._worlds)

    def __reduce__(self) -> NoReturn:
        raise InputError("A PyBullet world cannot be copied or pickled. Make another environment, or use MuJoCo.")

    def _build(self, world: dict[str, int], pose: np.ndarray) -> int:
        bullet, model = self._bullet, self._model
        bullet.resetSimulation(**world)
        bullet.setGravity(*model.opt.gravity, **world)
        bullet.setTimeStep(CONTROL_STEP / self._substeps, **world)
        floor = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE, **world), **world)
        bullet.changeDynamics(floor, -1, lateralFriction=1, **world)  # Bullet multiplies the two sides' friction
        links = slice(FIRST_LINK, None)
        robot = bullet.createMultiBody(
            model.body_mass[TORSO], self._shape(world, TORSO), -1, pose[:3], _w_last(pose[3:FIRST_ANGLE]),
            linkMasses=model.body_mass[links].tolist(),
            linkCollisionShapeIndices=[self._shape(world, FIRST_LINK + link) for link in _LINKS],
            linkVisualShapeIndices=[-1] * len(_LINKS),
            linkPositions=model.body_pos[links].tolist(),
            linkOrientations=[_UNTURNED] * len(_LINKS),
            linkInertialFramePositions=model.body_ipos[links].tolist(),
            linkInertialFrameOrientations=[_w_last(turn) for turn in model.body_iquat[links]],
            linkParentIndices=(model.body_parentid[links] - TORSO).tolist(),
            linkJointTypes=[bullet.JOINT_REVOLUTE] * len(_LINKS),
            linkJointAxis=model.jnt_axis[1:].tolist(),
            flags=bullet.URDF_USE_SELF_COLLISION,
            **world,
        )  # fmt: skip
        pairs = {frozenset(pair) for pair in zip(model.pair_geom1, model.pair_geom2, strict=True)}
        # In a call of its own: with either of these, PyBullet applies all else in the call to the torso.
        bullet.changeDynamics(robot, -1, linearDamping=0, angularDamping=0, **world)
        for body in range(TORSO, model.nbody):
            link = body - FIRST_LINK
            bullet.changeDynamics(
                robot, link, localInertiaDiagonal=model.body_inertia[body].tolist(),
                lateralFriction=model.pair_friction[0, 0], **world,
            )  # fmt: skip
            for other in range(body):
                first = (robot, other - FIRST_LINK) if other else (floor, -1)
                collides = frozenset((other, body)) in pairs
                bullet.setCollisionFilterPair(first[0], robot, first[1], link, collides, **world)
        for link in _LINKS:
            if model.jnt_limited[1 + link]:
                low, high = model.jnt_range[1 + link]
                bullet.changeDynamics(robot, link, jointLowerLimit=low, jointUpperLimit=high, **world)
            bullet.changeDynamics(robot, link, jointDamping=model.dof_damping[-model.nu + link], **world)
            bullet.setJointMotorControl2(robot, link, bullet.VELOCITY_CONTROL, force=0, **world)  # Bullet's own brake
            bullet.resetJointState(robot, link, pose[FIRST_ANGLE + link], **world)
        return robot

    def _shape(self, world: dict[str, int], geom: int) -> int:
        bullet, part = self._bullet, self._model.geom(geom)
        if part.type == mujoco.mjtGeom.mjGEOM_BOX:
            return bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=part.size.tolist(), **world)
        return bullet.createCollisionShape(
            bullet.GEOM_CAPSULE, radius=part.size[0], height=2 * part.size[1],
            collisionFramePosition=part.pos.tolist(), collisionFrameOrientation=_w_last(part.quat), **world,
        )  # fmt: skip


def _disconnect(bullet: Any, worlds: dict[int, dict[str, int]]) -> None:
    while worlds:
        bullet.disconnect(**worlds.popitem()[1])


def _w_last(quaternion: np.ndarray) -> list[float]:
    return np.roll(quaternion, -1).tolist()
