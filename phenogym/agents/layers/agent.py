"""The agents ``linear``, ``mlp``, ``rnn``, ``lstm`` and ``cnn``."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.agents.batches import HeldPolicies, NetworkPolicies
from phenogym.agents.codec import Leaf
from phenogym.agents.images import Sight, paired
from phenogym.agents.layers.cells import Cell, Kind
from phenogym.agents.layers.convolution import Convolution
from phenogym.agents.layers.patches import FILTERS, Patches
from phenogym.agents.layers.stack import Beside, Layer, Stack
from phenogym.agents.scaling import Scaling, scaled
from phenogym.agents.tracing import Trace
from phenogym.agents.vectors import StrategyAgent
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.search.strategies.settings import Search, StrategySettings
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
    settings: LayeredSettings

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
        outputs = 1 if self.settings.signed_choice else self.actions.size
        return [*layers, Cell(self.output_kind(), hidden or inputs, outputs)]

    def output_kind(self) -> Kind:
        return "output"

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

    @property
    def decodes_plainly(self) -> bool:
        return type(self).decode_actions is Mlp.decode_actions and not self.settings.signed_choice

    def decode_actions(self, outputs: np.ndarray) -> Any:
        if not self.settings.signed_choice:
            return super().decode_actions(outputs)
        y = 2 * outputs[:, 0] - 1
        return (y < -DEAD_ZONE) + 2 * (y > DEAD_ZONE)

    def trace_actions(self, graph: Trace, outputs: str) -> None:
        if self.settings.signed_choice:  # as the largest of three scores
            outputs = graph.dense([outputs], np.array([[0.0, -2, 2]]), [DEAD_ZONE, 1, -1])
        super().trace_actions(graph, outputs)


class LinearSettings(LayeredSettings):
    hidden: Annotated[int, Field(ge=0, le=0)] = 0
    """It has no hidden layer."""
    search: Search = Field("ars", description=StrategySettings.model_fields["search"].description)
    population: Annotated[int, Field(ge=4, le=100_000)] = 16
    learning_rate: Annotated[float, Field(gt=0, le=1e3)] = 0.02
    """The step size of ARS or OpenAI-ES."""


class Linear(Mlp):
    """One matrix and a bias, clipped to the range of the actions, and searched from zero."""

    Settings = LinearSettings
    settings: LinearSettings

    def output_kind(self) -> Kind:
        if self.actions.only_ranks and not self.settings.signed_choice:
            return "linear"
        return "output" if self.actions.unbounded.any() else "clipped"

    def search_space(self) -> VectorSpace:
        return VectorSpace(super().search_space().bounds, from_zero=True)


class Rnn(Mlp):
    """The same with a recurrent hidden layer."""

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return Cell("rnn", inputs, units)


class Lstm(Mlp):
    """The same with an LSTM as the hidden layer."""

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return Cell("lstm", inputs, units)


class ImageSettings(LayeredSettings):
    repeat: Annotated[int, Field(ge=1, le=1_000)] = 1
    """Steps that each action is held for. The network sees only the first of them."""


class ImageAgent(Mlp):
    """Takes images as they are, without the cost of converting them. Any other values join its hidden layer."""

    Settings = ImageSettings
    settings: ImageSettings

    def policies(self, genomes: Any) -> NetworkPolicies:
        repeat = self.settings.repeat if isinstance(self.settings, ImageSettings) else 1
        return HeldPolicies(self, self.networks(genomes), repeat) if repeat > 1 else super().policies(genomes)

    @cached_property
    def sight(self) -> Sight:
        if not (sight := Sight.of(self.observations)):
            raise InputError(
                "This agent needs grey images or images with channels first or last, not "
                f"{self.interface.observation_space}. Use mlp or lstm."
            )
        return sight

    @property
    def image(self) -> tuple[int, int, int]:
        return self.sight.layout.shape

    @abstractmethod
    def image_layers(self) -> list[Layer]: ...

    def front(self) -> list[Layer]:
        layers = self.image_layers()
        return [Beside((), tuple(layers), self.sight.rest_size)] if self.sight.rest else layers

    def scales_alike(self, part: Leaf) -> bool:
        return part is self.sight.image or super().scales_alike(part)

    def with_scaling(self, scaling: Scaling | None) -> Self:
        other = super().with_scaling(scaling)
        for name in ("layers", "_rest_table") * (other is not self):
            vars(other).pop(name, None)
        return other

    @cached_property
    def _image_start(self) -> int:
        """Its place in the flattened observation."""
        parts = self.observations.leaves
        return sum(part.size for part in parts[: parts.index(self.sight.image)])

    @property
    def pixel_scale(self) -> float:
        """Scaled pixels have a root mean square of a half, about as those of a photograph from 0 to 1 do."""
        scale = 1 / 255 if self.sight.image.is_bytes else 1.0
        if not self.scaling:
            return scale
        group = np.searchsorted(np.cumsum(self.scaling_groups.lengths), self._image_start, "right")
        return scale / (2 * math.sqrt(self.scaling.variance[group] + self.scaling.mean[group] ** 2) or 1.0)

    @cached_property
    def _rest_table(self) -> np.ndarray:
        start, table = self._image_start, self.scaling_table
        return np.ascontiguousarray(np.delete(table, np.s_[start : start + self.sight.image.size], axis=1))

    def encode(self, observations: Any) -> np.ndarray:
        images = self.sight.images(observations)
        if not self.sight.rest:
            return images
        rest = self.sight.others(observations)
        return paired(images, scaled(rest, self._rest_table) if self.scaling else rest)


class Cnn(ImageAgent):
    """Two small convolutions, then a hidden layer, for images."""

    def image_layers(self) -> list[Layer]:
        layers: list[Layer] = []
        image, scale = self.image, self.pixel_scale
        for side, stride in CONVOLUTIONS:
            patches = Patches(image, min(side, *image[:2]), stride)
            layers.append(Convolution(patches, scale))
            image, scale = (*patches.grid, FILTERS), 1.0
        return layers
