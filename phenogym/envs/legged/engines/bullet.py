"""The same robot in PyBullet, as a second opinion on a gait. Only its feet collide, and only with the floor."""

import weakref
from typing import Any, NoReturn

import numpy as np
from scipy.spatial.transform import Rotation

from phenogym.envs.legged.dynamics.support import unsimulated
from phenogym.envs.legged.engines.base import Engine
from phenogym.envs.legged.mjcf import name_of
from phenogym.envs.legged.robot import CONTROL_STEP, Robot
from phenogym.envs.legged.tree import FIRST_ANGLE, add_mass
from phenogym.errors import InputError, require

TIME_STEP = 0.001  # that of the published runs, whose solver was of the same kind
LONGEST_SERVO_STEP = 0.001
LEAST_MASS = 1e-6  # PyBullet takes a link with none to be fixed in the world


class BulletEngine(Engine):
    """A world for each lane, since robots that shared a solver would change each other's rounding."""

    max_lanes = 1  # worlds are large, and take turns

    def __init__(self, robot: Robot, lanes: int, time_step: float | None) -> None:
        self._bullet = require("pybullet", 'engine = "bullet"', "bullet")
        super().__init__(robot, lanes, time_step or TIME_STEP)
        if CONTROL_STEP / self.substeps > LONGEST_SERVO_STEP:
            raise InputError(
                f"In PyBullet the servos are unstable at that time_step. Use at most {LONGEST_SERVO_STEP}."
            )
        model = robot.model
        geared = [f"the armature of {name_of(model, 'joint', j)}" for j in model.dof_jntid[model.dof_armature > 0]]
        if found := [*geared[:1], *unsimulated(robot)]:
            raise InputError(f'Our PyBullet engine does not simulate {found[0]}. Use engine = "mujoco".')
        self._worlds: dict[int, dict[str, int]] = {}
        weakref.finalize(self, _disconnect, self._bullet, self._worlds)
        self._bodies: dict[int, tuple[int, np.ndarray, Rotation]] = {}
        """Each lane's robot; and its torso's centre of mass and principal axes, by which PyBullet places it."""

    def reset(self, lanes: np.ndarray, poses: np.ndarray, friction: np.ndarray | None, load: np.ndarray | None) -> None:
        self.poses[lanes] = poses
        for row, lane in enumerate(lanes):
            if lane not in self._worlds:
                self._worlds[lane] = {"physicsClientId": self._bullet.connect(self._bullet.DIRECT)}
            links = self.robot.tree.links.copy()
            add_mass(links[0], 0 if load is None else load[row], self.robot.load_centre, np.zeros((3, 3)))
            self._bodies[lane] = self._build(
                self._worlds[lane], links, poses[row], None if friction is None else friction[row]
            )

    def step(self, lanes: np.ndarray) -> None:
        bullet, model, (least, most) = self._bullet, self.robot.model, self.robot.torques.T
        hinges, driven = list(range(model.njnt - 1)), model.actuator_trnid[:, 0] - 1
        kp, kv = -model.actuator_biasprm[:, 1:3].T
        for lane in lanes:
            world, (robot, centre, axes), pose = self._worlds[lane], self._bodies[lane], self.poses[lane]
            for _ in range(self.substeps):
                # The law of MuJoCo's servos and springs. The damping is the joints' own.
                q, qd = np.array([state[:2] for state in bullet.getJointStates(robot, hinges, **world)]).T
                torques = model.jnt_stiffness[1:] * (model.qpos_spring[FIRST_ANGLE:] - q)
                torques[driven] += np.minimum(
                    np.maximum(kp * (self.targets[lane] - q[driven]) - kv * qd[driven], least), most
                )
                bullet.setJointMotorControlArray(robot, hinges, bullet.TORQUE_CONTROL, forces=torques.tolist(), **world)
                bullet.stepSimulation(**world)
            pose[FIRST_ANGLE:] = [state[0] for state in bullet.getJointStates(robot, hinges, **world)]
            position, quaternion = bullet.getBasePositionAndOrientation(robot, **world)
            if np.isfinite(quaternion).all():
                turn = Rotation.from_quat(quaternion) * axes.inv()
                pose[:FIRST_ANGLE] = (*(position - turn.apply(centre)), *np.roll(turn.as_quat(), 1))
            else:
                pose[:] = np.nan

    def close(self) -> None:
        _disconnect(self._bullet, self._worlds)

    def __reduce__(self) -> NoReturn:
        raise InputError("A PyBullet world cannot be copied or pickled. Make another environment, or use MuJoCo.")

    def _build(
        self, world: dict[str, int], links: np.ndarray, pose: np.ndarray, friction: float | None
    ) -> tuple[int, np.ndarray, Rotation]:
        bullet, model, count = self._bullet, self.robot.model, len(links) - 1
        bullet.resetSimulation(**world)
        bullet.setGravity(*model.opt.gravity, **world)
        bullet.setTimeStep(CONTROL_STEP / self.substeps, **world)
        floor = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE, **world), **world)
        bullet.changeDynamics(floor, -1, lateralFriction=1, **world)  # Bullet multiplies the two sides' friction
        inertias, axes = np.linalg.eigh(links["inertia"])
        axes = Rotation.from_matrix(axes * np.linalg.det(axes)[:, None, None])
        masses, hinges = np.maximum(links["mass"], LEAST_MASS), links[1:]
        robot = bullet.createMultiBody(
            masses[0], -1, -1, pose[:3], np.roll(pose[3:FIRST_ANGLE], -1), links["centre"][0], axes[0].as_quat(),
            linkMasses=masses[1:].tolist(),
            linkCollisionShapeIndices=[self._foot(world, link) for link in range(1, len(links))],
            linkVisualShapeIndices=[-1] * count,
            linkPositions=hinges["offset"].tolist(),
            linkOrientations=Rotation.from_matrix(hinges["turn"].copy()).as_quat().tolist(),
            linkInertialFramePositions=hinges["centre"].tolist(),
            linkInertialFrameOrientations=axes[1:].as_quat().tolist(),
            linkParentIndices=hinges["parent"].tolist(),
            linkJointTypes=[bullet.JOINT_REVOLUTE] * count,
            linkJointAxis=[(0, 0, 1)] * count,
            **world,
        )  # fmt: skip
        # In a call of its own: with either of these, PyBullet applies all else in the call to the torso.
        bullet.changeDynamics(robot, -1, linearDamping=0, angularDamping=0, **world)
        for link, inertia in enumerate(inertias, -1):
            bullet.changeDynamics(robot, link, localInertiaDiagonal=inertia.tolist(), **world)
        for foot in self.robot.feet:
            own = friction or self.robot.floor_contacts[foot["geom"]].friction[0]
            bullet.changeDynamics(robot, foot["link"] - 1, lateralFriction=own, **world)
        for hinge, (low, high) in enumerate(self.robot.stops):
            if np.isfinite(low):
                bullet.changeDynamics(robot, hinge, jointLowerLimit=low, jointUpperLimit=high, **world)
            bullet.changeDynamics(robot, hinge, jointDamping=model.dof_damping[6 + hinge], **world)
            bullet.setJointMotorControl2(robot, hinge, bullet.VELOCITY_CONTROL, force=0, **world)  # Bullet's own brake
            bullet.resetJointState(robot, hinge, pose[FIRST_ANGLE + hinge], **world)
        return robot, links["centre"][0], axes[0]

    def _foot(self, world: dict[str, int], link: int) -> int:
        balls = self.robot.feet[self.robot.feet["link"] == link]
        if not len(balls):
            return -1
        return self._bullet.createCollisionShapeArray(
            [self._bullet.GEOM_SPHERE] * len(balls), radii=np.maximum(balls["radius"], 1e-4).tolist(),
            collisionFramePositions=balls["centre"].tolist(), **world,
        )  # fmt: skip


def _disconnect(bullet: Any, worlds: dict[int, dict[str, int]]) -> None:
    while worlds:
        bullet.disconnect(**worlds.popitem()[1])
