"""Where an environment's sensors and motors lie in space. HyperNEAT makes its substrate from this."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from phenogym.settings import Settings

Point = Annotated[tuple[Annotated[float, Field(ge=-1e6, le=1e6)], ...], Field(min_length=2, max_length=3)]


class Layer(Settings):
    """Neurons with positions: either a regular sheet or free points."""

    sheet: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=2, max_length=3)] | None = None
    """Rows, columns and optionally channels, spread evenly over [-1, 1] along y, x and z."""
    points: Annotated[tuple[Point, ...], Field(min_length=1)] | None = None
    """One (x, y) or (x, y, z) for each neuron."""
    frames: Annotated[int, Field(ge=1)] | None = None
    """For a stack of frames, or channels that come first: that many copies, one after another, spread along z."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.sheet is None) == (self.points is None):
            raise ValueError("give a layer either sheet = [rows, columns] or points = [[x, y], ...].")
        if self.points and len({len(point) for point in self.points}) > 1:
            raise ValueError("some points have two coordinates and some three. Give all the same number.")
        return self

    @classmethod
    def row(cls, count: int, y: float) -> Self:
        """`count` points spread evenly over x in [-1, 1]."""
        return cls(points=tuple((x, y) for x in _spread(count).tolist()))

    @property
    def size(self) -> int:
        return (self.frames or 1) * (math.prod(self.sheet) if self.sheet else len(self.points or ()))

    @property
    def dimensions(self) -> int:
        return 3 if self.frames else len(self.points[0] if self.points else self.sheet or ())

    def coordinates(self, dimensions: int) -> np.ndarray:
        """Float32 (dimensions, size), in the order of the flattened observation or action. A missing z is 0."""
        if frames := self.frames:
            result = np.tile(self.model_copy(update={"frames": None}).coordinates(dimensions), frames)
            result[2] = result[2] / frames + np.repeat(_spread(frames), self.size // frames)
            return result
        result = np.zeros((dimensions, self.size), np.float32)
        if self.sheet:
            y, x, *z = (axis.ravel() for axis in np.meshgrid(*map(_spread, self.sheet), indexing="ij"))
            result[: self.dimensions] = (x, y, *z)
        else:
            result[: self.dimensions] = np.array(self.points).T
        return result


class Geometry(Settings):
    """The layers of a substrate. Each feeds the next: inputs, then the hidden layers, then outputs."""

    inputs: Layer
    """A neuron for each value of the flattened observation, in its order."""
    hidden: Annotated[tuple[Layer, ...], Field(max_length=16)] = ()
    """The layers between, in order."""
    outputs: Layer
    """A neuron for each value of the action, or for each choice of a discrete one."""
    recurrent: bool = False
    """Whether each hidden layer also feeds itself."""
    skip_links: bool = False
    """Whether each layer also feeds the one after the next."""
    separate_sheets: bool = False
    """Whether the inputs' `frames` lie on top of each other, and each has a CPPN output of its own, in place of a z."""

    @property
    def layers(self) -> tuple[Layer, ...]:
        return (self.inputs, *self.hidden, self.outputs)

    @property
    def dimensions(self) -> int:
        return max(layer.dimensions for layer in (self.sheet, *self.layers[1:]))

    @property
    def sheets(self) -> int:
        """Parts of the inputs that have the same places."""
        return (self.inputs.frames or 1) if self.separate_sheets else 1

    @property
    def sheet(self) -> Layer:
        """One of those."""
        return self.inputs.model_copy(update={"frames": None}) if self.separate_sheets else self.inputs

    def coordinates(self) -> list[np.ndarray]:
        """Of each layer, as (dimensions, size)."""
        inputs = np.tile(self.sheet.coordinates(self.dimensions), self.sheets)
        return [inputs, *(layer.coordinates(self.dimensions) for layer in self.layers[1:])]


def _spread(count: int) -> np.ndarray:
    return np.linspace(-1, 1, count) if count > 1 else np.zeros(1)
