"""Doom as a Gymnasium environment. Its manual page is ``docs/environments/doom.md``."""

from typing import Any

from phenogym.envs.doom.simulation import TakeCoverSimulation
from phenogym.envs.single import SimulationEnv
from phenogym.envs.vector import SimulationVectorEnv

TICS_A_SECOND = 35


class TakeCoverEnv(SimulationEnv):
    """Dodge fireballs in Doom, from pixels (needs the extra doom)."""

    simulation_type = TakeCoverSimulation
    metadata = SimulationEnv.metadata | {"render_fps": TICS_A_SECOND}

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(render_mode, **options)
        self.metadata = self.metadata | {"render_fps": TICS_A_SECOND / self.simulation.options.frame_skip}


class TakeCoverVectorEnv(SimulationVectorEnv):
    env_type = TakeCoverEnv
