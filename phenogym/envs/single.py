"""A `gymnasium.Env` that is one lane of a simulation."""

from collections.abc import Iterable
from functools import cache
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.window import Viewer
from phenogym.errors import InputError, unknown


class SimulationEnv(gym.Env):
    """Subclasses name their `simulation_type`. Keyword arguments are that simulation's options."""

    simulation_type: ClassVar[type[Simulation]]
    metadata: dict[str, Any] = {"render_modes": ["human", "rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render mode", render_mode, self.metadata["render_modes"])
        parsed = self.simulation_type.Options.parse(options, "environment option")
        self.simulation = self.simulation_type(parsed, 1, watched=render_mode is not None)
        self.observation_space = self.simulation.observation_space
        self.action_space = self.simulation.action_space
        self.geometry = self.simulation.geometry
        self.render_mode = render_mode
        self._lanes = np.arange(1)
        self._window: Viewer | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        refuse_reset_options(options or {})
        super().reset(seed=seed)
        generators = Generators([seed])
        generators[0] = self.np_random
        self.simulation.reset(self._lanes, generators)
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        simulation = self.simulation
        simulation.step(self._lanes, simulation.as_checked_actions([action]))
        observation, info = self._observe()
        expired = simulation.expired.item()
        return observation, simulation.rewards.item(), simulation.ended.item() and not expired, expired, info

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return self.simulation.draw(0)
        if self.render_mode == "human":
            self._window = self._window or self.simulation.open_window(type(self).__name__, self.metadata["render_fps"])
            self._window.show()
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
            self._window = None
        self.simulation.close()

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {key: rows[0].copy() if rows.ndim > 1 else rows.item() for key, rows in self.simulation.info().items()}
        return self.simulation.observations[0].copy(), info


def refuse_reset_options(names: Iterable[str]) -> None:
    """A task is fixed when it is made, so that its options say what every score was scored on."""
    for name in names:
        raise InputError(f"reset takes no option {name!r}. Give options when you make it: gym.make(ID, {name}=...).")


@cache
def env_class(kind: type[Simulation]) -> type[SimulationEnv]:
    """The `gymnasium.Env` of a user's simulation."""
    modes = SimulationEnv.metadata["render_modes"] if kind.draw is not Simulation.draw else []
    members = {"simulation_type": kind, "metadata": SimulationEnv.metadata | {"render_modes": modes}}
    return type(kind.__name__, (SimulationEnv,), members)
