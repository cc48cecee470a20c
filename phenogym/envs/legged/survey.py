"""What follows from a pose alone, whichever engine made it: how high each foot is, and the lowest other part."""

from typing import Any

import numpy as np

from phenogym.compiled import Call, bound, lean_kernel
from phenogym.compiled.formulas import LANES, formula, in_lanes, records, smaller
from phenogym.envs.legged.robot import Robot
from phenogym.envs.legged.spatial import cosine_and_sine, hinged, rotation
from phenogym.envs.legged.tree import FIRST_ANGLE

PART = np.dtype([("height", "f8"), ("ahead", "f8")])
"""There is one for each foot, and a last for all the rest. `ahead` is how far along the torso a foot's tip is."""
_TORSO = in_lanes(np.float64, height=(), quaternion=(4,), up=(3,))
_FRAME = in_lanes(np.float64, angle=(), R=(3, 3), x=(3,))
_PART = in_lanes(np.float64, height=(), ahead=())


def surveyor(robot: Robot, poses: np.ndarray, parts: np.ndarray) -> Call:
    """The kernel that fills `parts` (lanes, legs + 1) from `poses`."""
    points = np.concatenate([robot.feet, robot.points[robot.points["leg"] < 0]])
    points["leg"] %= len(robot.legs) + 1
    for geom, contact in robot.floor_contacts.items():  # a part with a margin rests that far above the floor
        points["radius"][points["geom"] == geom] += contact.includemargin
    tips, links = robot.points[[leg.tip for leg in robot.legs]], robot.tree.links
    room = records(1, _TORSO), records(len(links), _FRAME), records(len(tips) + 1, _PART)
    return bound(_survey, links, points, tips, poses, parts, *room)


@lean_kernel
def _survey(
    lanes: np.ndarray, links: np.ndarray, points: np.ndarray, tips: np.ndarray, poses: np.ndarray, results: np.ndarray,
    torsos: np.ndarray, frames: np.ndarray, parts: np.ndarray,
) -> None:  # fmt: skip
    torso = torsos[0]
    for first in range(0, len(lanes), LANES):
        count = min(LANES, len(lanes) - first)
        for place in range(count):
            pose = poses[lanes[first + place]]
            torso.height[place] = pose[2]
            for part in range(4):
                torso.quaternion[part, place] = pose[3 + part]
            for j in range(1, len(links)):
                frames[j].angle[place] = pose[FIRST_ANGLE + j - 1]
        _place_torso(torso, frames[0])
        for j in range(1, len(links)):
            _place(links[j], frames, frames[j])
        for part in range(len(parts)):
            _clear(parts[part])
        for point in range(len(points)):
            _lower(points[point], torso, frames, parts)
        for leg in range(len(tips)):
            _reach(tips[leg], frames, parts[leg])
        for place in range(count):
            for part in range(len(parts)):
                result = results[lanes[first + place], part]
                result.height, result.ahead = parts[part].height[place], parts[part].ahead[place]


@formula
def _place_torso(torso: Any, frame: Any) -> None:
    """Frames are as the torso sees them."""
    torso.up, frame.R = rotation(torso.quaternion)[2], np.eye(3)


@formula
def _place(link: Any, frames: Any, frame: Any) -> None:
    frame.R, frame.x = hinged(link, frames[link.parent], cosine_and_sine(frame.angle))


@formula
def _clear(part: Any) -> None:
    part.height = np.inf


@formula
def _lower(point: Any, torso: Any, frames: Any, parts: Any) -> None:
    frame, part = frames[point.link], parts[point.leg]
    part.height = smaller(torso.height + torso.up @ (frame.x + frame.R @ point.centre) - point.radius, part.height)


@formula
def _reach(tip: Any, frames: Any, part: Any) -> None:
    frame = frames[tip.link]
    part.ahead = frame.x[0] + frame.R[0] @ tip.centre
