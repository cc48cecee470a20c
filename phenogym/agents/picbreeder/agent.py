"""The agent ``picbreeder``."""

from dataclasses import replace
from typing import Any

import numpy as np

from phenogym.agents.neat.settings import CppnSettings
from phenogym.agents.patterns.agent import Cppn
from phenogym.agents.picbreeder.variation import OUTPUTS, PictureVariation
from phenogym.compiled import kernel
from phenogym.compiled.maths import clamp
from phenogym.errors import InputError
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.functions import FunctionNames
from phenogym.interface import Interface
from phenogym.settings import Positive, Probability

FUNCTIONS = ("gaussian", "sigmoid", "sine", "cosine", "linear")
RADIUS_GAIN = 1.4


class PicbreederSettings(CppnSettings):
    functions: FunctionNames = FUNCTIONS
    """A new node's function is drawn from these. They have Picbreeder's widths, not those of `cppn`."""
    colour: bool = True
    """Paint with hue and saturation; otherwise in grey, from the brightness alone."""
    weight_limit: Positive = 3.0
    weight_mutation: Probability = 1.0
    weight_mutation_rate: Probability = 0.2
    weight_redraw: Probability = 0.05
    add_link: Probability = 0.4
    add_node: Probability = 0.25


class Picbreeder(Cppn):
    """A CPPN that paints as Picbreeder's do, in hue, saturation and brightness."""

    Settings = PicbreederSettings
    settings: PicbreederSettings

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        if not self.canvas.is_picture:
            raise InputError("picbreeder paints a picture, as in phenogym/Picture-v0. For any other grid, use cppn.")
        self.functions = replace(self.functions, output="linear", wide=True)

    @property
    def anatomy(self) -> Anatomy:
        return super().anatomy._replace(outputs=OUTPUTS)

    def variation(self) -> PictureVariation:
        return PictureVariation(self.settings, self.shape)

    def coordinates(self, points: np.ndarray, side: int) -> np.ndarray:
        """Picbreeder's first and last pixels lie at −1 and 1, where the task has the picture's edges."""
        return points * np.array([1, 1, RADIUS_GAIN], np.float32) * np.float32(side / max(side - 1, 1))

    def levels(self, outputs: np.ndarray) -> np.ndarray:
        planes = np.ascontiguousarray(np.moveaxis(outputs, -1, 0))
        colours = np.empty(planes.shape, np.float32)
        _to_rgb(planes.reshape(3, -1), self.settings.colour, colours.reshape(3, -1))
        return np.moveaxis(colours, 0, -1)


@kernel
def _to_rgb(outputs: np.ndarray, colour: bool, colours: np.ndarray) -> None:
    """Both are (3, points). The hue wraps round; saturation and the brightness's absolute value are held to 0 to 1."""
    for channel in range(3):
        for point in range(outputs.shape[1]):
            brightness = clamp(abs(outputs[2, point]), 0.0, 1.0)
            chroma = brightness * clamp(outputs[1, point], 0.0, colour)
            turn = outputs[0, point] - np.float32(channel / 3)
            away = np.float32(6) * abs(turn - np.rint(turn))  # in sixths of the circle, from the channel's own hue
            colours[channel, point] = brightness - chroma * clamp(away - np.float32(1), 0.0, 1.0)
