"""The agents. Each has a folder here and a line in `AGENTS`.

Ours and users' plug-ins have separate names: in full, ``phenogym/NAME`` and ``plugin/NAME``. A file says which of the
two it holds. A short name is the plug-in's if one is installed or registered by that name, and otherwise ours. So an
agent that we add never changes what a user's program means.
"""

import inspect
import pkgutil
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, NamedTuple

from phenogym.errors import NAME, InputError, unknown
from phenogym.importing import named_object

if TYPE_CHECKING:
    from phenogym.agents.base import Agent

AGENTS = {
    "neat": "agents.neat.agent:Neat",
    "neat-recurrent": "agents.neat.agent:RecurrentNeat",
    "neat-hebbian": "agents.hebbian.graphs:HebbianNeat",
    "hyperneat": "agents.hyperneat.fixed:HyperNeat",
    "hyperneat-leo": "agents.hyperneat.fixed:HyperNeatLeo",
    "es-hyperneat": "agents.hyperneat.evolvable:EsHyperNeat",
    "adaptive-hyperneat": "agents.hebbian.substrates:AdaptiveHyperNeat",
    "ft-neat": "agents.hyperneat.direct:FtNeat",
    "hybrid": "agents.hyperneat.direct:Hybrid",
    "cppn": "agents.patterns.agent:Cppn",
    "picbreeder": "agents.picbreeder.agent:Picbreeder",
    "dppn": "agents.dppn.agent:Dppn",
    "cppn-es": "agents.dppn.fixed:FixedCppn",
    "direct": "agents.patterns.agent:Direct",
    "codesign": "agents.codesign.agent:Codesign",
    "attention": "agents.attention.agent:Attention",
    "linear": "agents.layers.agent:Linear",
    "mlp": "agents.layers.agent:Mlp",
    "rnn": "agents.layers.agent:Rnn",
    "lstm": "agents.layers.agent:Lstm",
    "cnn": "agents.layers.agent:Cnn",
    "transformer": "agents.transformers.agents:Transformer",
    "sensory-attention": "agents.transformers.agents:SensoryAttention",
    "dct": "agents.compressed.static:Dct",
    "hypernetwork": "agents.compressed.static:Hypernetwork",
    "hyper-rnn": "agents.compressed.dynamic:HyperRnn",
    "vector": "agents.values.agents:Vector",
    "choices": "agents.values.agents:Choices",
    "recurrent-cell": "cells.variation:RecurrentCell",
    "ppo": "baselines.agents:Ppo",
    "recurrent-ppo": "baselines.agents:RecurrentPpo",
    "sac": "baselines.agents:Sac",
    "dqn": "baselines.agents:Dqn",
}
ENTRY_POINTS = "phenogym.agents"


OURS, PLUGIN = "phenogym/", "plugin/"
REGISTERED: "dict[str, type[Agent]]" = {}
"""By the short name; or by the full one, for a class that was only passed to a function and has one of our names."""


class NamedAgent(NamedTuple):
    name: str
    kind: "type[Agent]"
    is_plugin: bool

    @property
    def full_name(self) -> str:
        return (PLUGIN if self.is_plugin else OURS) + self.name

    @property
    def shortest_name(self) -> str:
        """One that stands for this agent in this process."""
        return self.name if _is_plugin(self.name) == self.is_plugin else self.full_name


def agent_names() -> list[str]:
    """Ours, then those of installed plug-ins, then those registered in this process."""
    ours = [OURS + name if _is_plugin(name) else name for name in AGENTS]
    return list(dict.fromkeys([*ours, *sorted(entry_points(group=ENTRY_POINTS).names), *REGISTERED]))


def agent_type(name: str) -> "type[Agent]":
    """The class of the agent with that name.

    Args:
        name: One of ours, or of an installed or registered plug-in. Where both have it, that is the plug-in, and ours
            is ``phenogym/NAME``.

    Raises:
        InputError: There is no such agent.
    """
    if not isinstance(name, str):
        raise unknown("agent", name, agent_names())
    return named_agent(name).kind


