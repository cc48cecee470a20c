"""Racing as a Gymnasium environment. Its manual page is ``docs/environments/racing.md``."""

from typing import Any

from phenogym.envs.racing.simulation import RacingSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv


class RacingEnv(SimulationEnv):
    """Drive a lap from pixels, as in CarRacing-v3."""

    simulation_type = RacingSimulation
    simulation: RacingSimulation
    metadata = SimulationEnv.metadata | {"render_fps": 50}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """With ``domain_randomize``, ``options={"randomize": False}`` keeps the last episode's colours."""
        others = dict(options or {})
        self.simulation.keeps_palette = not others.pop("randomize", True)
        return super().reset(seed=seed, options=others)


class RacingVectorEnv(SimulationVectorEnv):
    env_type = RacingEnv
