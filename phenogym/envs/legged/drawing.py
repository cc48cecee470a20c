"""Pictures of a legged robot."""

import copy

import mujoco
import numpy as np

from phenogym.envs.legged.robot import Robot
from phenogym.envs.legged.tree import balls_of, shape_of
from phenogym.envs.solids.camera import Camera
from phenogym.envs.solids.meshes import Mesh, box, capsule, hull

TORSO, FRONT_LEG, OTHER_LEG, FAULT = (70, 130, 220), (250, 200, 90), (170, 176, 188), (235, 40, 40)
CAMERA_DISTANCE, FAULT_RADIUS = 3.55, 0.074  # as shares of the robot's size
TILE = 0.25  # metres


class Painter:
    """Holds a model of its own, so that drawing cannot touch a simulation."""

    def __init__(self, robot: Robot) -> None:
        self.model, self._hinges = copy.copy(robot.model), robot.model.actuator_trnid[:, 0]
        self.data, self._geoms = mujoco.MjData(self.model), np.unique(robot.points["geom"])
        self.distance, self.fault_radius = CAMERA_DISTANCE * robot.size, FAULT_RADIUS * robot.size
        self._height, front = 0.63 * robot.start[2], max(leg.place[0] for leg in robot.legs) - 0.05 * robot.size
        links = robot.tree.body_links[self.model.geom_bodyid]
        self.model.geom_rgba[self._geoms, :3] = np.divide(TORSO, 255)
        for leg in robot.legs:
            colour = FRONT_LEG if leg.place[0] > front else OTHER_LEG
            self.model.geom_rgba[np.isin(links, leg.hinges), :3] = np.divide(colour, 255)

    def pose(self, pose: np.ndarray, faulty: np.ndarray) -> np.ndarray:
        """Take a pose, unless it has blown up. Returns where the faulty joints are."""
        if np.isfinite(pose).all():
            self.data.qpos = pose
        mujoco.mj_kinematics(self.model, self.data)
        return self.data.xanchor[self._hinges[faulty]]

    @property
    def target(self) -> np.ndarray:
        return np.array([*self.data.qpos[:2], self._height])

    def frame(self, pose: np.ndarray, faulty: np.ndarray, caption: str) -> np.ndarray:
        marks = [capsule(place, np.eye(3), self.fault_radius, 0, FAULT) for place in self.pose(pose, faulty)]
        meshes = [*marks, *map(self._mesh, self._geoms)]
        return Camera(self.target, self.distance, TILE).picture(Mesh.join(meshes), caption)

    def _mesh(self, geom: int) -> Mesh:
        centre, rotation = self.data.geom_xpos[geom], self.data.geom_xmat[geom].reshape(3, 3)
        size, colour = self.model.geom_size[geom], self.model.geom_rgba[geom, :3] * 255
        match shape_of(self.model, geom):
            case "box":
                return box(centre, rotation, size, colour)
            case "sphere" | "capsule" as shape:
                return capsule(centre, rotation, size[0], size[1] * (shape == "capsule"), colour)
        return hull(centre + balls_of(self.model, geom)[0] @ rotation.T, colour)
