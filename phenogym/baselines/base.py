"""What the RL baselines share: their networks, and the spaces that SB3 sees.

SB3 trains them. Their genome is a copy of the acting network's weights, with the observations' statistics.
"""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import Space, spaces
from scipy.special import expit

from phenogym.baselines.layers import Filters, Held, Recalling, Standardise
from phenogym.baselines.learning import LearningAgent
from phenogym.baselines.settings import BaselineSettings, PpoSettings
from phenogym.errors import InputError
from phenogym.genomes.vectors import Vectors
from phenogym.interface import Interface
from phenogym.networks.base import Networks
from phenogym.networks.images import Sight, paired
from phenogym.networks.layers.cells import Cell, Kind
from phenogym.networks.layers.stack import Beside, Layer, Stack
from phenogym.storage.archives import Arrays

NATURE_CNN, NATURE_FEATURES, SMALLEST_IMAGE = ((32, 8, 4), (64, 4, 2), (64, 3, 1)), 512, 36
MAX_WEIGHTS = 20_000_000
USUAL_SIDE = 160
WIDEST_LOG_ODDS = 14.0  # beyond which an unbounded action grows no further


class Sb3Agent(LearningAgent[BaselineSettings]):
    algorithm: ClassVar[str]
    """The module and the class."""
    masked_algorithm: ClassVar[str] = ""
    """Its twin that learns under action masks, if it has one."""
    activation: ClassVar[Kind] = "relu"

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        space = interface.observation_space
        if settings.peaks and not (space.shape == (self.observations.size,) and max(settings.peaks) < space.shape[0]):
            raise InputError(f"peaks = {list(settings.peaks)} are not places in {space!s:.60}. Correct or remove them.")
        if (weights := self._size(self.layers)) > MAX_WEIGHTS:
            raise InputError(f"The network would have {weights:,} weights; the limit is {MAX_WEIGHTS:,}. Shrink it.")

    @abstractmethod
    def acting_modules(self, policy: Any) -> list[Any]:
        """The parts of an SB3 policy that an observation passes through, in order."""

    @abstractmethod
    def stored_observations(self) -> int:
        """How many its buffer holds."""

    def policy_kwargs(self) -> dict[str, Any]:
        joined = {"features_extractor_kwargs": {"cnn_output_dim": NATURE_FEATURES}}
        return {"net_arch": list(self.settings.hidden)} | (joined if self.image and self.flat_size else {})

    def memory(self, inputs: int) -> list[Layer]:
        return []

    def last_kind(self) -> Kind:
        if self.squashes:
            return "output"
        return "linear" if self.actions.only_ranks or self.free.any() else "clipped"

    @property
    def squashes(self) -> bool:
        return isinstance(self.settings, PpoSettings) and self.settings.squash

    @cached_property
    def free(self) -> np.ndarray:
        """Which of SB3's actions are the log-odds of an unbounded action's output. The others run from −1 to 1."""
        return self.actions.unbounded & (self.interface.reading.far_actions and not self.squashes)

    @cached_property
    def sight(self) -> Sight | None:
        """None for what NatureCNN cannot take, which is flattened."""
        sight = Sight.of(self.observations)
        axes = len(sight.image.space.shape) if sight else 0
        if not (sight and sight.image.is_bytes) or (
            not self.interface.reading.frame_stacks and (sight.image.path or axes != 3)
        ):
            return None
        return sight if min(sight.layout.shape[:2]) // self._shrink(sight) >= SMALLEST_IMAGE else None

    def _shrink(self, sight: Sight) -> int:
        least = min(math.ceil(min(sight.layout.shape[:2]) / USUAL_SIDE), 16)
        return least if self.settings.shrink == "auto" else self.settings.shrink

    @cached_property
    def image(self) -> tuple[int, int, int] | None:
        """As the network sees it, with channels first."""
        if not self.sight:
            return None
        (height, width, channels), shrink = self.sight.layout.shape, self._shrink(self.sight)
        return channels, height // shrink, width // shrink

    @property
    def flat_size(self) -> int:
        """How many of the network's inputs are not in an image."""
        return (self.sight.rest_size if self.sight else self.observations.size) + self.recalled

    @property
    def recalled(self) -> int:
        """How many inputs, after the observation, say which action it chose last."""
        return 0

    @property
    def standardises(self) -> bool:
        return self.settings.normalise and self.flat_size > 0

    @cached_property
    def layers(self) -> list[Layer]:
        layers: list[Layer] = [Standardise(self.flat_size)] if self.standardises else []
        if image := self.image:
            nature: list[Layer] = []
            for count, side, stride in NATURE_CNN:
                nature.append(filters := Filters(image, count, side, stride, 1.0 if nature else 1 / 255))
                image = filters.result
            nature.append(Cell("relu", nature[-1].outputs, NATURE_FEATURES))
            layers = [Beside(tuple(layers), tuple(nature), self.flat_size)] if self.flat_size else nature

        def width() -> int:
            return layers[-1].outputs if layers else self.flat_size

        layers += self.memory(width())
        for units in self.settings.hidden:
            layers.append(Cell(self.activation, width(), units))
        return [*layers, Cell(self.last_kind(), width(), self.actions.size)]

    def training_spaces(self) -> tuple[Space, Space]:
        """What SB3 is shown, but for the inputs that are `recalled`."""
        actions: Any = self.interface.action_space
        if not self.actions.only_ranks:
            high = np.where(self.free | self.squashes, WIDEST_LOG_ODDS, 1).astype(np.float32)
            actions = spaces.Box(-high, high)
        else:
            is_one = isinstance(actions, spaces.Discrete)
            actions = spaces.Discrete(int(actions.n)) if is_one else spaces.MultiDiscrete(actions.nvec.ravel())
        flat = spaces.Box(-np.inf, np.inf, (self.flat_size - self.recalled,))
        if not self.image:
            return flat, actions
        image = spaces.Box(0, 255, self.image, np.uint8)
        return spaces.Dict(image=image, rest=flat) if self.flat_size else image, actions

    def to_training(self, observation: Any) -> Any:
        seen = self.encode([observation])
        return {name: seen[name][0].copy() for name in seen.dtype.names} if seen.dtype.names else seen[0].copy()

    def from_training(self, actions: np.ndarray) -> Any:
        space: Any = self.interface.action_space
        if self.actions.only_ranks:
            return (actions.reshape(-1, *space.shape) + space.start).astype(space.dtype)
        actions = np.tanh(actions) if self.squashes else actions
        return self.actions.decode(np.where(self.free, expit(actions), (actions.clip(-1, 1) + 1) / 2))

    def decode_actions(self, outputs: np.ndarray) -> Any:
        return self.from_training(outputs) if self.free.any() else self.actions.decode(outputs)

    def encode(self, observations: Any) -> np.ndarray:
        if not (self.sight and self.image):
            return super().encode(observations)
        images, shrink, (_, height, width) = self.sight.images(observations), self._shrink(self.sight), self.image
        total = np.zeros((len(images), *self.image), np.uint16)
        for row, column in np.ndindex(shrink, shrink):
            total += np.moveaxis(images, 3, 1)[..., row::shrink, column::shrink][..., :height, :width]
        shrunk = (total // shrink**2).astype(np.uint8)
        return paired(shrunk, self.sight.others(observations)) if self.flat_size else shrunk

    def networks(self, genomes: Vectors) -> Networks:
        stack = Stack(self.layers, genomes.weights)
        thinking = Recalling(stack, self.recalled) if self.recalled else stack
        return Held(thinking, self.settings.repeat, self.settings.peaks)

    def load(self, arrays: Arrays) -> Vectors:
        return Vectors.from_arrays(arrays, self._size(self.layers))

    def parameters(self, genome: Any) -> int:
        return self._size(self.layers) - 2 * self.flat_size * self.standardises

    @staticmethod
    def _size(layers: list[Layer]) -> int:
        return sum(length for layer in layers for length, _ in layer.blocks())
