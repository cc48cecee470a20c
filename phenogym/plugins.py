"""All that an agent of your own is built from. The manual page is ``docs/your-agent.md``."""

from phenogym.agents import agent_type, register_agent
from phenogym.agents.base import Agent, Networks
from phenogym.agents.custom import VectorAgent
from phenogym.search.base import Genomes, Search, generator_for
from phenogym.search.strategies import StrategySettings
from phenogym.search.vectors import Vectors
from phenogym.settings import Settings

__all__ = [
    "Agent",
    "Genomes",
    "Networks",
    "Search",
    "Settings",
    "StrategySettings",
    "VectorAgent",
    "Vectors",
    "agent_type",
    "generator_for",
    "register_agent",
]
