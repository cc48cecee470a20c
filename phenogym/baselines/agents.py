"""The agents ``ppo``, ``recurrent-ppo``, ``sac`` and ``dqn``."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from phenogym.baselines.base import Sb3Agent
from phenogym.baselines.settings import DqnSettings, PpoSettings, RecurrentPpoSettings, ReplaySettings, SacSettings
from phenogym.errors import InputError, require
from phenogym.networks.layers.cells import Cell, Kind
from phenogym.networks.layers.stack import Layer
from phenogym.tasks.task import Task

if TYPE_CHECKING:
    from phenogym.baselines.learner import Sb3Learner

MAX_BUFFER_BYTES = 1_500_000_000
ADAM_EPSILON = 1e-5  # SB3's own for PPO, which it drops if the optimiser has any other argument


class Baseline(Sb3Agent):
    def learner(self, task: Task, seed: int) -> "Sb3Learner":
        if (
            size := self.stored_observations() * (math.prod(self.image or [0]) + 4 * self.flat_size)
        ) > MAX_BUFFER_BYTES:
            raise InputError(
                f"The buffer would need {size / 1e9:,.1f} GB; the limit is {MAX_BUFFER_BYTES / 1e9} GB. "
                "Lower buffer_size or n_steps, or shrink the images."
            )
        require(self.algorithm.partition(":")[0], "Training an RL baseline", "rl")
        from phenogym.baselines.learner import Sb3Learner

        return Sb3Learner(self, task, seed)


class Ppo(Baseline):
    """Proximal policy optimisation, from Stable-Baselines3."""

    Settings = PpoSettings
    settings: PpoSettings
    algorithm, masked_algorithm = "stable_baselines3:PPO", "sb3_contrib:MaskablePPO"
    activation = "mlp"

    def policy_kwargs(self) -> dict[str, Any]:
        own = {} if self.actions.only_ranks else {"log_std_init": self.settings.log_std_init}
        return super().policy_kwargs() | own | {"optimizer_kwargs": {"eps": ADAM_EPSILON, "fused": True}}

    def acting_modules(self, policy: Any) -> list[Any]:
        return [policy.pi_features_extractor, policy.mlp_extractor.policy_net, policy.action_net]

    def stored_observations(self) -> int:
        return 4 * self.settings.n_envs * self.settings.n_steps  # an update copies them


class RecurrentPpo(Ppo):
    """PPO with an LSTM, from sb3-contrib."""

    Settings = RecurrentPpoSettings
    settings: RecurrentPpoSettings
    algorithm, masked_algorithm = "sb3_contrib:RecurrentPPO", ""

    def policy_kwargs(self) -> dict[str, Any]:
        return super().policy_kwargs() | {"lstm_hidden_size": self.settings.lstm_hidden_size}

    @property
    def recalled(self) -> int:
        if not self.settings.last_action:
            return 0
        if self.sight or not isinstance(self.interface.action_space, spaces.Discrete):
            raise InputError("last_action needs Discrete actions, and no image. Leave it out here.")
        return self.actions.size

    def memory(self, inputs: int) -> list[Layer]:
        return [Cell("lstm", inputs, self.settings.lstm_hidden_size)]

    def acting_modules(self, policy: Any) -> list[Any]:
        first, *rest = super().acting_modules(policy)
        return [first, policy.lstm_actor, *rest]


class Replaying(Baseline):
    settings: ReplaySettings

    def stored_observations(self) -> int:
        return 2 * self.settings.buffer_size


class Sac(Replaying):
    """Soft actor-critic, from Stable-Baselines3, for continuous actions."""

    Settings = SacSettings
    settings: SacSettings
    algorithm = "stable_baselines3:SAC"

    @cached_property
    def free(self) -> np.ndarray:
        """Its own tanh already makes log-odds of what its network computes."""
        return np.zeros(self.actions.size, np.bool_)

    def last_kind(self) -> Kind:
        if self.actions.only_ranks:
            raise InputError("sac needs continuous actions, and this environment's are choices. Use ppo.")
        return "output"

    def acting_modules(self, policy: Any) -> list[Any]:
        return [policy.actor.features_extractor, policy.actor.latent_pi, policy.actor.mu]


class Dqn(Replaying):
    """Deep Q-learning, from Stable-Baselines3, for one choice of action."""

    Settings = DqnSettings
    settings: DqnSettings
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
