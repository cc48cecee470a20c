"""All that a policy is, but for its genome: the header of a policy file or a population file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from phenogym.agents import stored_agent_type, was_ours
from phenogym.agents.base import Agent
from phenogym.agents.scaling import Scaling
from phenogym.interface import Interface
from phenogym.settings import tagged, untagged
from phenogym.storage import Arrays, nest, unnest

SCALING = "$scaling"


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
            "ours": was_ours(self.name, type(self.agent)),
            "settings": self.agent.settings.stored(),
            "env": self.env_id,
            "env_kwargs": tagged(self.env_kwargs),
            "handed": self.handed,
            "interface": self.agent.interface.to_json(),
        }

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> Self:
        kind = stored_agent_type(header["agent"], bool(header.get("ours")))
        agent = kind(kind.Settings.parse(untagged(header["settings"])), Interface.from_json(header["interface"]))
        env_kwargs, handed = dict(untagged(header["env_kwargs"])), tuple(map(str, header.get("handed", ())))
        return cls(header["agent"], agent, str(header["env"]), env_kwargs, handed)

    def with_scaling(self, scaling: Scaling | None) -> Self:
        return replace(self, agent=self.agent.with_scaling(scaling))

    def arrays(self) -> Arrays:
        """What the header leaves out: the statistics of the observations."""
        return nest(SCALING, self.agent.scaling.arrays() if self.agent.scaling else {})

    def with_arrays(self, arrays: Arrays) -> Self:
        """`arrays` may hold others beside its own."""
        own = unnest(SCALING, arrays)
        return self.with_scaling(Scaling.from_arrays(own, self.agent.scaling_groups) if own else None)
