"""What can be chosen of a course."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from phenogym.envs.softbot.bodies import Grid, cropped
from phenogym.envs.softbot.given import PlacedBody, voxels_of
from phenogym.envs.softbot.physics import Materials, Modulus, Ratio, World
from phenogym.envs.softbot.terrain import as_heights
from phenogym.envs.softbot.trial import Physics

Distance = Annotated[float, Field(ge=5, le=100)]  # so that no body starts at the goal's edge
Height = Annotated[float, Field(ge=0, le=10)]


class CourseMaterials(Materials):
    stiff_modulus: Modulus = 2e7
    """Young's modulus of stiff tissue."""
    amplitude: Annotated[float, Field(ge=0, le=0.5)] = 0.25
    """The share by which a muscle's side grows and shrinks."""


class Land(World):
    contact_distance: Annotated[float, Field(ge=1, le=1.5)] = 1.2
    """Two voxels push each other away within this many times their mean size."""
    voxel_friction: Ratio = 1.0
    """The coefficient of friction between voxels that touch."""


class Water(Land):
    gravity: Annotated[float, Field(ge=0, le=1e4)] = 0.0
    """In m/s². The body floats."""
    floor_stiffness: Annotated[float, Field(ge=0, le=4)] = 0.0
    """0 for no floor."""
    fluid_density: Annotated[float, Field(ge=0, le=1e9)] = 1e6
    """In kg/m³, as the body's is."""


class CourseOptions(Physics):
    size: Grid = (5, 4, 4)
    """The grid that a body lies in, which sets the spaces. Its longest side is a body length."""
    body: PlacedBody | None = None
    """"quadruped", "biped", a .vxa file or an array. With none, an episode's first action is the body."""
    cycles: Annotated[int, Field(ge=1, le=1_000)] = 16
    """The time limit, in cycles of 8 steps."""
    distance: Distance = 16
    """To the goal, in voxels, give or take a fifth."""
    materials: CourseMaterials = CourseMaterials()
    """A table of moduli, density, the muscles' amplitude and friction."""
    world: Land = Land()
    """A table of voxel size, gravity, the muscles' frequency, damping and the time step's fraction."""

    @field_validator("materials", "world", mode="before")
    @classmethod
    def _as_table(cls, given: Any) -> Any:
        """What was not set in a `Materials` or a `World` is the course's own."""
        return given.model_dump(exclude_unset=True) if isinstance(given, Materials | World) else given

    @model_validator(mode="after")
    def _body_fits(self) -> Self:
        shape = cropped(voxels_of(self.body)).shape if self.body else self.size
        if (needed := tuple(map(max, shape, self.size))) != self.size:
            raise ValueError(f"the body is {shape}, and does not fit the grid {self.size}. Set size = {list(needed)}.")
        return self


class RunOptions(CourseOptions):
    terrain_spacing: Annotated[float, Field(ge=0.25, le=16)] = 1.0
    """Voxels between the samples of `terrain`."""
    terrain: tuple[tuple[float, ...], ...] | None = None
    """The ground's heights [x][y] in voxels, with the start in the middle. By default it is flat."""

    @field_validator("terrain", mode="before")
    @classmethod
    def _as_lists(cls, terrain: Any, others: Any) -> Any:
        return None if terrain is None else as_heights(terrain, others.data.get("terrain_spacing", 1)).tolist()

    @model_validator(mode="after")
    def _has_terrain(self) -> Self:
        if self.terrain is None and self.terrain_spacing != 1:
            raise ValueError("terrain_spacing does nothing on flat ground. Give a terrain too, or leave it out.")
        return self


class StairsOptions(CourseOptions):
    rise: Height = 0.75
    """Of each step, in voxels."""


class RoughOptions(CourseOptions):
    roughness: Height = 1.5
    """The height of the tallest bumps, in voxels."""


class CarryOptions(RunOptions):
    @model_validator(mode="after")
    def _collides(self) -> Self:
        if not self.self_collision:
            raise ValueError("without self_collision the box would fall through the body. Leave that out.")
        return self


class SwimOptions(CourseOptions):
    distance: Distance = 12
    """To the goal, in voxels, give or take a fifth."""
    world: Water = Water()
    """A table of voxel size, the fluid's density, the muscles' frequency, damping and the time step's fraction."""
