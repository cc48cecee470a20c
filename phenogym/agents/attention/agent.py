"""The agent ``attention``."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from phenogym.agents.abilities import Attending
from phenogym.agents.attention.coarse import CoarseSpace, Mirror
from phenogym.agents.attention.selection import Selection
from phenogym.agents.layers.agent import HeldSettings, ImageAgent
from phenogym.errors import InputError
from phenogym.genomes.vectors import Vectors, VectorSpace
from phenogym.networks.layers.cells import Cell
from phenogym.networks.layers.patches import Patches
from phenogym.networks.layers.stack import Layer, Stack

MAX_PATCHES = 20_000  # the vote takes time in proportion to the square of their number


class AttentionSettings(HeldSettings):
    patch_size: Annotated[int, Field(ge=1, le=256)] = 7
    """The side of a patch, in pixels."""
    patch_stride: Annotated[int, Field(ge=1, le=256)] = 4
    """Pixels from one patch to the next."""
    top_k: Annotated[int, Field(ge=1, le=1_000)] = 10
    """How many patches' positions the controller is given."""
    controller: Literal["lstm", "rnn", "mlp"] = "lstm"
    """The hidden layer: "lstm", "rnn" or "mlp"."""
    coarse: bool = False
    """Search a few hundred coordinates that expand to the weights. sigma and initial_scale then apply to those."""
    coarse_units: Annotated[int, Field(ge=0, le=4_096)] = 0
    """With coarse, how many hidden units are searched; 0 for all. The others stay at zero."""
    mirror: Mirror = "none"
    """With coarse: "filter" treats left and right alike, and "policy" also turns the outputs' sign with the image."""


class Attention(ImageAgent, Attending):
    """AttentionAgent: self-attention picks a few patches of the image, and an LSTM acts on their positions."""

    Settings = AttentionSettings
    settings: AttentionSettings

    @property
    def selection(self) -> Selection:
        settings = self.settings
        patches = Patches(self.image, settings.patch_size, settings.patch_stride)
        if settings.patch_size > min(self.image[:2]):
            raise InputError(
                f"patch_size = {settings.patch_size} does not fit images of {self.image}. Make it smaller."
            )
        if not settings.top_k <= patches.count <= MAX_PATCHES:
            raise InputError(
                f"Images of {self.image} have {patches.count:,} patches; there must be from top_k = {settings.top_k} "
                f"to {MAX_PATCHES:,}. Change top_k, patch_size or patch_stride."
            )
        return Selection(patches, settings.top_k, self.pixel_scale)

    def image_layers(self) -> list[Layer]:
        return [self.selection]

    def hidden_layer(self, inputs: int, units: int) -> Cell:
        return Cell(self.settings.controller, inputs, units)

    def search_space(self) -> VectorSpace:
        if not self.settings.coarse:
            return super().search_space()
        if self.sight.rest:
            raise InputError("coarse needs observations that are only an image. Turn it off.")
        settings, (controller, *last) = self.settings, self.layers[1:]
        assert isinstance(controller, Cell)
        if len(last) > 1:
            raise InputError("coarse needs at most one hidden layer. Turn it off, or give hidden one number.")
        units = min(settings.coarse_units * len(last), controller.outputs) or controller.outputs
        space = CoarseSpace(self.selection, controller, last[0].outputs if last else 0, units, settings.mirror)
        fine = replace(space, is_fine=True)
        return VectorSpace(np.ones(space.size), space.expand, finer=VectorSpace(np.ones(fine.size), fine.expand))

    def highlights(self, genome: Vectors, observation: Any) -> np.ndarray:
        selector: Any = Stack([self.selection], genome.weights).stages[0]
        selector.reset(np.arange(1))
        selector.activate(np.arange(1), self.sight.images([observation]))
        corners = self.selection.corners()[selector.kept[0]]
        return np.hstack([corners, corners + self.settings.patch_size])
