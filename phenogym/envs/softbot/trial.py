"""A body left to its muscles' beat."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from phenogym.envs.softbot.bodies import as_body, as_phases
from phenogym.envs.softbot.lattice import Lattice
from phenogym.envs.softbot.physics import Materials, World
from phenogym.envs.softbot.terrain import Terrain, as_heights
from phenogym.errors import InputError
from phenogym.settings import Settings

MAX_STEPS = 20_000_000


class Physics(Settings):
    self_collision: bool = True
    """Whether parts of the body push each other away."""
    materials: Materials = Materials()
    """A table of moduli, density, the muscles' amplitude and friction."""
    world: World = World()
    """A table of voxel size, gravity, the muscles' frequency, damping and the time step's fraction."""

    def lattice(self, body: np.ndarray, seconds: float, phases: np.ndarray | None = None) -> Lattice:
        """For a simulation that will last that long."""
        lattice = Lattice(body, self.materials, self.world, self.self_collision, phases)
        if (steps := lattice.steps_in(seconds)) > MAX_STEPS:
            raise InputError(
                f"{seconds:.3g} s of this body would take {steps:,} steps; the limit is {MAX_STEPS:,}. "
                "Use less time, softer or denser materials, or larger voxels."
            )
        return lattice


class Trial(Physics):
    cycles: Annotated[float, Field(ge=0, le=10_000)] = 10
    """Beats of the muscles."""
    settle: Annotated[float, Field(ge=0, le=1e4)] = 0.05
    """Seconds of rest before them."""

    def course(
        self, body: np.ndarray, moments_per_cycle: int = 1, phases: np.ndarray | None = None,
        terrain: Terrain | None = None,
    ) -> Iterator[Lattice]:  # fmt: skip
        """The body once it has settled, and at even moments from then on."""
        seconds = self.cycles / self.world.frequency
        lattice = self.lattice(body, self.settle + seconds, phases)
        lattice.set_on(terrain)
        lattice.rest(self.settle)
        yield lattice
        cycles = np.minimum(np.arange(math.ceil(self.cycles * moments_per_cycle) + 1) / moments_per_cycle, self.cycles)
        for start, stop in pairwise(cycles):
            lattice.beat(*(lattice.steps_in(cycle / self.world.frequency) for cycle in (start, stop)))
            if stop % 1 == 0:
                lattice.recentre()
            yield lattice

    def run(self, body: np.ndarray, phases: np.ndarray | None = None, terrain: Terrain | None = None) -> "Outcome":
        centres = []
        for lattice in self.course(body, 1, phases, terrain):
            centres.append(lattice.centre)
        diverged = lattice.diverged or not np.isfinite(centres).all()
        displacement = np.full(3, np.nan) if diverged else centres[-1] - centres[0]
        return Outcome(displacement, np.array(centres), lattice.positions, diverged, lattice.time_step, lattice.steps)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What `simulate` found. Lengths are in voxels, as (x, y, z)."""

    displacement: np.ndarray
    """Of the centre of mass, from the end of settling. NaN if the body diverged."""
    path: np.ndarray
    """The centre of mass after settling and after each cycle."""
    positions: np.ndarray
    """Where each voxel ended, in the order of ``np.argwhere(body)``."""
    diverged: bool
    time_step: float
    """In seconds."""
    steps: int


def simulate(
    body: ArrayLike,
    cycles: float = 10,
    settle: float = 0.05,
    self_collision: bool = True,
    *,
    materials: Materials | None = None,
    world: World | None = None,
    phases: ArrayLike | None = None,
    terrain: ArrayLike | None = None,
) -> Outcome:
    """Let a body rest for `settle` seconds, and then beat its muscles.

    ``body[x, y, z]`` holds 0 for empty, 1 for soft, 2 for stiff, and 3 and 4 for muscles in counter-phase. It starts
    just as it lies in its grid, loose pieces and all, with the floor under z = 0.

    Args:
        body: (x, y, z), at most 32 voxels a side.
        cycles: Beats of the muscles.
        settle: Seconds of rest before them.
        self_collision: Whether parts of the body push each other away.
        materials: Moduli, density, the muscles' amplitude and friction.
        world: Voxel size, gravity, the muscles' frequency and damping.
        phases: Of the body's shape: by how many cycles each muscle is ahead of the wave.
        terrain: (x, y): the ground's height at each whole x and y from 0, in voxels. The body starts just on it.

    Raises:
        InputError: The body is empty or holds other values, or the simulation would take too many steps.
    """
    body = as_body(body)
    if not body.any():
        raise InputError("The body is empty. Give it at least one voxel.")
    given = {"cycles": cycles, "settle": settle, "self_collision": self_collision}
    return Trial.parse(given | {"materials": materials or {}, "world": world or {}}, "argument").run(
        body, as_phases(phases, body), None if terrain is None else Terrain(as_heights(terrain))
    )
