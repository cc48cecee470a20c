"""What voxels are made of, and the world that they live in. Units are SI, and the defaults are Cheney's of 2013."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from phenogym.settings import Settings

EMPTY, SOFT, STIFF, MUSCLE, COUNTER_MUSCLE = range(5)
PHASES = np.array([0, 0, 0, 1, -1])
"""The sign of each material's actuation."""
COLOURS = np.array([(0, 0, 0), (130, 215, 245), (40, 70, 200), (60, 200, 80), (235, 60, 55)])

Modulus = Annotated[float, Field(ge=1, le=1e13)]
Ratio = Annotated[float, Field(ge=0, le=10)]


class Materials(Settings):
    """What the four kinds of voxel are made of."""

    soft_modulus: Modulus = 1e7
    """Young's modulus of soft tissue, in pascals."""
    stiff_modulus: Modulus = 5e7
    """Young's modulus of stiff tissue."""
    muscle_modulus: Modulus = 1e7
    """Young's modulus of both muscles."""
    density: Annotated[float, Field(ge=1e-3, le=1e9)] = 1e6
    """Of all four, in kg/m³."""
    poisson_ratio: Annotated[float, Field(ge=0, le=0.5)] = 0.35
    """It acts on torsion alone."""
    amplitude: Annotated[float, Field(ge=0, le=0.5)] = 0.14
    """The share by which a muscle's side grows and shrinks."""
    swells: bool = True
    """If false, muscles only contract."""
    static_friction: Ratio = 1.0
    """The coefficient of friction with the floor, at rest."""
    kinetic_friction: Ratio = 0.5
    """The coefficient while sliding."""

    @property
    def moduli(self) -> np.ndarray:
        """By material."""
        return np.array([0, self.soft_modulus, self.stiff_modulus, self.muscle_modulus, self.muscle_modulus])


class World(Settings):
    """What a body lives in, and how finely it is simulated."""

    voxel_size: Annotated[float, Field(ge=1e-6, le=10)] = 1e-3
    """A voxel's side, in metres."""
    gravity: Annotated[float, Field(ge=0, le=1e4)] = 27.468
    """In m/s²."""
    frequency: Annotated[float, Field(ge=1e-3, le=1e6)] = 40.0
    """Cycles of the muscles in a second."""
    floor_stiffness: Annotated[float, Field(ge=0, le=4)] = 2.0
    """In units of a voxel's own; 0 for no floor. The engine of 2013 had 0.5."""
    link_damping: Ratio = 1.0
    """The damping ratio of the beams between voxels; 1 is critical."""
    floor_damping: Ratio = 0.8
    """The damping ratio of contact with the floor."""
    drag: Ratio = 0.001
    """The damping ratio of each voxel's own motion."""
    contact_distance: Annotated[float, Field(ge=1, le=1.5)] = 1.5
    """Two voxels push each other away within this many times their mean size."""
    voxel_friction: Ratio = 0.0
    """The coefficient of friction between voxels that touch. Above 0, their contact is also damped."""
    fluid_density: Annotated[float, Field(ge=0, le=1e9)] = 0.0
    """Of a fluid all around, in kg/m³. It drags, but does not buoy."""
    step_fraction: Annotated[float, Field(ge=0.001, le=1)] = 0.9
    """Of the stable time step. From 1.25 on, gaits go wrong with no other sign."""


def time_step(materials: Materials, world: World, link_modulus: float, voxel_modulus: float) -> float:
    """Voxelyze's rule, from the stiffest link. The floor pushes a lone stiff voxel harder than its links do."""
    modulus = max(link_modulus, voxel_modulus / 4)
    return world.step_fraction * world.voxel_size / (math.tau * math.sqrt(modulus / materials.density))
