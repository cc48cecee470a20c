"""The agents ``ppo``, ``recurrent-ppo``, ``sac`` and ``dqn``.

SB3 trains them. Their genome is a copy of the acting network's weights, with the observations' statistics.
"""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium import Space, spaces

from phenogym.agents.base import Networks
from phenogym.agents.layers.cells import Cell, Kind
from phenogym.agents.layers.stack import Layer, Stack
from phenogym.baselines.layers import Filters, Held, Standardise
from phenogym.baselines.settings import DqnSettings, PpoSettings, RecurrentPpoSettings, SacSettings
from phenogym.errors import InputError, require
from phenogym.evaluation.learning import LearningAgent
from phenogym.evaluation.task import Task
from phenogym.interface import Interface
from phenogym.search.vectors import Vectors
from phenogym.storage import Arrays

if TYPE_CHECKING:
    from phenogym.baselines.learner import Sb3Learner

NATURE_CNN, NATURE_FEATURES, SMALLEST_IMAGE = ((32, 8, 4), (64, 4, 2), (64, 3, 1)), 512, 36
MAX_WEIGHTS, MAX_BUFFER_BYTES = 20_000_000, 1_500_000_000


class Baseline(LearningAgent):
    algorithm: ClassVar[str]
    """The module and the class."""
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
        return {"net_arch": list(self.settings.hidden)}

    def memory(self, inputs: int) -> list[Layer]:
        return []

    def last_kind(self) -> Kind:
        return "linear" if self.actions.only_ranks else "clipped"

    @cached_property
    def image(self) -> tuple[int, int, int] | None:
        """As the network sees it, with channels first. None for what NatureCNN cannot take, which is flattened."""
        space, shrink = self.interface.observation_space, self.settings.shrink
        if not (isinstance(space, spaces.Box) and space.dtype == np.uint8 and len(space.shape) == 3):
            return None
        channels, height, width = self._channels_first(np.empty((0, *space.shape))).shape[1:]
        return (channels, height // shrink, width // shrink) if min(height, width) // shrink >= SMALLEST_IMAGE else None

    @property
    def standardises(self) -> bool:
        return self.settings.normalise and not self.image

    @cached_property
    def layers(self) -> list[Layer]:
        layers: list[Layer] = [Standardise(self.observations.size)] if self.standardises else []
        if image := self.image:
            for count, side, stride in NATURE_CNN:
                layers.append(filters := Filters(image, count, side, stride, 1.0 if layers else 1 / 255))
                image = filters.result
            layers.append(Cell("relu", layers[-1].outputs, NATURE_FEATURES))

        def width() -> int:
            return layers[-1].outputs if layers else self.observations.size

        layers += self.memory(width())
        for units in self.settings.hidden:
            layers.append(Cell(self.activation, width(), units))
        return [*layers, Cell(self.last_kind(), width(), self.actions.size)]

    def training_spaces(self) -> tuple[Space, Space]:
        """What SB3 is shown. Actions that are not choices run from −1 to 1."""
        actions: Any = self.interface.action_space
        if not self.actions.only_ranks:
            actions = spaces.Box(-1, 1, (self.actions.size,))
        else:
            is_one = isinstance(actions, spaces.Discrete)
            actions = spaces.Discrete(int(actions.n)) if is_one else spaces.MultiDiscrete(actions.nvec.ravel())
        if self.image:
            return spaces.Box(0, 255, self.image, np.uint8), actions
        return spaces.Box(-np.inf, np.inf, (self.observations.size,)), actions

    def from_training(self, actions: np.ndarray) -> Any:
        space: Any = self.interface.action_space
        if self.actions.only_ranks:
            return (actions.reshape(-1, *space.shape) + space.start).astype(space.dtype)
        return self.actions.decode((actions + 1) / 2)

    def encode(self, observations: Any) -> np.ndarray:
        if not self.image:
            return super().encode(observations)
        images, shrink, (_, height, width) = np.asarray(observations, np.uint8), self.settings.shrink, self.image
        if images.shape[1:] != self.interface.observation_space.shape:
            raise InputError(f"The policy expects {self.interface.observation_space}, not {images.shape[1:]}.")
        total = np.zeros((len(images), *self.image), np.uint16)
        for row, column in np.ndindex(shrink, shrink):
            total += self._channels_first(images)[..., row::shrink, column::shrink][..., :height, :width]
        return (total // shrink**2).astype(np.uint8)

    def networks(self, genomes: Vectors) -> Networks:
        return Held(Stack(self.layers, genomes.weights), self.settings.repeat, self.settings.peaks)

    def load(self, arrays: Arrays) -> Vectors:
        return Vectors.from_arrays(arrays, self._size(self.layers))

    def parameters(self, genome: Any) -> int:
        return self._size(self.layers[self.standardises :])

    def learner(self, task: Task, seed: int) -> "Sb3Learner":
        seen: Any = self.training_spaces()[0]
        if (size := self.stored_observations() * int(np.prod(seen.shape)) * seen.dtype.itemsize) > MAX_BUFFER_BYTES:
            raise InputError(
                f"The buffer would need {size / 1e9:,.1f} GB; the limit is {MAX_BUFFER_BYTES / 1e9} GB. "
                "Lower buffer_size or n_steps, or shrink the images."
            )
        require(self.algorithm.partition(":")[0], "Training an RL baseline", "rl")
        from phenogym.baselines.learner import Sb3Learner

        return Sb3Learner(self, task, seed)

    @staticmethod
    def _channels_first(images: np.ndarray) -> np.ndarray:
        """Channels are taken to be the shorter of the two outer axes."""
        return images if images.shape[1] < images.shape[3] else np.moveaxis(images, 3, 1)

    @staticmethod
    def _size(layers: list[Layer]) -> int:
        return sum(length for layer in layers for length, _ in layer.blocks())


class Ppo(Baseline):
    """Proximal policy optimisation, from Stable-Baselines3."""

    Settings = PpoSettings
    algorithm = "stable_baselines3:PPO"
    activation = "mlp"

    def policy_kwargs(self) -> dict[str, Any]:
        return super().policy_kwargs() | {"log_std_init": self.settings.log_std_init}

    def acting_modules(self, policy: Any) -> list[Any]:
        return [policy.pi_features_extractor, policy.mlp_extractor.policy_net, policy.action_net]

    def stored_observations(self) -> int:
        return 4 * self.settings.n_envs * self.settings.n_steps  # an update copies them


class RecurrentPpo(Ppo):
    """PPO with an LSTM, from sb3-contrib."""

    Settings = RecurrentPpoSettings
    algorithm = "sb3_contrib:RecurrentPPO"

    def policy_kwargs(self) -> dict[str, Any]:
        return super().policy_kwargs() | {"lstm_hidden_size": self.settings.lstm_hidden_size}

    def memory(self, inputs: int) -> list[Layer]:
        return [Cell("lstm", inputs, self.settings.lstm_hidden_size)]

    def acting_modules(self, policy: Any) -> list[Any]:
        first, *rest = super().acting_modules(policy)
        return [first, policy.lstm_actor, *rest]


class Replaying(Baseline):
    def stored_observations(self) -> int:
        return 2 * self.settings.buffer_size


class Sac(Replaying):
    """Soft actor-critic, from Stable-Baselines3, for continuous actions."""

    Settings = SacSettings
    algorithm = "stable_baselines3:SAC"

    def last_kind(self) -> Kind:
        if self.actions.only_ranks:
            raise InputError("sac needs continuous actions, and this environment's are choices. Use ppo.")
        return "output"

    def acting_modules(self, policy: Any) -> list[Any]:
        return [policy.actor.features_extractor, policy.actor.latent_pi, policy.actor.mu]


class Dqn(Replaying):
    """Deep Q-learning, from Stable-Baselines3, for one choice of action."""

    Settings = DqnSettings
    algorithm = "stable_baselines3:DQN"

    def last_kind(self) -> Kind:
        if not isinstance(self.interface.action_space, spaces.Discrete):
            raise InputError(
                f"dqn needs Discrete actions, not a {type(self.interface.action_space).__name__}. Use ppo, "
                "unless an option of the environment gives such actions."
            )
        return "linear"

    def acting_modules(self, policy: Any) -> list[Any]:
        return [policy.q_net.features_extractor, policy.q_net.q_net]
