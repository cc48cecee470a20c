"""Pictures of the quadruped."""

import mujoco
import numpy as np

from phenogym.envs.quadruped.robot import load_model
from phenogym.envs.solids.camera import Camera
from phenogym.envs.solids.meshes import Mesh, box, capsule

TORSO, FRONT_LEG, BACK_LEG, FAULT = (70, 130, 220), (250, 200, 90), (170, 176, 188), (235, 40, 40)
CAMERA_DISTANCE, CAMERA_HEIGHT, TILE = 1.35, 0.11, 0.25  # metres
FAULT_RADIUS = 0.028


class Painter:
    """Holds a model of its own, so that drawing cannot touch a simulation."""

    def __init__(self) -> None:
        self.model = load_model()
        self.data = mujoco.MjData(self.model)
        self.model.geom_rgba[1:, :3] = (
            np.array([TORSO, *np.repeat([FRONT_LEG, BACK_LEG, FRONT_LEG], (3, 6, 3), 0)]) / 255
        )

    def pose(self, pose: np.ndarray, faulty: np.ndarray) -> np.ndarray:
        """Take a pose, unless it has blown up. Returns where the faulty joints are."""
        if np.isfinite(pose).all():
            self.data.qpos = pose
        mujoco.mj_kinematics(self.model, self.data)
        return self.data.xanchor[1:][faulty]

    def frame(self, pose: np.ndarray, faulty: np.ndarray, caption: str) -> np.ndarray:
        meshes = [capsule(place, np.eye(3), FAULT_RADIUS, 0, FAULT) for place in self.pose(pose, faulty)]
        for geom in range(1, self.model.ngeom):
            part, placed = self.model.geom(geom), self.data.geom(geom)
            frame, colour = (placed.xpos, placed.xmat.reshape(3, 3)), part.rgba[:3] * 255
            is_box = part.type == mujoco.mjtGeom.mjGEOM_BOX
            meshes.append(
                box(*frame, part.size, colour) if is_box else capsule(*frame, part.size[0], part.size[1], colour)
            )
        camera = Camera(np.array([*self.data.qpos[:2], CAMERA_HEIGHT]), CAMERA_DISTANCE, TILE)
        return camera.picture(Mesh.join(meshes), caption)
