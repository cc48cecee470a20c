"""All that a policy is, but for its genome: the header of a policy file or a population file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from phenogym.agents import NamedAgent, name_of_ours, stored_agent
from phenogym.agents.base import Agent
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.networks.coding import input_groups
from phenogym.networks.scaling import Scaling
from phenogym.settings import tagged, untagged
from phenogym.storage.archives import Arrays, nest, unnest
from phenogym.tasks.task import Task

SCALING = "$scaling"


@dataclass(frozen=True)
class Blueprint:
    name: str
    agent: Agent
    env_id: str
    env_kwargs: dict[str, Any]
    given_as_code: tuple[str, ...] = ()
    """Which of ``env``, ``wrappers`` and ``fitness`` were given as code. No file holds those, or imports them."""

    @classmethod
    def on(cls, task: Task, name: str, agent: Agent) -> Self:
        return cls(name, agent, task.spec.id, task.options, task.given_as_code)

    @property
    def named_agent(self) -> NamedAgent:
        return NamedAgent(self.name, type(self.agent), name_of_ours(type(self.agent)) != self.name)

    def header(self) -> dict[str, Any]:
        return {
            "agent": self.name,
            "plugin": self.named_agent.is_plugin,
            "settings": self.agent.settings.stored(),
            "env": self.env_id,
            "env_kwargs": tagged(self.env_kwargs),
            "given_as_code": self.given_as_code,
            "interface": self.agent.interface.to_json(),
        } | ({"signature": self.agent.signature} if self.agent.signature else {})

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> Self:
        kind = stored_agent(str(header["agent"]), bool(header["plugin"])).kind
        agent = kind(kind.Settings.parse(untagged(header["settings"])), Interface.from_json(header["interface"]))
        if header.get("signature", agent.signature) != agent.signature:
            raise InputError(f"another agent called {header['agent']!r} made it. Register that one, and load it again.")
        env_kwargs, given_as_code = dict(untagged(header["env_kwargs"])), tuple(map(str, header["given_as_code"]))
        return cls(header["agent"], agent, str(header["env"]), env_kwargs, given_as_code)

    def with_scaling(self, scaling: Scaling | None) -> Self:
        return self if scaling is self.agent.scaling else replace(self, agent=self.agent.with_scaling(scaling))

    def arrays(self) -> Arrays:
        """What the header leaves out: the statistics of the observations."""
        return nest(SCALING, self.agent.scaling.arrays() if self.agent.scaling else {})

    def with_arrays(self, arrays: Arrays) -> Self:
        """`arrays` may hold others beside its own."""
        own = unnest(SCALING, arrays)
        return self.with_scaling(Scaling.from_arrays(own, input_groups(self.agent)) if own else None)
