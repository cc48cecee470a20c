"""MuJoCo's viewer, for ``render_mode="human"``."""

import threading
import time
import warnings
from collections.abc import Callable

import glfw
import mujoco
import mujoco.viewer
import numpy as np

from phenogym.envs.legged.drawing import FAULT, Painter
from phenogym.envs.legged.robot import Robot


def has_display() -> bool:
    """With none, MuJoCo's viewer would end the whole process."""
    with warnings.catch_warnings(action="ignore", category=glfw.GLFWError):
        return bool(glfw.init())


class MujocoViewer:
    """`look` gives the pose and which joints are faulty. Once the user closes the viewer, episodes go on unseen."""

    def __init__(self, robot: Robot, fps: float, look: Callable[[], tuple[np.ndarray, np.ndarray]]) -> None:
        self._period, self._look, self._painter, self._shown = 1 / fps, look, Painter(robot), 0.0
        others = set(threading.enumerate())
        self._handle = mujoco.viewer.launch_passive(
            self._painter.model, self._painter.data, show_left_ui=False, show_right_ui=False
        )
        self._threads = set(threading.enumerate()) - others
        camera = self._handle.cam
        camera.distance, camera.azimuth, camera.elevation = 1.4 * self._painter.distance, 120, -20

    def show(self) -> None:
        if not self._handle.is_running():
            return
        with self._handle.lock():
            places, scene = self._painter.pose(*self._look()), self._handle.user_scn
            self._handle.cam.lookat[:] = self._painter.target
            scene.ngeom = len(places)
            for geom, place in zip(scene.geoms, places, strict=False):
                size, colour = np.full(3, self._painter.fault_radius), np.array([*FAULT, 255]) / 255
                mujoco.mjv_initGeom(geom, mujoco.mjtGeom.mjGEOM_SPHERE, size, place, np.eye(3).ravel(), colour)
        self._handle.sync()
        time.sleep(max(self._shown + self._period - time.monotonic(), 0))
        self._shown = time.monotonic()

    def close(self) -> None:
        self._handle.close()
        for thread in self._threads:  # MuJoCo does not wait, and crashes if Python exits in the middle of a frame
            thread.join(timeout=10)
