"""The agents. Each has a folder here and a line in `AGENTS`."""

from importlib import import_module
from typing import TYPE_CHECKING

from phenogym.errors import unknown

if TYPE_CHECKING:
    from phenogym.agents.base import Agent

AGENTS = {
    "neat": "neat.agent:Neat",
    "neat-recurrent": "neat.agent:RecurrentNeat",
    "neat-hebbian": "hebbian.graphs:HebbianNeat",
    "hyperneat": "hyperneat.fixed:HyperNeat",
    "hyperneat-leo": "hyperneat.fixed:HyperNeatLeo",
    "es-hyperneat": "hyperneat.evolvable:EsHyperNeat",
    "adaptive-hyperneat": "hebbian.substrates:AdaptiveHyperNeat",
    "ft-neat": "hyperneat.direct:FtNeat",
    "hybrid": "hyperneat.direct:Hybrid",
    "cppn": "patterns.agent:Cppn",
    "direct": "patterns.agent:Direct",
    "attention": "attention.agent:Attention",
    "mlp": "layers.agent:Mlp",
    "rnn": "layers.agent:Rnn",
    "lstm": "layers.agent:Lstm",
    "cnn": "layers.agent:Cnn",
}


def agent_type(name: str) -> "type[Agent]":
    if not isinstance(name, str) or name not in AGENTS:
        raise unknown("agent", name, AGENTS)
    module, attribute = AGENTS[name].split(":")
    return getattr(import_module(f"phenogym.agents.{module}"), attribute)
