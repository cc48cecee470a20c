"""One lane's body on its course."""

import copy
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from phenogym.envs.softbot.cells import OFFSET
from phenogym.envs.softbot.courses.options import CourseOptions
from phenogym.envs.softbot.courses.senses import feel
from phenogym.envs.softbot.lattice import Lattice
from phenogym.envs.softbot.muscles import command, ramp_for
from phenogym.envs.softbot.physics import PHASES, SOFT
from phenogym.envs.softbot.terrain import Terrain
from phenogym.envs.softbot.trial import Physics

BOX_SIDE = 2
REMEMBERED = 32  # bodies, in each process: a genome's episodes follow one another


class Course(NamedTuple):
    """All that an episode draws. Lengths are in voxels, from the start."""

    goal: np.ndarray
    terrain: Terrain | None = None
    box: np.ndarray | None = None
    """If there is one to carry: how far along x and y it starts from the middle of the back."""


class Creature:
    """`body` is one piece with a muscle, in the whole grid."""

    def __init__(self, body: np.ndarray, course: Course, options: CourseOptions) -> None:
        cycle, self.steps = 1 / options.world.frequency, 0
        physics = Physics(self_collision=options.self_collision, materials=options.materials, world=options.world)
        lattice, self.places = _built(
            physics, options.cycles * cycle, body.shape, body.tobytes(), course.box is not None
        )
        self.lattice = lattice = copy.copy(lattice)
        if course.box is not None:
            _lower_box(lattice, self.places < 0, course.box)
        x, y, _ = lattice.positions[self.places >= 0].mean(axis=0)
        lattice.set_on(course.terrain, (-x, -y))
        has_floor = options.world.floor_stiffness > 0
        if not has_floor:
            lattice.travelled[2] = -lattice.centre[2]
        self._signs = PHASES[lattice.body[lattice.body > 0]]
        self._muscles, self._levels = np.where(self._signs, self.places, -1), np.zeros(body.size)
        self._ramp = ramp_for(lattice)
        self._amplitude, self._touch = options.materials.amplitude, options.world.contact_distance / 2
        self._goal, self._has_floor = course.goal - lattice.travelled, has_floor
        self._speed_gain = cycle / lattice.time_step

    def move(self, action: np.ndarray) -> None:
        """`action` has a size for each place in the grid."""
        lattice = self.lattice
        command(lattice.cells, lattice.columns, self._muscles, self._amplitude, action, self._levels)
        lattice.advance(self._ramp)
        self.steps += 1

    def feel(self, observation: np.ndarray) -> tuple[float, bool]:
        lattice = self.lattice
        return feel(
            lattice.cells, lattice.columns, self.places, self._signs, lattice.pairs, self._touch, lattice.ground,
            self._has_floor, self._goal, self._levels, self._speed_gain, self.steps, observation,
        )  # fmt: skip


@lru_cache(REMEMBERED)
def _built(
    physics: Physics, seconds: float, shape: tuple[int, ...], voxels: bytes, has_box: bool
) -> tuple[Lattice, np.ndarray]:
    """The lattice, and each voxel's place in the grid; −1 for the box, which lies a layer above the rest."""
    places = np.argwhere(body := np.frombuffer(voxels, np.uint8).reshape(shape))
    kinds, numbers = body[body > 0], np.flatnonzero(body)
    places -= places.min(axis=0)
    if has_box:
        corner = [*np.round(places[:, :2].mean(axis=0) - (BOX_SIDE - 1) / 2).clip(min=0), places[:, 2].max() + 2]
        box = np.argwhere(np.ones((BOX_SIDE,) * 3)) + np.array(corner, np.int64)
        places = np.concatenate([places, box])
        kinds, numbers = np.append(kinds, [SOFT] * len(box)), np.append(numbers, [-1] * len(box))
    scene, labels = np.zeros(places.max(axis=0) + 1, np.uint8), np.zeros(places.max(axis=0) + 1, np.int64)
    scene[tuple(places.T)], labels[tuple(places.T)] = kinds, numbers
    return physics.lattice(scene, seconds), labels[scene > 0]


def _lower_box(lattice: Lattice, is_box: np.ndarray, shift: np.ndarray) -> None:
    """Until it just touches the body; or the floor, if no voxel is under it."""
    centres, reach = lattice.positions, lattice.world.contact_distance
    gaps = (centres[is_box] + [*shift, 0])[:, None] - centres[~is_box]
    room = reach**2 - (gaps[..., :2] ** 2).sum(axis=2)
    drop = (gaps[..., 2] - np.sqrt(room.clip(min=0)))[room > 0].min(initial=centres[is_box, 2].min() - 0.5)
    lattice.cells[OFFSET : OFFSET + 3, lattice.columns[is_box]] = np.array([*shift, -drop])[:, None]
    lattice.list_pairs()
