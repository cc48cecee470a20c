"""The agents. Each has a folder here and a line in `AGENTS`."""

import inspect
import pkgutil
import re
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from phenogym.errors import InputError, unknown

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
    "attention": "agents.attention.agent:Attention",
    "linear": "agents.layers.agent:Linear",
    "mlp": "agents.layers.agent:Mlp",
    "rnn": "agents.layers.agent:Rnn",
    "lstm": "agents.layers.agent:Lstm",
    "cnn": "agents.layers.agent:Cnn",
    "dct": "agents.compressed.static:Dct",
    "hypernetwork": "agents.compressed.static:Hypernetwork",
    "hyper-rnn": "agents.compressed.dynamic:HyperRnn",
    "ppo": "baselines.agents:Ppo",
    "recurrent-ppo": "baselines.agents:RecurrentPpo",
    "sac": "baselines.agents:Sac",
    "dqn": "baselines.agents:Dqn",
}
YIELDING = ("linear", "picbreeder", "dppn", "cppn-es")
"""Our names that a plug-in may have, since it was free to before we did. It then takes the place of ours."""
ENTRY_POINTS = "phenogym.agents"
NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)  # it becomes part of a folder's name
REGISTERED: "dict[str, type[Agent]]" = {}


def agent_names() -> list[str]:
    """Ours, then those of installed plug-ins, then those registered in this process."""
    return list(dict.fromkeys([*AGENTS, *sorted(entry_points(group=ENTRY_POINTS).names), *REGISTERED]))


def is_ours(name: str) -> bool:
    return name in AGENTS and not (name in YIELDING and (name in REGISTERED or _is_installed(name)))


@cache
def _is_installed(name: str) -> bool:
    return bool(entry_points(group=ENTRY_POINTS, name=name))


def our_agent_type(name: str) -> "type[Agent]":
    return pkgutil.resolve_name(f"phenogym.{AGENTS[name]}")


def stored_agent_type(name: str, ours: bool) -> "type[Agent]":
    """The class that a file names. `ours` is what `was_ours` said when it was written; in format 1, false."""
    if name in YIELDING and ours:
        return our_agent_type(name)
    if name in YIELDING and is_ours(name):
        raise InputError(f"Its agent {name!r} is a plug-in, and not ours of that name. Install or register it first.")
    return agent_type(name)


def was_ours(name: str, kind: type) -> bool:
    return name in AGENTS and kind is our_agent_type(name)


def agent_type(name: str) -> "type[Agent]":
    """The class of the agent with that name.

    Args:
        name: One of ours, or of an installed or registered plug-in.

    Raises:
        InputError: There is no such agent.
    """
    if not isinstance(name, str):
        raise unknown("agent", name, agent_names())
    if is_ours(name):
        return our_agent_type(name)
    if name not in REGISTERED:
        points = entry_points(group=ENTRY_POINTS, name=name)
        if not points:
            raise InputError(f"{unknown('agent', name, agent_names())} A plug-in must be installed or registered.")
        try:
            register_agent(points[name].load(), name)
        except Exception as error:
            raise InputError(
                f"The plug-in agent {name!r} ({points[name].value}) cannot be loaded: {error!r}. Mend or uninstall it."
            ) from error
    return REGISTERED[name]


def register_agent(kind: "type[Agent]", name: str | None = None) -> str:
    """Make an agent of your own known in this process.

    Args:
        kind: A subclass of `Agent` that has `Settings`.
        name: By default the class's own, in lower case.

    Returns:
        The name.

    Raises:
        InputError: The class is incomplete, or the name is one of ours.
    """
    from phenogym.agents.base import Agent

    if not (isinstance(kind, type) and issubclass(kind, Agent) and hasattr(kind, "Settings")):
        raise InputError(f"{kind!r:.60} is not an agent. Pass a subclass of phenogym.plugins.Agent that has Settings.")
    if inspect.isabstract(kind):
        raise InputError(
            f"{kind.__name__} lacks {', '.join(sorted(kind.__abstractmethods__))}. Define what is missing."
        )
    name = name or next((known for known, other in REGISTERED.items() if other is kind), kind.__name__.lower())
    if was_ours(name, kind):
        REGISTERED.pop(name, None)
        return name
    if (name in AGENTS and name not in YIELDING) or not NAME.fullmatch(name):
        raise InputError(f"An agent cannot be called {name!r}. Use letters, digits and dashes, and none of our names.")
    REGISTERED[name] = kind
    return name
