"""All that a policy is, but for its genome: the header of a policy file or a population file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from phenogym.agents import agent_type
from phenogym.agents.base import Agent
from phenogym.interface import Interface
from phenogym.settings import tagged, untagged


@dataclass(frozen=True)
class Blueprint:
    name: str
    agent: Agent
    env_id: str
    env_kwargs: dict[str, Any]
    handed: tuple[str, ...] = ()
    """Which of ``env``, ``wrappers`` and ``fitness`` were given as code. No file holds those, or imports them."""

    def header(self) -> dict[str, Any]:
        return {
            "agent": self.name,
            "settings": self.agent.settings.stored(),
            "env": self.env_id,
            "env_kwargs": tagged(self.env_kwargs),
            "handed": self.handed,
            "interface": self.agent.interface.to_json(),
        }

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> Self:
        kind = agent_type(header["agent"])
        agent = kind(kind.Settings.parse(untagged(header["settings"])), Interface.from_json(header["interface"]))
        env_kwargs, handed = dict(untagged(header["env_kwargs"])), tuple(map(str, header.get("handed", ())))
        return cls(header["agent"], agent, str(header["env"]), env_kwargs, handed)
