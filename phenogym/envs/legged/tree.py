"""A model as links. Link 0 is the torso, and link j is all that MuJoCo's joint j moves rigidly.

Bodies that are welded together are one link, and a body on several hinges has massless links before it. A link's
origin is on its hinge, which is its z axis.
"""

from typing import Any, NamedTuple, Self

import mujoco
import numpy as np

FIRST_ANGLE = 7
"""A pose is MuJoCo's ``qpos``: the torso's position, its quaternion with w first, then the joint angles."""
LINK = np.dtype(
    [
        ("parent", "i8"), ("offset", "f8", 3), ("turn", "f8", (3, 3)),
        ("mass", "f8"), ("centre", "f8", 3), ("inertia", "f8", (3, 3)),
    ]
)  # fmt: skip
"""`offset` and `turn` place it in its parent's frame at an angle of 0. `inertia` is about its `centre` of mass."""
POINT = np.dtype([("link", "i8"), ("geom", "i8"), ("leg", "i8"), ("centre", "f8", 3), ("radius", "f8")])
"""A ball on a link. The hull of a geom's balls is its shape. `leg` is -1 but for a foot."""
_CORNERS = 2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1
_DIRECTIONS = np.array([one for one in np.indices((3, 3, 3)).reshape(3, -1).T - 1 if one.any()])
_RIM = np.linspace(0, 2 * np.pi, 12, endpoint=False)


class Tree(NamedTuple):
    links: np.ndarray
    body_links: np.ndarray
    """The link of each of the model's bodies, or -1."""
    frames: np.ndarray
    """Each link's 4 × 4 place in the world, in the pose of the file."""

    @classmethod
    def of(cls, model: Any) -> Self:
        data, torso = posed(model, model.qpos0), model.jnt_bodyid[0]
        links, body_links = np.zeros(model.njnt, LINK), np.full(model.nbody, -1)
        frames = np.array([_frame(data.xmat[torso], data.xpos[torso])] * model.njnt)
        for body in np.flatnonzero(model.body_rootid == torso).tolist():
            body_links[body] = body_links[model.body_parentid[body]]
            for joint in np.flatnonzero(model.jnt_bodyid == body).tolist():
                links[joint]["parent"], body_links[body] = body_links[body], joint
        for joint, link in list(enumerate(links))[1:]:
            frames[joint] = _frame(_along(data.xaxis[joint]), data.xanchor[joint])
            placed = np.linalg.solve(frames[link["parent"]], frames[joint])
            link["offset"] = placed[:3, 3]
            link["turn"] = placed[:3, :3] @ _about_z(-model.qpos0[FIRST_ANGLE + joint - 1])
        tree = cls(links, body_links, frames)
        for body in np.flatnonzero(body_links >= 0).tolist():
            own = tree.in_link(body, data.ximat[body], data.xipos[body])
            inertia = own[:3, :3] @ np.diag(model.body_inertia[body]) @ own[:3, :3].T
            add_mass(links[body_links[body]], model.body_mass[body], own[:3, 3], inertia)
        return tree

    def in_link(self, body: int, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
        """A frame of the world, in the pose of the file, as that body's link sees it."""
        return np.linalg.solve(self.frames[self.body_links[body]], _frame(rotation, position))

    def path(self, link: int) -> list[int]:
        """The hinges from a link to the torso."""
        return [link, *self.path(int(self.links[link]["parent"]))] if link else []

    def points(self, model: Any) -> tuple[np.ndarray, np.ndarray]:
        """All the robot's `POINT`s, link by link, and each one's centre in its geom's own frame."""
        data, rows, own_centres = posed(model, model.qpos0), [], []
        for geom in np.flatnonzero(self.body_links[model.geom_bodyid] >= 0).tolist():
            body, (centres, radius) = model.geom_bodyid[geom], balls_of(model, geom)
            own = self.in_link(body, data.geom_xmat[geom], data.geom_xpos[geom])
            rows += [(self.body_links[body], geom, -1, own[:3, :3] @ one + own[:3, 3], radius) for one in centres]
            own_centres += list(centres)
        points = np.array(rows, POINT)
        order = np.argsort(points["link"], kind="stable")
        return points[order], np.reshape(own_centres, (-1, 3))[order]


def posed(model: Any, pose: np.ndarray) -> Any:
    data = mujoco.MjData(model)
    data.qpos = pose
    mujoco.mj_kinematics(model, data)
    return data


def add_mass(link: Any, mass: float, centre: np.ndarray, inertia: np.ndarray) -> None:
    if total := link["mass"] + mass:
        gap = centre - link["centre"]
        link["inertia"] += inertia + link["mass"] * mass / total * (gap @ gap * np.eye(3) - np.outer(gap, gap))
        link["centre"], link["mass"] = link["centre"] + gap * (mass / total), total


def balls_of(model: Any, geom: int) -> tuple[np.ndarray, float]:
    """Centres in the geom's frame, and their radius. For a sphere, a capsule or a box, their hull is exact."""
    size = model.geom_size[geom]
    match shape_of(model, geom):
        case "sphere":
            return np.zeros((1, 3)), size[0]
        case "capsule":
            return np.outer([1, -1], [0, 0, size[1]]), size[0]
        case "box":
            return _CORNERS * size, 0.0
        case "cylinder":
            return np.array([[np.cos(a), np.sin(a), end] for end in (1, -1) for a in _RIM]) * size[[0, 0, 1]], 0.0
        case "ellipsoid":
            return _DIRECTIONS / np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True) * size, 0.0
    first, count = model.mesh_vertadr[model.geom_dataid[geom]], model.mesh_vertnum[model.geom_dataid[geom]]
    vertices = model.mesh_vert[first : first + count]
    return vertices[np.unique((vertices @ _DIRECTIONS.T).argmax(axis=0))], 0.0


def shape_of(model: Any, geom: int) -> str:
    return mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()


def _frame(rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    frame = np.eye(4)
    frame[:3, :3], frame[:3, 3] = rotation.reshape(3, 3), position
    return frame


def _along(axis: np.ndarray) -> np.ndarray:
    """A rotation whose z is that axis."""
    x = np.cross(np.eye(3)[np.abs(axis).argmin()], axis)
    x /= np.linalg.norm(x)
    return np.column_stack([x, np.cross(axis, x), axis])


def _about_z(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
