"""A body's muscles in groups that a policy drives, and what it feels of them."""

import math
from typing import NamedTuple, Self

import numpy as np

from phenogym.compiled import kernel
from phenogym.compiled.maths import clamp
from phenogym.envs.softbot import cells as rows
from phenogym.envs.softbot.cells import BASE_SIZE, HOME, LINK_ROOT, LINK_ROWS, LINKS, OFFSET, SIZE, SWING, TURN
from phenogym.envs.softbot.lattice import Lattice
from phenogym.envs.softbot.physics import MUSCLE, PHASES
from phenogym.geometry import Geometry, Layer

STEPS_PER_CYCLE = 8
MOST_CHANGE = math.tau / STEPS_PER_CYCLE  # in a step: as fast as the sine wave ever moves
GROUP_SENSORS, BODY_SENSORS = 4, 10
SENSOR_LIMIT, STRAIN_GAIN = 5.0, 10.0


class Groups(NamedTuple):
    """The grid is cut into regions, and each kind of muscle in a region is a group."""

    of_voxel: np.ndarray
    """Each voxel's group, or −1."""
    region_of_voxel: np.ndarray
    regions: np.ndarray
    """Each group's."""
    phases: np.ndarray

    @classmethod
    def of(cls, body: np.ndarray, cuts: tuple[int, int, int]) -> Self:
        kinds = body[body > 0]
        regions = np.ravel_multi_index(
            tuple(((2 * np.argwhere(body) + 1) * cuts // np.multiply(2, body.shape)).T), cuts
        )
        labels, numbers = np.unique((2 * regions + kinds - MUSCLE)[kinds >= MUSCLE], return_inverse=True)
        of_voxel = np.full(len(kinds), -1)
        of_voxel[kinds >= MUSCLE] = numbers
        return cls(of_voxel, regions, labels // 2, PHASES[MUSCLE + labels % 2])

    def geometry(self, body: np.ndarray) -> Geometry:
        """A group's neurons lie at its centre, with the two kinds of muscle and the senses set apart along z."""
        places = (2 * np.argwhere(body) + 1) / body.shape - 1
        centres = np.array([places[self.of_voxel == group].mean(axis=0) for group in range(len(self.regions))])
        centres[:, 2] = centres[:, 2] / 4 + self.phases / 2
        felt = centres[:, None] + np.linspace(-0.25, 0.25, GROUP_SENSORS)[:, None] * [0, 0, 1]
        whole = np.linspace(-1, 1, BODY_SENSORS)[:, None] * [1, 0, 0]
        sensors = np.concatenate([felt.reshape(-1, 3), whole])
        inputs, outputs = (Layer(points=points.round(6).tolist()) for points in (sensors, centres))
        return Geometry(inputs=inputs, hidden=(Layer(sheet=(3, 3, 2)),), outputs=outputs)


def ramp_for(lattice: Lattice) -> np.ndarray:
    """The wave that `command` expects, at each of the lattice's steps within one of a policy's."""
    steps = lattice.steps_in(1 / lattice.world.frequency / STEPS_PER_CYCLE)
    return np.linspace(0, 1, max(steps, 1) + 1, dtype="f4")[1:]


@kernel
def command(
    cells: np.ndarray, columns: np.ndarray, of_voxel: np.ndarray, amplitude: float, action: np.ndarray,
    levels: np.ndarray,
) -> None:  # fmt: skip
    """Set the muscles to go from their `levels` toward `action`, as the wave runs from 0 to 1."""
    changes = np.empty(len(levels))
    for group in range(len(levels)):
        changes[group] = min(max(min(max(action[group], -1), 1) - levels[group], -MOST_CHANGE), MOST_CHANGE)
    for voxel, group in enumerate(of_voxel):
        if group >= 0:
            cells[BASE_SIZE, columns[voxel]] = 1 + amplitude * levels[group]
            cells[SWING, columns[voxel]] = amplitude * changes[group]
    for group in range(len(levels)):
        levels[group] += changes[group]


@kernel
def sense(
    cells: np.ndarray, columns: np.ndarray, groups: Groups, levels: np.ndarray, travelled: np.ndarray,
    start: np.ndarray, direction: np.ndarray, speed_gain: float, step: int, observation: np.ndarray,
) -> tuple[float, float]:  # fmt: skip
    """Fill in `observation`, and return the way along x and y from the mean offset `start`.

    `direction` is the way to go, as a unit vector; or zeros, for any way out.
    """
    felt, touching = np.zeros((len(levels), 4)), np.zeros(groups.region_of_voxel.max() + 1)
    means = np.zeros(10)
    for voxel, column in enumerate(columns):
        for part in range(3):
            means[part] += cells[OFFSET + part, column] / len(columns)
            means[3 + part] += cells[rows.VELOCITY + part, column] / len(columns)
        for part in range(4):
            means[6 + part] += cells[TURN + part, column]
        if cells[HOME + 2, column] + cells[OFFSET + 2, column] < cells[SIZE, column] / 2:
            touching[groups.region_of_voxel[voxel]] = 1
        group = groups.of_voxel[voxel]
        if group >= 0:
            felt[group, 0] += 1
            felt[group, 1] += cells[OFFSET + 2, column]
            for link in range(LINKS, rows.ROWS, LINK_ROWS):
                if cells[link + LINK_ROOT, column] > 0:
                    felt[group, 2] += 1
                    felt[group, 3] += cells[link + rows.STRAINS, column]
    for group in range(len(levels)):
        at = GROUP_SENSORS * group
        observation[at], observation[at + 1] = levels[group], STRAIN_GAIN * felt[group, 3] / max(felt[group, 2], 1)
        observation[at + 2], observation[at + 3] = felt[group, 1] / felt[group, 0], touching[groups.regions[group]]

    x, y = means[0] + travelled[0] - start[0], means[1] + travelled[1] - start[1]
    distance, at = math.hypot(x, y), GROUP_SENSORS * len(levels)
    turn = means[6], means[7], means[8], means[9]
    velocity = seen_from(turn, means[3] * speed_gain, means[4] * speed_gain, means[5] * speed_gain)
    way = (direction[0], direction[1]) if direction.any() else (x / max(distance, 1), y / max(distance, 1))
    up, outward = seen_from(turn, 0.0, 0.0, 1.0), seen_from(turn, way[0], way[1], 0.0)
    beat = math.tau * (step + 1) / STEPS_PER_CYCLE
    for index, value in enumerate((*velocity, *up, outward[0], outward[1], math.sin(beat), math.cos(beat))):
        observation[at + index] = value
    for index in range(len(observation)):
        observation[index] = clamp(observation[index], -SENSOR_LIMIT, SENSOR_LIMIT)
    return x, y


@kernel
def seen_from(turn: tuple[float, float, float, float], x: float, y: float, z: float) -> tuple[float, float, float]:
    """A vector in the frame of a quaternion of any length."""
    w, a, b, c = turn
    scale = 2 / (w * w + a * a + b * b + c * c)
    tx, ty, tz = scale * (y * c - z * b), scale * (z * a - x * c), scale * (x * b - y * a)
    return x + w * tx + ty * c - tz * b, y + w * ty + tz * a - tx * c, z + w * tz + tx * b - ty * a
