"""A native `gymnasium.vector.VectorEnv` over all lanes of a simulation."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from phenogym.envs.lanes import Lanes
from phenogym.envs.simulation import Simulation
from phenogym.envs.single import SimulationEnv, env_class, refuse_reset_options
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
        self._lanes = Lanes(self.simulation, max_episode_steps)
        self._finished = np.zeros(num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Lane ``i`` takes ``seed + i`` or ``seed[i]``. ``options["reset_mask"]`` resets only some lanes."""
        refuse_reset_options((options or {}).keys() - {"reset_mask"})
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        seeds = [None] * self.num_envs if seed is None else seed
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)), np.bool_)
        if len(seeds) != self.num_envs or mask.shape != (self.num_envs,):
            raise InputError(f"A list of seeds and a reset_mask need one entry for each of {self.num_envs} lanes.")
        if not (mask | self._lanes.started).all():
            raise InputError("The first reset must include every lane. Leave out its reset_mask.")
        self._lanes.seed(np.flatnonzero(mask), seeds)
        self._restart(mask)
        return self.simulation.observations.copy(), self._info(mask)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        simulation = self.simulation
        waiting = self._finished.any()
        if not self._lanes.started.all() or (waiting and self.autoreset_mode is AutoresetMode.DISABLED):
            raise ResetNeeded("Call reset before step, and for every finished lane when autoreset is disabled.")
        lanes = np.flatnonzero(~self._finished) if waiting else self._lanes.all
        self._lanes.step(lanes, simulation.as_checked_actions(actions))
        if waiting:
            self._restart(self._finished)
        rewards, (terminated, truncated) = simulation.rewards.copy(), self._lanes.endings()
        self._finished = terminated | truncated
        final = self._finish() if self.autoreset_mode is AutoresetMode.SAME_STEP and self._finished.any() else {}
        info = self._info(np.ones(self.num_envs, np.bool_)) | final
        return simulation.observations.copy(), rewards, terminated, truncated, info

    def render(self) -> Any:
        return tuple(map(self.simulation.draw, range(self.num_envs))) if self.render_mode else None

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """What each lane, as a single environment, gives for an attribute or for ``render``."""
        if name == "render":
            return self.render(*args, **kwargs) or (None,) * self.num_envs
        if name == "np_random":
            return tuple(self._lanes.generators[lane] for lane in range(self.num_envs))
        shared = {
            "observation_space": self.single_observation_space, "action_space": self.single_action_space,
            "metadata": self.env_type.metadata, "render_mode": self.render_mode, "spec": self.spec,
            "geometry": self.simulation.geometry, "simulation": self.simulation,
        }  # fmt: skip
        if name not in shared:
            raise AttributeError(
                f"A lane has no {name!r}, only {', '.join(shared)}, np_random and render. "
                'For environments of their own, give make_vec vectorization_mode="sync".'
            )
        return (shared[name],) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def close_extras(self, **kwargs: Any) -> None:
        self.simulation.close()

    def _restart(self, mask: np.ndarray) -> None:
        self._lanes.restart(lanes := np.flatnonzero(mask))
        self._finished[lanes] = False

    def _finish(self) -> dict[str, Any]:
        """Restart the finished lanes at once, and return the ``info`` entries that describe their last step."""
        mask = self._finished.copy()
        observations = np.full(self.num_envs, None)
        for lane in np.flatnonzero(mask):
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
