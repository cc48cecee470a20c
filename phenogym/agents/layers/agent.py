"""The agents ``linear``, ``mlp``, ``rnn``, ``lstm`` and ``cnn``."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from phenogym.agents.abilities import Rescalable
from phenogym.agents.families import StrategyAgent
from phenogym.agents.layers.signed_choice import SignedChoice
from phenogym.errors import InputError
from phenogym.genomes.vectors import Vectors, VectorSpace, check_population
from phenogym.interface import Interface
from phenogym.networks.batches import HeldPolicies, NetworkPolicies
from phenogym.networks.codec import Leaf
from phenogym.networks.coding import scaling_table
from phenogym.networks.images import Sight, paired
from phenogym.networks.layers.cells import Cell, Kind
from phenogym.networks.layers.convolution import Convolution
from phenogym.networks.layers.patches import FILTERS, Patches
from phenogym.networks.layers.stack import Beside, Layer, Stack
from phenogym.networks.scaling import Scaling, scaled
from phenogym.search.strategies.settings import Search, StrategySettings

CONVOLUTIONS = ((7, 4), (5, 3))  # side and stride
WEIGHTS_IN_A_BATCH = 2_000_000
Width = Annotated[int, Field(ge=1, le=4_096)]


class LayeredSettings(StrategySettings):
    hidden: Annotated[int, Field(ge=0, le=4_096)] | Annotated[tuple[Width, ...], Field(max_length=1_000)] = 16
    """Units in the hidden layer, or a list with those of each; 0 for none."""
    signed_choice: bool = False
    """For three actions: one output y, which picks action 1 below -1/3, action 2 above 1/3, and else action 0."""


class HeldSettings(LayeredSettings):
    repeat: Annotated[int, Field(ge=1, le=1_000)] = 1
    """Steps that each action is held for. The network sees only the first of them."""


class MlpSettings(LayeredSettings):
    activation: Literal["tanh", "relu"] = "tanh"
    """That of the hidden layers."""
    squash: bool = True
    """Whether the outputs go through a tanh. If not, they are cut off at the bounds of the actions, as PPO's are."""


class Layered(StrategyAgent[LayeredSettings], Rescalable):
    """Layers of fixed sizes, found by an evolution strategy."""

    Settings: ClassVar[type[LayeredSettings]] = LayeredSettings

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        if settings.signed_choice:
            self.actions = SignedChoice(interface.action_space)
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
        for units in filter(None, np.ravel(self.settings.hidden).tolist()):
            layers.append(self.hidden_layer(inputs, units))
            inputs = units
        return [*layers, Cell(self.output_kind(), inputs, self.actions.size)]

    def output_kind(self) -> Kind:
        return "output"

    def unsquashed_kind(self) -> Kind:
        if self.actions.only_ranks:
            return "linear"
        return "output" if self.actions.unbounded.any() else "clipped"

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

    def policies(self, genomes: Any) -> NetworkPolicies:
        repeat = self.settings.repeat if isinstance(self.settings, HeldSettings) else 1
        return HeldPolicies(self, self.networks(genomes), repeat) if repeat > 1 else super().policies(genomes)

    def rescaled(self, genome: Vectors, gain: np.ndarray, shift: np.ndarray) -> Vectors | None:
        """Only where the genes are the weights of a first layer that multiplies the inputs."""
        first, genes = self.layers[0], genome.weights[0].astype(float)
        if not (isinstance(first, Cell) and self.plain_inputs):
            return None
        biases, *_, weights = np.split(genes, np.cumsum([length for length, _ in first.blocks()]))[:-1]
        biases += weights.reshape(len(biases), -1) @ shift
        weights *= np.tile(gain, len(biases))
        return Vectors(genes.astype(np.float32)[None])


class Mlp(Layered):
    """A network of dense layers, found by an evolution strategy."""

    Settings = MlpSettings
    settings: MlpSettings

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return Cell("relu" if getattr(self.settings, "activation", "") == "relu" else "mlp", inputs, units)

    def output_kind(self) -> Kind:
        return "output" if getattr(self.settings, "squash", True) else self.unsquashed_kind()


class LinearSettings(LayeredSettings):
    hidden: Annotated[int, Field(ge=0, le=0)] = 0
    """It has no hidden layer."""
    search: Search = Field("ars", description=StrategySettings.model_fields["search"].description)
    population: Annotated[int, Field(ge=4, le=100_000)] = 16
    learning_rate: Annotated[float, Field(gt=0, le=1e3)] = 0.02
    """The step size of ARS or OpenAI-ES."""


class Linear(Layered):
    """One matrix and a bias, clipped to the range of the actions, and searched from zero."""

    Settings = LinearSettings
    settings: LinearSettings

    def output_kind(self) -> Kind:
        return self.unsquashed_kind()

    def search_space(self) -> VectorSpace:
        return VectorSpace(super().search_space().bounds, from_zero=True)


class Rnn(Layered):
    """A network with recurrent hidden layers."""

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return Cell("rnn", inputs, units)


class Lstm(Layered):
    """A network whose hidden layers are LSTMs."""

    def hidden_layer(self, inputs: int, units: int) -> Layer:
        return Cell("lstm", inputs, units)


class ImageAgent(Layered):
    """Takes images as they are, without the cost of converting them. Any other values join its hidden layer."""

    Settings = HeldSettings
    settings: HeldSettings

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
        group = np.searchsorted(np.cumsum(self.scaling.groups.lengths), self._image_start, "right")
        return scale / (2 * math.sqrt(self.scaling.variance[group] + self.scaling.mean[group] ** 2) or 1.0)

    @cached_property
    def _rest_table(self) -> np.ndarray:
        start, table = self._image_start, scaling_table(self)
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
