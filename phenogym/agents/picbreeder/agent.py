"""The agent ``picbreeder``."""

from dataclasses import replace
from typing import Any

import numpy as np

from phenogym.agents.cppn.cppn import CppnSettings
from phenogym.agents.neat.anatomy import Anatomy
from phenogym.agents.neat.functions import FunctionNames
from phenogym.agents.patterns.agent import Cppn
from phenogym.agents.picbreeder.variation import OUTPUTS, PictureVariation
from phenogym.compiled import kernel
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.search.neat.settings import Positive
from phenogym.settings import Probability

FUNCTIONS = ("gaussian", "sigmoid", "sine", "cosine", "linear")
RADIUS_GAIN = 1.4


class PicbreederSettings(CppnSettings):
    functions: FunctionNames = FUNCTIONS
    """A new node's function is drawn from these. They have Picbreeder's widths, not those of `cppn`."""
    colour: bool = True
    """Paint with hue and saturation; otherwise in grey, from the brightness alone."""
    weight_limit: Positive = 3.0
    weight_mutation: Probability = 1.0
    weight_share: Probability = 0.2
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

    def variation(self, genomes: Any = None) -> PictureVariation:
        return PictureVariation(self.settings, self.shape)

    def coordinates(self, points: np.ndarray, side: int) -> np.ndarray:
        """Picbreeder's first and last pixels lie at −1 and 1, where the task has the picture's edges."""
        return points * np.array([1, 1, RADIUS_GAIN], np.float32) * np.float32(side / max(side - 1, 1))

    def levels(self, outputs: np.ndarray) -> np.ndarray:
        colours = np.empty(outputs.shape, np.float32)
        _to_rgb(np.ascontiguousarray(outputs).reshape(-1, 3), self.settings.colour, colours.reshape(-1, 3))
        return np.nan_to_num(colours, copy=False)


@kernel
def _to_rgb(outputs: np.ndarray, colour: bool, colours: np.ndarray) -> None:
    """The hue wraps round, the saturation is held to 0 to 1, and so is the brightness's absolute value."""
    zero, one = np.float32(0), np.float32(1)
    for point in range(len(outputs)):
        hue, brightness = outputs[point, 0], min(abs(outputs[point, 2]), one)
        chroma = brightness * min(max(outputs[point, 1], zero), one) if colour else zero
        for channel in range(3):
            turn = hue - np.float32(channel / 3)
            away = np.float32(6) * abs(turn - np.rint(turn))  # in sixths of the circle, from the channel's own hue
            colours[point, channel] = brightness - chroma * min(max(away - one, zero), one)
