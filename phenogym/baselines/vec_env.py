"""SB3's `VecEnv` over the lanes of one simulation."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from phenogym.envs.lanes import Lanes
from phenogym.errors import InputError, check_count
from phenogym.tasks.task import Task

MAX_ENVS = 100_000


class NativeVecEnv(VecEnv):
    """A lane restarts on the step that ends it, and that step's info has its ``terminal_observation``.

    Each action is held for `repeat` steps, whose rewards add up. The places `peaks` of the observation are the
    largest over those steps.
    """

    def __init__(self, task: Task, n_envs: int, repeat: int = 1, peaks: Sequence[int] = ()) -> None:
        check_count("n_envs", n_envs, 1, MAX_ENVS)
        if task.native is None:
            raise InputError(f"{task.spec.id} is not a batched simulation. Use SB3's own make_vec_env for it.")
        self.spec, self.render_mode = task.spec, task.kwargs.get("render_mode")
        self.simulation = task.native.kind(task.native.options, n_envs, watched=self.render_mode is not None)
        super().__init__(n_envs, self.simulation.observation_space, self.simulation.action_space)
        creator: Any = task.spec.entry_point
        self.metadata |= {"render_fps": creator.metadata["render_fps"]}
        self._lanes, self._repeat, self._peaks = Lanes(self.simulation, task.max_steps), repeat, list(peaks)
        self._returns, self._opened = np.zeros(n_envs), time.time()

    def reset(self) -> np.ndarray:
        self._lanes.seed(self._lanes.all, self._seeds)
        self._reset_seeds()
        self._restart(self._lanes.all)
        return self.simulation.observations.copy()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = self.simulation.as_checked_actions(actions)

    def step_wait(self) -> Any:
        simulation, lanes = self.simulation, self._lanes.all
        rewards, largest = np.zeros(self.num_envs), -np.inf
        for _ in range(self._repeat):
            self._lanes.step(lanes, self._actions)
            rewards[lanes] += simulation.rewards[lanes]
            if self._peaks:
                largest = np.maximum(largest, simulation.observations[:, self._peaks])
            terminated, truncated = self._lanes.endings()
            dones = terminated | truncated
            if not len(lanes := np.flatnonzero(~dones)):
                break
        self._returns += rewards
        observations = simulation.observations.copy()
        if self._peaks:
            observations[:, self._peaks] = largest
        infos = self._infos({"TimeLimit.truncated": truncated & ~terminated})
        finished = np.flatnonzero(dones)
        for lane in finished.tolist():
            total, length = round(self._returns[lane].item(), 6), self._lanes.steps[lane].item()
            infos[lane]["episode"] = {"r": total, "l": length, "t": round(time.time() - self._opened, 6)}
            infos[lane]["terminal_observation"] = observations[lane].copy()
        if len(finished):
            self._restart(finished)
            observations[finished] = simulation.observations[finished]
        return observations, rewards.astype(np.float32), dones, infos

    def _restart(self, lanes: np.ndarray) -> None:
        self._lanes.restart(lanes)
        self._returns[lanes] = 0
        infos = self._infos({})
        for lane in lanes:
            self.reset_infos[lane] = infos[lane]

    def _infos(self, more: dict[str, np.ndarray]) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for key, rows in (self.simulation.info() | more).items():
            for info, value in zip(infos, rows.copy() if rows.ndim > 1 else rows.tolist(), strict=True):
                info[key] = value
        return infos

    def close(self) -> None:
        self.simulation.close()

    def get_images(self) -> Sequence[np.ndarray]:
        return [self.simulation.draw(lane) for lane in range(self.num_envs)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise InputError("Lanes of one simulation have no attributes of their own. Pass options as env_kwargs.")

    def env_method(self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any) -> list[Any]:
        raise InputError("Lanes of one simulation have no methods of their own. Use a DummyVecEnv for that.")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """It keeps episodes' statistics as `Monitor` does."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
