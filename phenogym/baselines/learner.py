"""An SB3 model, trained a generation at a time.

Each generation starts new episodes from its own seeds, so that a checkpoint needs no state of an environment or of
a random generator, and a resumed run goes on exactly as an unbroken one.
"""

import pkgutil
import random
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from phenogym.baselines.base import Sb3Agent
from phenogym.baselines.checkpoints import flat_part, model_state, restore_model
from phenogym.baselines.crossing import INHERITED_OBSERVATIONS
from phenogym.baselines.learning import Experience
from phenogym.baselines.settings import MOST_STRETCHES, STRETCH, DqnSettings, RecurrentPpoSettings
from phenogym.baselines.training_envs import RecallingEnvs, TrainingEnvs
from phenogym.errors import EvaluationError, PhenogymError
from phenogym.genomes.vectors import Vectors
from phenogym.search.base import generator_for
from phenogym.storage.archives import Arrays
from phenogym.tasks.foreign import explaining_old_gym
from phenogym.tasks.task import Task

_turns = threading.Lock()


class Sb3Learner:
    """A `Learner`."""

    def __init__(self, agent: Sb3Agent, task: Task, seed: int) -> None:
        self._agent, self._seed, settings = agent, seed, agent.settings
        self._explaining = partial(explaining_old_gym, task.spec.id, task.make)
        with self._explaining():
            self._envs = envs = TrainingEnvs(agent, task)
        # Stored rewards would be rescaled as the statistics drift, which unsettles the off-policy algorithms.
        scales = settings.normalise and not hasattr(settings, "buffer_size")
        kind = "Mlp" if not agent.image else "MultiInput" if agent.flat_size else "Cnn"
        self._normaliser = VecNormalize(
            RecallingEnvs(envs, agent) if agent.recalled else envs, norm_obs=agent.standardises, norm_reward=scales,
            gamma=settings.gamma, norm_obs_keys=["rest"] if kind == "MultiInput" else None,
        )  # fmt: skip
        algorithm = pkgutil.resolve_name((envs.has_masks and agent.masked_algorithm) or agent.algorithm)
        policy = next(name for name in algorithm.policy_aliases if name.startswith(kind))
        arguments = {name: getattr(settings, name) for name in settings.passed_on}
        with _seeded(seed, 0):
            self.model = algorithm(
                policy, self._normaliser, policy_kwargs=agent.policy_kwargs(), device="cpu", **arguments
            )
        self.model.set_logger(Logger(None, []))
        if isinstance(settings, RecurrentPpoSettings):
            from phenogym.baselines.sequences import speed_up  # only this agent needs sb3-contrib

            speed_up(self.model)
        if isinstance(settings, DqnSettings):  # SB3's schedule depends on the budget, which a resume may change
            falling = (0, settings.exploration_steps), (1, settings.exploration_final_eps)
            self.model.exploration_schedule = lambda _: float(np.interp(self.model.num_timesteps, *falling))

    def learn(self, generation: int, first_seed: int) -> Experience:
        model, settings = self.model, self._agent.settings
        stretches = [STRETCH] * MOST_STRETCHES if settings.horizon == "auto" else [settings.horizon]
        with _seeded(self._seed, generation) as seed, self._explaining():
            self._envs.seed(first_seed)
            model.action_space.seed(seed)
            model._last_obs = None  # which makes it reset the environments
            try:
                for actions in stretches:
                    model.learn(actions * settings.n_envs, reset_num_timesteps=False, log_interval=None)
                    if self._envs.has_finished.all():
                        break
            except PhenogymError:
                raise
            except ValueError as error:
                raise EvaluationError(
                    f"Training failed in generation {generation}: {error!s:.300}\nIf that speaks of invalid values, "
                    "check that rewards and observations are finite, or lower learning_rate."
                ) from error
        return Experience(np.array(self._envs.episodes), self._envs.steps)

    def genome(self) -> Vectors:
        blocks: list[Any] = []
        if self._agent.standardises:
            seen = flat_part(self._normaliser.obs_rms)
            blocks += [seen.mean, np.sqrt(seen.var + self._normaliser.epsilon)]
        blocks += [tensor.detach().numpy() for tensor in self._acting_parameters()]
        weights = np.concatenate([np.ravel(block) for block in blocks], dtype=np.float32)
        if not np.isfinite(weights).all():
            raise EvaluationError("The weights are no longer finite. Check the rewards, or lower learning_rate.")
        return Vectors(weights[None])

    def _acting_parameters(self) -> list[torch.Tensor]:
        """In the order of a genome."""
        order = ("bias", "weight", "bias_hh_l0", "bias_ih_l0", "weight_hh_l0", "weight_ih_l0")
        modules = (module for part in self._agent.acting_modules(self.model.policy) for module in part.modules())
        owned = (dict(module.named_parameters(recurse=False)) for module in modules)
        return [own[name] for own in owned for name in order if name in own]

    def start(self, genome: Any) -> None:
        """A genome holds only what acts, so the critic and the exploration start afresh."""
        weights, size = genome.weights[0], self._agent.flat_size
        if self._agent.standardises:
            seen = flat_part(self._normaliser.obs_rms)
            (seen.mean, deviations), weights = weights[: 2 * size].reshape(2, -1).astype(float), weights[2 * size :]
            seen.var, seen.count = (deviations**2 - self._normaliser.epsilon).clip(min=0), INHERITED_OBSERVATIONS
        for tensor in self._acting_parameters():
            tensor.data.copy_(torch.tensor(weights[: tensor.numel()]).view_as(tensor))
            weights = weights[tensor.numel() :]
        if hasattr(self.model, "q_net_target"):
            self.model.q_net_target.load_state_dict(self.model.q_net.state_dict())

    def state(self) -> Arrays:
        return model_state(self.model, self._normaliser)

    def restore(self, state: Arrays) -> None:
        restore_model(self.model, self._normaliser, state)

    def close(self) -> None:
        self._envs.close()


@contextmanager
def _seeded(seed: int, generation: int) -> Iterator[int]:
    """SB3 draws from the global generators. They are seeded for it, and then put back as they were."""
    own = int(generator_for(seed, generation).integers(2**32))
    with _turns, torch.random.fork_rng(devices=[]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        before = random.getstate(), np.random.get_state(), torch.get_num_threads()  # noqa: NPY002
        random.seed(own)
        np.random.seed(own)  # noqa: NPY002
        torch.default_generator.manual_seed(own)
        torch.set_num_threads(1)  # sums depend on how they are split
        try:
            yield own
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])  # noqa: NPY002
            torch.set_num_threads(before[2])
