"""The environments that a baseline trains in."""

from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper

from phenogym.baselines.base import Sb3Agent
from phenogym.baselines.vec_env import NativeVecEnv
from phenogym.masks import MaskedEnv, as_rows, can_be_masked, made_legal
from phenogym.tasks.seeds import FIRST_PROBE_SEED
from phenogym.tasks.task import Task


class TrainingEnvs(VecEnvWrapper):
    """Any task in the agent's `training_spaces`. It counts steps, and keeps the returns of finished episodes."""

    def __init__(self, agent: Sb3Agent, task: Task) -> None:
        count = agent.settings.n_envs
        self._agent, self.has_masks = agent, agent.interface.reading.action_masks and _has_masks(task)
        self._native = task.native is not None and not self.has_masks
        envs: VecEnv
        if self._native:
            envs = NativeVecEnv(task, count, agent.settings.repeat, agent.settings.peaks)
        else:
            envs = DummyVecEnv([lambda: _Adapted(Monitor(task.make()), agent, self.has_masks)] * count)
        super().__init__(envs, *agent.training_spaces())
        self.episodes: list[float] = []
        self.has_finished = np.zeros(count, bool)
        """Whether each environment has finished an episode since the last reset."""
        self._finished_steps, self._running = 0, np.zeros(count, np.int64)

    @property
    def steps(self) -> int:
        """Since the last reset."""
        return self._finished_steps + int(self._running.sum()) * self._agent.settings.repeat

    def reset(self) -> Any:
        self.episodes, self._finished_steps, self._running[:], self.has_finished[:] = [], 0, 0, False
        return self._encode(self.venv.reset())

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(self._agent.from_training(actions) if self._native else actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        self._running = (self._running + 1) * ~dones
        self.has_finished |= dones
        for lane in np.flatnonzero(dones):
            info = infos[lane]
            if self._native:
                info["terminal_observation"] = self._agent.to_training(info["terminal_observation"])
            self.episodes.append(info["episode"]["r"])
            self._finished_steps += info["episode"]["l"]
        return self._encode(observations), rewards, dones, infos

    def _encode(self, observations: Any) -> Any:
        return self._agent.encode(observations) if self._native else observations


class RecallingEnvs(VecEnvWrapper):
    """Observations end as the inputs of `Recalling` networks do."""

    def __init__(self, envs: TrainingEnvs, agent: Sb3Agent) -> None:
        super().__init__(envs, gym.spaces.Box(-np.inf, np.inf, (agent.flat_size,)))
        self._choices = np.arange(agent.recalled)

    def reset(self) -> Any:
        return np.pad(np.asarray(self.venv.reset()), ((0, 0), (0, len(self._choices))))

    def step_async(self, actions: np.ndarray) -> None:
        self._last = actions[:, None] == self._choices
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        for lane in np.flatnonzero(dones):
            infos[lane]["terminal_observation"] = np.append(infos[lane]["terminal_observation"], self._last[lane])
        return np.hstack([np.asarray(observations), self._last & ~dones[:, None]]), rewards, dones, infos


def _has_masks(task: Task) -> bool:
    if task.is_ours or not can_be_masked(task.interface.action_space):
        return False
    with closing(task.make()) as env:
        return MaskedEnv.of(env, *env.reset(seed=FIRST_PROBE_SEED)) is not None


class _Adapted(gym.Wrapper):
    """An illegal action becomes a random legal one, for the algorithms that cannot be told of a mask."""

    def __init__(self, env: gym.Env, agent: Sb3Agent, has_masks: bool) -> None:
        super().__init__(env)
        self._agent, self._has_masks = agent, has_masks
        self.observation_space, self.action_space = agent.training_spaces()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        self._masked = MaskedEnv.of(self.env, observation, info) if self._has_masks else None
        if seed is not None:
            self._rng = np.random.default_rng([seed, 1])
        return self._agent.to_training(observation), info

    def action_masks(self) -> np.ndarray:
        assert self._masked
        return as_rows([self._masked.mask()], self.env.action_space)[0]

    def step(self, action: Any) -> Any:
        action, total = self._agent.from_training(np.array([action]))[0], 0.0
        peaks, seen = list(self._agent.settings.peaks), []
        for _ in range(self._agent.settings.repeat):
            if masked := self._masked:
                action = made_legal(action, masked.mask(), self.env.action_space, self._rng)
            observation, reward, terminated, truncated, info = (masked or self.env).step(action)
            total += float(reward)
            seen.append(self._agent.to_training(observation))
            if terminated or truncated:
                break
        if peaks:
            seen[-1][peaks] = np.max([row[peaks] for row in seen], axis=0)
        return seen[-1], total, terminated, truncated, info