def named_agent(agent: "str | type[Agent] | NamedAgent") -> NamedAgent:
    """A class is made known, but does not take a short name from us."""
    if isinstance(agent, str):
        name = agent.removeprefix(OURS).removeprefix(PLUGIN)
        return stored_agent(name, _is_plugin(name) if name == agent else agent.startswith(PLUGIN))
    if isinstance(agent, NamedAgent):  # which may have come from another process
        if agent.is_plugin:
            REGISTERED[agent.name if _is_plugin(agent.name) else agent.full_name] = agent.kind
        return agent
    _check_class(agent)
    if ours := name_of_ours(agent):
        return NamedAgent(ours, agent, False)
    return named_agent(NamedAgent(_name_for(agent, None), agent, True))


def imported_agent(agent: "str | type[Agent]") -> NamedAgent:
    """As `named_agent`, and ``MODULE:CLASS`` too. That runs code, so a file's text must never come here."""
    return named_agent(named_object(agent) if isinstance(agent, str) and ":" in agent else agent)


def stored_agent(name: str, is_plugin: bool) -> NamedAgent:
    """The agent that a file names."""
    if not is_plugin and name in AGENTS:
        return NamedAgent(name, pkgutil.resolve_name(f"phenogym.{AGENTS[name]}"), False)
    if not is_plugin:
        raise unknown("agent", name, AGENTS)
    if kind := REGISTERED.get(PLUGIN + name) or REGISTERED.get(name):
        return NamedAgent(name, kind, True)
    if not (points := entry_points(group=ENTRY_POINTS, name=name)):
        cause = (
            f"The agent {name!r} is a plug-in, and not ours."
            if name in AGENTS
            else unknown("agent", name, agent_names())
        )
        raise InputError(f"{cause} A plug-in must be installed or registered, or given as --import MODULE:CLASS.")
    try:
        return NamedAgent(name, REGISTERED[register_agent(points[name].load(), name)], True)
    except Exception as error:
        raise InputError(
            f"The plug-in agent {name!r} ({points[name].value}) cannot be loaded: {error!r}. Mend or uninstall it."
        ) from error


def register_agent(kind: "type[Agent]", name: str | None = None) -> str:
    """Make an agent of your own known in this process.

    Args:
        kind: A subclass of `Agent` that has `Settings`.
        name: By default the class's own, in lower case. If we have an agent of that name, the name now means yours,
            and ours is ``phenogym/NAME``.

    Returns:
        The name.

    Raises:
        InputError: The class is incomplete, or the name has characters that a folder's should not.
    """
    _check_class(kind)
    name = _name_for(kind, name)
    REGISTERED.pop(PLUGIN + name, None)
    if name_of_ours(kind) == name:
        REGISTERED.pop(name, None)
    else:
        REGISTERED[name] = kind
    return name


def name_of_ours(kind: type) -> str | None:
    place = f"{kind.__module__}:{kind.__qualname__}"
    return next((name for name, own in AGENTS.items() if place == f"phenogym.{own}"), None)


def _is_plugin(name: str) -> bool:
    return name not in AGENTS or name in REGISTERED or name in _installed()


@cache
def _installed() -> set[str]:
    return entry_points(group=ENTRY_POINTS).names


def _name_for(kind: type, name: str | None) -> str:
    known = (known.removeprefix(PLUGIN) for known, other in REGISTERED.items() if other is kind)
    name = name or next(known, kind.__name__.lower())
    if not (isinstance(name, str) and NAME.fullmatch(name)):
        raise InputError(f"An agent cannot be called {name!r}. Use letters, digits and dashes.")
    return name


def _check_class(kind: Any) -> None:
    from phenogym.agents.base import Agent  # which loads Numba

    if not (isinstance(kind, type) and issubclass(kind, Agent) and hasattr(kind, "Settings")):
        raise InputError(f"{kind!r:.60} is not an agent. Pass a subclass of phenogym.plugins.Agent that has Settings.")
    if inspect.isabstract(kind):
        raise InputError(
            f"{kind.__name__} lacks {', '.join(sorted(kind.__abstractmethods__))}. Define what is missing."
        )
