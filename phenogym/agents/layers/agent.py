"""The agents ``mlp``, ``rnn``, ``lstm`` and ``cnn``."""

from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.agents.layers.cells import Cell
from phenogym.agents.layers.convolution import Convolution
from phenogym.agents.layers.patches import FILTERS, Patches
from phenogym.agents.layers.stack import Layer, Stack
from phenogym.agents.tracing import Trace
from phenogym.agents.vectors import StrategyAgent
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.search.strategies.settings import StrategySettings
from phenogym.search.vectors import Vectors, VectorSpace, check_population

DEAD_ZONE = 0.3333
CONVOLUTIONS = ((7, 4), (5, 3))  # side and stride
WEIGHTS_IN_A_BATCH = 2_000_000


class LayeredSettings(StrategySettings):
    hidden: Annotated[int, Field(ge=0, le=4_096)] = 16
    """Units in the hidden layer; 0 for none."""
    signed_choice: bool = False
    """For three actions: one output y, which picks action 1 below -1/3, action 2 above 1/3, and else action 0."""


class Mlp(StrategyAgent):
    """A network with one hidden layer, found by an evolution strategy."""

    Settings: ClassVar[type[LayeredSettings]] = LayeredSettings

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        if settings.signed_choice and interface.action_space != spaces.Discrete(3):
            raise InputError(f"signed_choice needs the actions Discrete(3), not {interface.action_space}. Turn it off.")
        check_population(settings.population, self.size)

    def front(self) -> list[Layer]:
        """The layers before the hidden one."""
        return []

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return Cell("mlp", inputs, units)

    @cached_property
    def layers(self) -> list[Layer]:
        layers = self.front()
        inputs = layers[-1].outputs if layers else self.observations.size
        if hidden := self.settings.hidden:
            layers.append(self.hidden_layer(inputs, hidden))
        return [*layers, Cell("output", hidden or inputs, 1 if self.settings.signed_choice else self.actions.size)]

    def bounds(self) -> list[tuple[int, float]]:
        """The length of each block of genes, and the largest magnitude of a fresh one."""
        return [(length, inputs**-0.5) for layer in self.layers for length, inputs in layer.blocks()]

    @property
    def size(self) -> int:
        """Genes in a genome."""
        return sum(length for length, _ in self.bounds())

    @property
    def weights(self) -> int:
        return sum(length for layer in self.layers for length, _ in layer.blocks())

    @property
    def batch_limit(self) -> int:
        return min(max(WEIGHTS_IN_A_BATCH // self.weights, 1), super().batch_limit)

    @property
    def remembers(self) -> bool:
        return any(layer.recurrent for layer in self.layers)

    def search_space(self) -> VectorSpace:
        return VectorSpace(np.concatenate([np.full(*block) for block in self.bounds()]))

    def networks(self, genomes: Vectors) -> Stack:
        return Stack(self.layers, genomes.weights)

    def decode_actions(self, outputs: np.ndarray) -> Any:
        if not self.settings.signed_choice:
            return super().decode_actions(outputs)
        y = 2 * outputs[:, 0] - 1
        return (y < -DEAD_ZONE) + 2 * (y > DEAD_ZONE)

    def trace_actions(self, graph: Trace, outputs: str) -> None:
        if self.settings.signed_choice:  # as the largest of three scores
            outputs = graph.dense([outputs], np.array([[0.0, -2, 2]]), [DEAD_ZONE, 1, -1])
        super().trace_actions(graph, outputs)


class Rnn(Mlp):
    """The same with a recurrent hidden layer."""

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return Cell("rnn", inputs, units)


class Lstm(Mlp):
    """The same with an LSTM as the hidden layer."""

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return Cell("lstm", inputs, units)


class ImageAgent(Mlp):
    """Takes images as they are, without the cost of converting them."""

    @cached_property
    def image(self) -> tuple[int, int, int]:
        space = self.interface.observation_space
        if not (isinstance(space, spaces.Box) and len(space.shape) in (2, 3)):
            raise InputError(
                f"This agent needs grey images or images with channels first or last, not {space}. Use mlp or lstm."
            )
        height, width, channels, *_ = (*space.shape[1:], space.shape[0]) if self._channels_first else (*space.shape, 1)
        return height, width, channels

    @cached_property
    def _channels_first(self) -> bool:
        """As in a stack of frames. Channels are taken to be the shorter of the two outer axes."""
        shape = self.interface.observation_space.shape or ()
        return len(shape) == 3 and shape[0] < shape[2]

    @cached_property
    def _is_bytes(self) -> bool:
        return self.interface.observation_space.dtype == np.uint8

    @property
    def pixel_scale(self) -> float:
        return 1 / 255 if self._is_bytes else 1.0

    def encode(self, observations: Any) -> np.ndarray:
        images = np.ascontiguousarray(observations, np.uint8 if self._is_bytes else np.float32)
        if images.shape[1:] != self.interface.observation_space.shape:
            raise InputError(
                f"The policy expects images of {self.interface.observation_space.shape}, not {images.shape[1:]}."
            )
        return np.ascontiguousarray(np.moveaxis(images, 1, 3)) if self._channels_first else images


class Cnn(ImageAgent):
    """Two small convolutions, then a hidden layer, for images."""

    def front(self) -> list[Layer]:
        layers: list[Layer] = []
        image, scale = self.image, self.pixel_scale
        for side, stride in CONVOLUTIONS:
            patches = Patches(image, min(side, *image[:2]), stride)
            layers.append(Convolution(patches, scale))
            image, scale = (*patches.grid, FILTERS), 1.0
        return layers
