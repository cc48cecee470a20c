"""A substrate's layers, and where their weights lie in a flat vector.

For each layer after the inputs the vector holds a matrix with a column for each of its neurons. The rows are the
neurons of the layer before; with skip links, those of the layer before that; then its own, if it is hidden and the
substrate is recurrent; then one of biases.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator

from phenogym.errors import InputError
from phenogym.geometry import Geometry, Layer
from phenogym.interface import Interface
from phenogym.networks.images import ImageLayout
from phenogym.settings import read_toml

MAX_LINKS = 50_000_000
DEFAULT_HIDDEN = 10
DEFAULT_HIDDEN_SHEET = (4, 4)


def _read_geometry(source: Any) -> Any:
    if not isinstance(source, str | Path):
        return source
    table = read_toml(source)
    try:
        return Geometry.parse(table, "substrate key")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


GeometrySource = Annotated[Geometry | None, BeforeValidator(_read_geometry)]


def default_geometry(interface: Interface, inputs: int, outputs: int) -> Geometry:
    """An image or grid is a sheet, seen by a small hidden sheet. Anything else is a row, below a hidden row."""
    if sensors := _sheet(interface):
        hidden = Layer(sheet=DEFAULT_HIDDEN_SHEET)
    else:
        sensors, hidden = Layer.row(inputs, -1), Layer.row(DEFAULT_HIDDEN, 0)
    return Geometry(inputs=sensors, hidden=(hidden,), outputs=Layer.row(outputs, 1))


def _sheet(interface: Interface) -> Layer | None:
    space, image = interface.observation_space, ImageLayout.of(interface.observation_space)
    if not (image and space.shape):
        return None
    if not interface.reading.frame_stacks or (image.frames == 1 and image.shape[:2] == space.shape[:2]):
        return Layer(sheet=space.shape) if len(space.shape) < 4 else None
    return Layer(sheet=(image.rows, image.columns, *[image.channels] * (image.channels > 1)), frames=image.frames)


def check_fits(geometry: Geometry, inputs: int, outputs: int) -> None:
    for name, layer, needed in (("inputs", geometry.inputs, inputs), ("outputs", geometry.outputs, outputs)):
        if layer.size != needed:
            raise InputError(
                f"The substrate has {layer.size:,} {name}, but the environment needs {needed:,}. "
                "Give it one for each value, or for each choice of a discrete space."
            )


def check_size(links: int) -> None:
    if links > MAX_LINKS:
        raise InputError(
            f"The substrate can have {links:,} weights, which need {4 * links / 1e9:,.2f} GB; "
            f"the limit is {MAX_LINKS:,}. Use fewer neurons or a lower resolution."
        )


class Block(NamedTuple):
    """The links from one layer to another."""

    source: int | None  # None for biases
    target: int
    start: int
    shape: tuple[int, int]

    def of(self, weights: np.ndarray) -> np.ndarray:
        return weights[self.start : self.start + self.shape[0] * self.shape[1]].reshape(self.shape)


@dataclass(frozen=True)
class Wiring:
    sizes: tuple[int, ...]
    recurrent: bool
    bias: bool
    skips: bool = False

    def blocks(self) -> Iterator[Block]:
        start = 0
        for target in range(1, len(self.sizes)):
            loops = self.recurrent and target < len(self.sizes) - 1
            for source in (
                target - 1,
                *[target - 2] * (self.skips and target > 1),
                *[target] * loops,
                *[None] * self.bias,
            ):
                shape = (1 if source is None else self.sizes[source], self.sizes[target])
                yield Block(source, target, start, shape)
                start += shape[0] * shape[1]

    @property
    def size(self) -> int:
        return sum(rows * columns for *_, (rows, columns) in self.blocks())
