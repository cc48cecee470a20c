"""One genome as a `Policy`, and the policy file that holds it."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from phenogym.agents import agent_type
from phenogym.agents.base import Agent, NetworkPolicies, PlasticNetworks
from phenogym.interface import Interface
from phenogym.search.base import Genomes
from phenogym.storage import nest, reading_archive, save_archive, unnest, write_bytes

_ONE_LANE = np.zeros(1, np.int64)


class EvolvedPolicy:
    """A frozen genome, with the agent that decodes it and the environment that it was evolved on."""

    def __init__(self, name: str, agent: Agent, genome: Genomes, env_id: str, env_kwargs: dict[str, Any]) -> None:
        self.name, self.agent, self.genome, self.env_id, self.env_kwargs = (
            name,
            agent,
            genome,
            env_id,
            env_kwargs,
        )

    @cached_property
    def _batch(self) -> NetworkPolicies:
        batch = self.agent.policies(self.genome)
        batch.reset(_ONE_LANE, [0])
        return batch

    def reset(self, seed: int | None = None) -> None:
        self._batch.reset(_ONE_LANE, [seed or 0])

    def act(self, observation: Any) -> Any:
        return self._batch.act(_ONE_LANE, [observation]).copy()[0]

    def plastic_weights(self) -> np.ndarray | None:
        """The weights as they are now, if the network learns within an episode."""
        networks = self._batch.networks
        return networks.weights_of(0) if isinstance(networks, PlasticNetworks) else None

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self.env_id}>"

    def save(self, path: str | Path) -> None:
        header = {
            "agent": self.name,
            "settings": self.agent.settings.model_dump(mode="json"),
            "env": self.env_id,
            "env_kwargs": self.env_kwargs,
            "interface": self.agent.interface.to_json(),
        }
        path = Path(path).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        save_archive(path, "policy", header, nest("genome", self.genome.arrays()))

    def to_onnx(self, path: str | Path) -> None:
        """Write a model from ``observation`` to ``action``; if it has memory, also from ``state`` to ``next_state``."""
        write_bytes(Path(path).expanduser(), self.agent.to_onnx(self.genome))

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_archive(path, "policy") as (header, arrays):
            kind = agent_type(header["agent"])
            agent = kind(kind.Settings.parse(header["settings"]), Interface.from_json(header["interface"]))
            genome = agent.load(unnest("genome", arrays))
            if len(genome) != 1:
                raise ValueError(f"it holds {len(genome)} genomes")
            return cls(header["agent"], agent, genome, str(header["env"]), dict(header["env_kwargs"]))
