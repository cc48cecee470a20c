"""A native `gymnasium.vector.VectorEnv` over all lanes of a simulation."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.single import SimulationEnv, env_class
from phenogym.errors import InputError, unknown


class SimulationVectorEnv(VectorEnv):
    """Gives the same results as a `SyncVectorEnv` of `env_type`, in each of Gymnasium's autoreset modes."""

    env_type: ClassVar[type[SimulationEnv]]

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        if num_envs < 1:
            raise InputError(f"num_envs is {num_envs}; it must be at least 1.")
        if render_mode not in (None, "rgb_array"):
            raise unknown("render mode for a vector environment", render_mode, ["rgb_array"])
        simulation_type = self.env_type.simulation_type
        parsed = simulation_type.Options.parse(options, "environment option")
        self.simulation = simulation_type(parsed, num_envs, watched=render_mode is not None)
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.env_type.metadata | {
            "render_modes": ["rgb_array"],
            "autoreset_mode": self.autoreset_mode,
        }
        self.single_observation_space = self.simulation.observation_space
        self.single_action_space = self.simulation.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._limit = max_episode_steps if max_episode_steps and max_episode_steps > 0 else np.inf
        self._lanes = np.arange(num_envs)
        self._generators = Generators([None] * num_envs)
        self._steps = np.zeros(num_envs, np.int64)
        self._finished = np.zeros(num_envs, np.bool_)
        self._started = False

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Lane ``i`` takes ``seed + i`` or ``seed[i]``. ``options["reset_mask"]`` resets only some lanes."""
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        seeds = [None] * self.num_envs if seed is None else seed
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)), np.bool_)
        if len(seeds) != self.num_envs or mask.shape != (self.num_envs,):
            raise InputError(f"A list of seeds and a reset_mask need one entry for each of {self.num_envs} lanes.")
        for lane in self._lanes[mask]:
            if (lane_seed := seeds[lane]) is not None:
                self._generators.reseed(lane, int(lane_seed))
        self._restart(mask)
        self._started = True
        return self.simulation.observations.copy(), self._info(mask)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        simulation = self.simulation
        waiting = self._finished.any()
        if not self._started or (waiting and self.autoreset_mode is AutoresetMode.DISABLED):
            raise ResetNeeded("Call reset before step, and for every finished lane when autoreset is disabled.")
        lanes = self._lanes[~self._finished] if waiting else self._lanes
        simulation.step(lanes, simulation.as_checked_actions(actions))
        self._steps += 1
        if waiting:
            self._restart(self._finished)
        rewards, terminated = simulation.rewards.copy(), simulation.ended & ~simulation.expired
        truncated = (self._steps >= self._limit) | simulation.expired
        self._finished = terminated | truncated
        final = self._finish() if self.autoreset_mode is AutoresetMode.SAME_STEP and self._finished.any() else {}
        info = self._info(np.ones(self.num_envs, np.bool_)) | final
        return simulation.observations.copy(), rewards, terminated, truncated, info

    def render(self) -> Any:
        return tuple(map(self.simulation.draw, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self.simulation.close()

    def _restart(self, mask: np.ndarray) -> None:
        lanes, simulation = self._lanes[mask], self.simulation
        simulation.reset(lanes, self._generators)
        for array in (simulation.rewards, simulation.ended, simulation.expired, self._steps, self._finished):
            array[lanes] = 0

    def _finish(self) -> dict[str, Any]:
        """Restart the finished lanes at once, and return the ``info`` entries that describe their last step."""
        mask = self._finished.copy()
        observations = np.full(self.num_envs, None)
        for lane in self._lanes[mask]:
            observations[lane] = self.simulation.observations[lane].copy()
        info = self._info(mask)
        for rows in info.values():
            rows[~mask] = None if rows.dtype == object else 0
        final = {
            "final_obs": observations,
            "_final_obs": mask,
            "final_info": info,
            "_final_info": mask,
        }
        self._restart(mask)
        return final

    def _info(self, mask: np.ndarray) -> dict[str, Any]:
        info = {}
        for key, rows in self.simulation.info().items():
            info[key], info[f"_{key}"] = rows.copy(), mask.copy()
        return info


def register_simulation(env_id: str, kind: type[Simulation], **spec: Any) -> None:
    """Register a simulation of your own with Gymnasium, for `gymnasium.make` and `gymnasium.make_vec`.

    Args:
        env_id: Such as ``"MyTask-v0"``.
        kind: A subclass of `Simulation`.
        spec: Further arguments of `gymnasium.register`, such as ``reward_threshold``.
    """
    if not (isinstance(kind, type) and issubclass(kind, Simulation)):
        raise InputError(f"{kind!r:.60} is not a simulation. Pass a subclass of phenogym.plugins.Simulation.")
    single = env_class(kind)
    vector: Any = type(f"{kind.__name__}Vector", (SimulationVectorEnv,), {"env_type": single})
    spec.setdefault("max_episode_steps", kind.max_steps)
    gym.register(env_id, single, vector_entry_point=vector, **spec)
