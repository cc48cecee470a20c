"""The baselines' settings. Those that SB3 also has keep its names."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from phenogym.settings import Probability, Settings

Count = Annotated[int, Field(ge=1, le=10_000_000)]
Width = Annotated[int, Field(ge=1, le=4_096)]
Factor = Annotated[float, Field(ge=0, le=1e3)]
STRETCH, MOST_STRETCHES = 1_024, 32  # of an automatic horizon


class BaselineSettings(Settings):
    passed_on: ClassVar[tuple[str, ...]] = ("learning_rate", "gamma", "batch_size")
    """Those that are arguments of the algorithm."""

    n_envs: Annotated[int, Field(ge=1, le=4_096)] = 8
    """Environments that are stepped together."""
    horizon: Count | Literal["auto"] = "auto"
    """The actions that each environment takes in a generation, which starts new episodes. With "auto" it is 1,024, and
    as many again until each has finished an episode, up to 32 times."""
    repeat: Annotated[int, Field(ge=1, le=100)] = 1
    """Steps for which each action is held."""
    peaks: tuple[Annotated[int, Field(ge=0)], ...] = ()
    """Indices of the observation that report their largest value during a held action, so that no signal is missed."""
    hidden: Annotated[tuple[Width, ...], Field(max_length=8)] = (64, 64)
    """Units in each hidden layer. An image passes through SB3's NatureCNN first."""
    shrink: Annotated[int, Field(ge=1, le=16)] | Literal["auto"] = 1
    """An image's sides are divided by this. With "auto", by the least that brings the shorter down to 160 pixels."""
    normalise: bool = True
    """Standardise observations that are not images, and for PPO scale the rewards, with VecNormalize."""
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 3e-4
    """Adam's step size."""
    gamma: Probability = 0.99
    """The discount factor of future rewards."""
    batch_size: Annotated[int, Field(ge=2, le=1_000_000)] = 256
    """Transitions in a gradient step."""


class PpoSettings(BaselineSettings):
    passed_on = (*BaselineSettings.passed_on, "n_steps", "n_epochs", "gae_lambda", "clip_range", "ent_coef")

    n_steps: Annotated[int, Field(ge=2, le=100_000)] = 256
    """Actions in each environment between updates."""
    n_epochs: Annotated[int, Field(ge=1, le=1_000)] = 10
    """Passes over those actions in each update."""
    gae_lambda: Probability = 0.95
    """The decay of the advantage's estimate."""
    clip_range: Factor = 0.2
    """How far an update may move an action's probability."""
    ent_coef: Factor = 0.0
    """The weight of the entropy bonus."""
    log_std_init: Annotated[float, Field(ge=-10, le=3)] = 0.0
    """The log of the first standard deviation of continuous actions, which run from −1 to 1."""
    squash: bool = False
    """Whether continuous actions go through a tanh, as those of mlp do. If not, they are cut off at their bounds."""

    @model_validator(mode="after")
    def _whole_rollouts(self) -> Self:
        if self.horizon != "auto" and self.horizon % self.n_steps:
            raise ValueError(f"horizon = {self.horizon} must be a multiple of n_steps = {self.n_steps}. Change one.")
        return self


class RecurrentPpoSettings(PpoSettings):
    lstm_hidden_size: Width = 64
    """Units in the LSTM, which comes before the hidden layers."""
    last_action: bool = False
    """Also show it its last choice of a Discrete action. It draws those at random as it learns, so it cannot otherwise
    tell which one a reward was for."""


class ReplaySettings(BaselineSettings):
    passed_on = (*BaselineSettings.passed_on, "buffer_size", "learning_starts", "train_freq", "gradient_steps", "tau")

    buffer_size: Count = 100_000
    """Transitions that are kept. Each checkpoint holds them."""
    learning_starts: Annotated[int, Field(ge=0)] = 1_000
    """Random actions before the first update."""
    train_freq: Count = 1
    """Actions in each environment between updates."""
    gradient_steps: Annotated[int, Field(ge=1, le=100_000)] = 2
    """Gradient steps in an update."""
    tau: Probability = 0.005
    """The share of the way that the target network moves toward the learned one in an update."""


class SacSettings(ReplaySettings):
    passed_on = (*ReplaySettings.passed_on, "ent_coef")

    first_ent_coef: Annotated[float, Field(gt=0, le=1e3)] = 1.0
    """Where the learned weight of the entropy bonus starts. It falls slowly, so match it to the size of rewards."""

    @property
    def ent_coef(self) -> str:
        return f"auto_{self.first_ent_coef}"


class DqnSettings(ReplaySettings):
    passed_on = (*ReplaySettings.passed_on, "target_update_interval")

    learning_rate: Annotated[float, Field(gt=0, le=10)] = 1e-3
    tau: Probability = 1.0
    target_update_interval: Count = 1_000
    """Actions between moves of the target network."""
    exploration_steps: Count = 20_000
    """Actions over which the share of random ones falls from 1."""
    exploration_final_eps: Probability = 0.05
    """The share of random actions after that."""
