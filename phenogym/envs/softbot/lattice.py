"""One body in motion."""

import math
from itertools import permutations
from typing import Any, Self

import numpy as np

from phenogym.compiled.simd import REGISTER, WIDTH, aligned_zeros, padded
from phenogym.envs.softbot import cells as rows
from phenogym.envs.softbot.bodies import cropped
from phenogym.envs.softbot.collisions import Surface, list_pairs
from phenogym.envs.softbot.physics import PHASES, Materials, World, time_step
from phenogym.envs.softbot.stepping import advance
from phenogym.envs.softbot.terrain import FLAT, Terrain

RECENTRE_BEYOND = 32  # voxels; float32 offsets coarsen as they grow
DRAG_COEFFICIENT = 1.5  # evosoro's


class Lattice:
    """Arrays by voxel are in the order of ``np.argwhere(body)``. Lengths are in voxels."""

    def __init__(
        self,
        body: np.ndarray,
        materials: Materials,
        world: World,
        self_collision: bool,
        phases: np.ndarray | None = None,
    ) -> None:
        self.body, self.world = body, world
        self.steps, self.diverged = 0, False
        self.travelled = np.zeros(3)
        self.terrain: Terrain | None = None
        self.ground = FLAT
        places, kinds = np.argwhere(body), body[body > 0]
        self._strides, self.columns = _arrange(cropped(body))
        # Rows of an odd number of cache lines do not evict each other.
        width = (padded(int(self.columns.max()) + WIDTH + max(self._strides)) // WIDTH | 1) * WIDTH
        self.cells = cells = aligned_zeros(rows.ROWS, width)

        moduli, homes = np.zeros(width), np.zeros((3, width))
        moduli[self.columns], homes[:, self.columns] = materials.moduli[kinds], places.T + 0.5
        link_moduli, links = np.zeros((3, width)), []
        for axis, stride in enumerate(self._strides):
            near, far = self.columns, self.columns + stride
            near = near[(homes[:, far] - homes[:, near] == np.eye(3)[axis, :, None]).all(axis=0)]
            link_moduli[axis, near] = 2 / (1 / moduli[near] + 1 / moduli[near + stride])
            links.append(np.stack([near, near + stride], axis=1))
        self.time_step = dt = time_step(materials, world, link_moduli.max(), moduli.max())
        per_modulus = (dt / world.voxel_size) ** 2 / materials.density

        cells[[rows.TURN, rows.SIZE, rows.BASE_SIZE]] = 1
        cells[rows.HOME : rows.HOME + 3], cells[rows.FREE] = homes, moduli > 0
        cells[rows.ROOT] = np.sqrt(moduli * per_modulus)
        cells[rows.LINKS + rows.LINK_ROOT :: rows.LINK_ROWS] = np.sqrt(link_moduli * per_modulus)
        cells[rows.SWING, self.columns] = materials.amplitude * PHASES[kinds]
        self._has_phases = phases is not None
        if phases is not None:  # sin(t + φ) = sin t cos φ + cos t sin φ
            angles, swings = math.tau * phases[body > 0], materials.amplitude * PHASES[kinds]
            cells[rows.SWING, self.columns], cells[rows.LEAD, self.columns] = (
                swings * np.cos(angles),
                swings * np.sin(angles),
            )
        numbers = np.unique(self.columns // REGISTER)
        linked = link_moduli.reshape(3, -1, REGISTER).max(axis=2).T > 0
        self._blocks = np.column_stack([linked[numbers], numbers * REGISTER])
        torsion = 1 / (12 * (1 + materials.poisson_ratio))
        constants = rows.Constants(
            world.gravity * dt**2 / world.voxel_size, world.drag, world.link_damping,
            torsion, math.sqrt(torsion / 24), world.floor_stiffness, world.floor_damping,
            materials.static_friction, materials.kinetic_friction, world.contact_distance * (1 + materials.amplitude),
            math.inf if materials.swells else 1, world.contact_distance / 2, world.voxel_friction,
            DRAG_COEFFICIENT / 2 * world.fluid_density / materials.density,
        )  # fmt: skip
        self._constants = rows.Constants(*np.array(constants, np.float32))
        self._surface = Surface.of(np.concatenate(links), (moduli > 0) & self_collision)
        self.list_pairs()

    def list_pairs(self) -> None:
        """Those that may collide. Call it after moving voxels by hand."""
        self.pairs = list_pairs(self.cells, self._surface, self._constants.reach)
        self._slips = np.zeros((len(self.pairs) * bool(self._constants.voxel_friction), 3), np.float32)

    def __copy__(self) -> Self:
        """Shares all that never changes."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), cells=aligned_zeros(*self.cells.shape), travelled=self.travelled.copy())
        twin.cells[:], twin._slips = self.cells, self._slips.copy()
        return twin

    def set_on(self, terrain: Terrain | None, shift: tuple[float, float] = (0, 0)) -> None:
        """Before its first step: move it by `shift`, and up or down until it just touches any terrain."""
        self.terrain, self.travelled = terrain, np.array([*shift, 0.0])
        if terrain:
            self.travelled[2] = terrain.lift(self.positions)
        self._lay_ground()

    def _lay_ground(self) -> None:
        self.ground = self.terrain.under(self.travelled) if self.terrain else FLAT

    def steps_in(self, seconds: float) -> int:
        return round(seconds / self.time_step)

    def advance(self, waves: np.ndarray, leads: np.ndarray | None = None) -> None:
        """Take a step for each of `waves`, which are float32 and scale the muscles' swing."""
        if not self.diverged:
            self.pairs, self._slips, self.diverged = advance(
                self.cells, self._blocks, self._strides, self._constants, self.ground, self._surface, self.pairs,
                self._slips, waves, np.zeros(len(waves), np.float32) if leads is None else leads,
            )  # fmt: skip
            self.steps += len(waves)

    def rest(self, seconds: float) -> None:
        self.advance(np.zeros(self.steps_in(seconds), np.float32))

    def beat(self, first: int, stop: int) -> None:
        """Drive the muscles with the sine wave, over a range of its steps."""
        angles = math.tau * self.world.frequency * self.time_step * np.arange(first, stop)
        self.advance(np.sin(angles).astype("f4"), np.cos(angles).astype("f4") if self._has_phases else None)

    def recentre(self) -> None:
        """Move a long way travelled out of the offsets."""
        shift = self.cells[rows.OFFSET : rows.OFFSET + 2, self.columns[0]].round()
        if np.abs(shift).max() > RECENTRE_BEYOND:
            for first in (rows.OFFSET, rows.LISTED):
                self.cells[first : first + 2, self.columns] -= shift[:, None]
            self.travelled[:2] += shift
            self._lay_ground()

    def rows(self, first: int, count: int = 3) -> np.ndarray:
        """(voxels, count)."""
        return self.cells[first : first + count, self.columns].T.astype(float)

    @property
    def positions(self) -> np.ndarray:
        return self.rows(rows.HOME) + self.rows(rows.OFFSET) + self.travelled

    @property
    def centre(self) -> np.ndarray:
        return self.positions.mean(axis=0)


def _arrange(body: np.ndarray) -> tuple[Any, np.ndarray]:
    """Each axis' stride and each voxel's column, for the order of the axes that fills the fewest blocks."""
    places, choices = np.argwhere(body), []
    for fast, middle, slow in permutations(range(3)):
        strides = np.zeros(3, np.int64)
        strides[[fast, middle, slow]] = 1, body.shape[fast], body.shape[fast] * body.shape[middle]
        columns = places @ strides + padded(strides.max())  # the first voxels look that far back
        choices.append((np.count_nonzero(np.bincount(columns // REGISTER)), tuple(strides.tolist()), columns))
    return min(choices, key=lambda choice: choice[0])[1:]
