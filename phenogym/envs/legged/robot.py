"""What the rules need to know of a robot: its legs, its motors, its first pose and the order of its senses."""

import re
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import mujoco
import numpy as np

from phenogym.envs.legged.mjcf import floor_of, load_model, name_of
from phenogym.envs.legged.tree import FIRST_ANGLE, Tree, posed
from phenogym.errors import InputError
from phenogym.geometry import Geometry, Layer

CONTROL_STEP = 0.02  # seconds
SOLE = 0.1  # of the torso's height; what is this near a foot's lowest point, such as a heel, is part of it
SHARED_SENSES = 4  # roll, pitch, yaw and a clock
MOTOR = np.dtype([("angle", "i8"), ("sense", "i8"), ("centre", "f8"), ("reach", "f8")])
"""The places of its joint's angle in a pose and in an observation. Its target is centre + reach × action."""


class Leg(NamedTuple):
    name: str
    hinges: list[int]
    """Those that move no other leg, from the torso out."""
    tip: int
    """Among the points, the farthest of its foot."""
    place: np.ndarray
    """Where that is in the first pose."""


class Senses(NamedTuple):
    """Places in an observation."""

    angles: np.ndarray
    touches: np.ndarray
    shared: np.ndarray


class Robot:
    """Shared by all its simulations, so nothing may change it."""

    def __init__(self, source: str) -> None:
        self.source, self.model = source, load_model(source)
        self.tree = Tree.of(self.model)
        self.points, self._own_centres = self.tree.points(self.model)
        self.start = self._first_pose()
        self.floor_contacts = self._floor_contacts()
        """MuJoCo's contact for each geom that collides with the floor, with the parameters that it has mixed."""
        self.legs = self._find_legs()
        self.senses = self._order_senses()
        hinges, ranges = self.model.actuator_trnid[:, 0], self.model.actuator_ctrlrange
        self.joint_names = tuple(map(self._hinge_name, hinges))
        """Of the motors' joints."""
        self.motors = np.zeros(len(hinges), MOTOR)
        self.motors["angle"], self.motors["sense"] = FIRST_ANGLE + hinges - 1, self.senses.angles[hinges - 1]
        self.motors["centre"], self.motors["reach"] = ranges.mean(axis=1), np.ptp(ranges, axis=1) / 2

    def __reduce__(self) -> tuple[Any, ...]:
        return robot_of, (self.source,)

    @cached_property
    def feet(self) -> np.ndarray:
        """The points that bear it."""
        return self.points[(self.points["leg"] >= 0) & np.isin(self.points["geom"], list(self.floor_contacts))]

    @cached_property
    def torques(self) -> np.ndarray:
        """The least and the most of each servo."""
        model, hinges, unlimited = self.model, self.model.actuator_trnid[:, 0], [-np.inf, np.inf]
        own = np.where(model.actuator_forcelimited[:, None], model.actuator_forcerange, unlimited)
        joints = np.where(model.jnt_actfrclimited[hinges, None], model.jnt_actfrcrange[hinges], unlimited)
        return own.clip(joints[:, :1], joints[:, 1:])

    @cached_property
    def load_centre(self) -> np.ndarray:
        """The centre of mass of the torso's own body."""
        return self.model.body_ipos[self.model.jnt_bodyid[0]]

    @property
    def sense_count(self) -> int:
        return sum(map(len, self.senses))

    @cached_property
    def size(self) -> float:
        """Metres from the torso's origin to the farthest point."""
        return float((np.linalg.norm(self._placed(self.start) - self.start[:3], axis=1) + self.points["radius"]).max())

    @cached_property
    def geometry(self) -> Geometry:
        """A leg's neurons stand where its foot does, with z running from hip to foot. All others are in the middle."""
        feet = np.array([leg.place[:2] for leg in self.legs])
        feet = (2 * feet - feet.max(axis=0) - feet.min(axis=0)) / np.maximum(np.ptp(feet, axis=0), 0.01 * self.size)
        places, is_placed = np.zeros((self.sense_count, 3)), np.zeros(self.sense_count, bool)
        for leg, foot, touch in zip(self.legs, feet, self.senses.touches, strict=True):
            own = [*self.senses.angles[np.array(leg.hinges) - 1], touch]
            places[own, :2], places[own, 2], is_placed[own] = foot, np.linspace(-1, 1, len(own)), True
        places[~is_placed, 2] = np.linspace(-1, 1, (~is_placed).sum())
        inputs, outputs = (Layer(points=own.round(6).tolist()) for own in (places, places[self.motors["sense"]]))
        return Geometry(inputs=inputs, hidden=(inputs,), outputs=outputs)

    @cached_property
    def sense_names(self) -> tuple[str, ...]:
        names = list(map(self._hinge_name, range(1, self.model.njnt)))
        names += [*(f"{leg.name} touch" for leg in self.legs), "roll", "pitch", "yaw", "clock"]
        return tuple(names[place] for place in np.argsort(np.concatenate(self.senses)))

    def _hinge_name(self, hinge: int) -> str:
        return self.model.joint(hinge).name or f"joint{hinge}"

    def _placed(self, pose: np.ndarray) -> np.ndarray:
        data, geoms = posed(self.model, pose), self.points["geom"]
        return data.geom_xpos[geoms] + np.einsum(
            "nij,nj->ni", data.geom_xmat[geoms].reshape(-1, 3, 3), self._own_centres
        )

    def _first_pose(self) -> np.ndarray:
        """The first keyframe, or else the file's pose: within the stops, at the origin, and out of the floor."""
        model = self.model
        pose = (model.key_qpos[0] if model.nkey else model.qpos0).copy()
        pose[FIRST_ANGLE:], pose[:2] = pose[FIRST_ANGLE:].clip(*self.stops.T), 0
        pose[3:FIRST_ANGLE] /= np.linalg.norm(pose[3:FIRST_ANGLE])
        pose[2] -= (self._placed(pose)[:, 2] - self.points["radius"]).min(initial=0)
        return pose

    @cached_property
    def stops(self) -> np.ndarray:
        """Each hinge's least and greatest angle."""
        return np.where(self.model.jnt_limited[1:, None], self.model.jnt_range[1:], [-np.inf, np.inf])

    def _floor_contacts(self) -> dict[int, Any]:
        sunk, floor = self.start.copy(), floor_of(self.model)
        sunk[2] = -2 * self.size - 1
        self._sunk = posed(self.model, sunk)  # which holds the contacts' memory
        mujoco.mj_collision(self.model, self._sunk)
        return {int(sum(one.geom)) - floor: one for one in self._sunk.contact if floor in one.geom}

    def _find_legs(self) -> list[Leg]:
        """A foot is the sole and far half of a last link that can meet the floor, and hangs well below the torso."""
        points, parents, legs = self.points, self.tree.links["parent"], list[Leg]()
        places, reaches = self._placed(self.start), np.linalg.norm(points["centre"], axis=1)
        heights, collides = places[:, 2] - points["radius"], np.isin(points["geom"], list(self.floor_contacts))
        for link in sorted(set(points["link"][collides].tolist()) - {0, *parents.tolist()}):
            is_own = points["link"] == link
            tip = int(np.where(is_own & collides, reaches, -1).argmax())
            if heights[is_own & collides].min() < (heights.min() + self.start[2]) / 2:
                is_sole = heights < heights[is_own & collides].min() + SOLE * self.start[2]
                points["leg"][is_own & (is_sole | (reaches >= reaches[tip] / 2))] = len(legs)
                legs.append(Leg("", self.tree.path(link)[::-1], tip, places[tip]))
        if not legs:
            raise InputError(
                "The robot has no foot: a geom on the last link of a limb, below the torso, that collides with the "
                "floor. Check its first pose, and its contype and conaffinity."
            )
        if len(fallen := points["geom"][(points["leg"] < 0) & (heights < 1e-6)]):
            raise InputError(
                f"The robot begins fallen: {name_of(self.model, 'geom', fallen[0])} is on the floor, and is no part of "
                "a foot. Raise or remove it, or give a keyframe in which the robot stands."
            )
        shared = np.bincount([hinge for leg in legs for hinge in leg.hinges]) > 1
        legs = [leg._replace(hinges=[hinge for hinge in leg.hinges if not shared[hinge]]) for leg in legs]
        names = [_shared_words([self.model.joint(hinge).name for hinge in leg.hinges]) for leg in legs]
        if not all(names) or len(set(names)) < len(names):
            names = [f"leg {number + 1}" for number in range(len(legs))]
        return [leg._replace(name=name) for leg, name in zip(legs, names, strict=True)]

    def _order_senses(self) -> Senses:
        """For each leg: its angles, its touch, and the next of the shared senses. Then whatever is left."""
        order: list[tuple[int, int]] = []
        for number, leg in enumerate(self.legs):
            order += [*((0, hinge - 1) for hinge in leg.hinges), (1, number), *[(2, number)] * (number < SHARED_SENSES)]
        counts = (self.model.njnt - 1, len(self.legs), SHARED_SENSES)
        senses = [[(kind, number) for number in range(count)] for kind, count in enumerate(counts)]
        order += [sense for group in senses for sense in group if sense not in order]
        return Senses(*(np.array([order.index(sense) for sense in group]) for group in senses))


def _shared_words(names: list[str]) -> str:
    """Those that all the names begin with."""
    columns = zip(*(re.split(r"[_\W]+", name) for name in names), strict=False)
    return " ".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))


@lru_cache(maxsize=16)
def robot_of(source: str) -> Robot:
    return Robot(source)
