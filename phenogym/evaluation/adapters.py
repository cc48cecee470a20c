"""Users' environments and policies as batches of one lane.

They play one episode at a time, exactly as in a plain loop, so they need not be copyable and may share state.
"""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from phenogym.envs.simulation import Generators, Simulation
from phenogym.errors import InputError
from phenogym.policy import Policy

PolicyLike = Policy | Callable[[Any], Any]


class GymSimulation(Simulation):
    def __init__(self, env: gym.Env) -> None:
        super().__init__(None, 1)
        self._env = env
        self._info: dict[str, Any] = {}

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        observation, self._info = self._env.reset(seed=generators.seeds[0])
        self.observations = [observation]

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        observation, reward, terminated, truncated, self._info = self._env.step(actions[0])
        self.observations = [observation]
        self.rewards[:], self.ended[0] = reward, terminated or truncated

    def as_actions(self, actions: Any) -> Any:
        return actions.copy()  # an environment may keep the action that it is given

    def info(self) -> dict[str, np.ndarray]:
        numbers = {key: value for key, value in self._info.items() if isinstance(value, float | int | np.number)}
        known = {key: self._info[key] for key in ("is_success", "behaviour") if key in self._info}
        return {key: np.array([value]) for key, value in (numbers | known).items() if key != "blew_up"}

    def draw(self, lane: int) -> np.ndarray:
        return np.asarray(self._env.render())

    def close(self) -> None:
        self._env.close()


class OneAtATime:
    """A `PolicyBatch` of users' policies."""

    def __init__(self, policies: Sequence[Policy], copy_observations: bool) -> None:
        self._policies, self._copy = policies, copy_observations

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        self._playing = self._policies[members[0]]
        self._playing.reset(seed=seeds[0])

    def act(self, lanes: np.ndarray, observations: Any) -> list[Any]:
        return [self._playing.act(observations[0].copy() if self._copy else observations[0])]


class _Function:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.act = function

    def reset(self, seed: int | None = None) -> None:
        if hasattr(self.act, "reset"):  # such as a recurrent PyTorch module
            self.act.reset(seed=seed)


def as_policy(candidate: PolicyLike) -> Policy:
    if isinstance(candidate, type):
        raise InputError(f"{candidate.__name__} is a class. Pass an instance: {candidate.__name__}().")
    if isinstance(candidate, Policy):
        return candidate
    if callable(candidate):
        return _Function(candidate)
    raise InputError(
        f"{candidate!r:.60} is not a policy. Pass a function from observation to action, "
        "or an object with the methods reset(seed) and act(observation)."
    )
