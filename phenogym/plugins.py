"""All that an agent of your own is built from. The manual page is ``docs/your-agent.md``."""

from phenogym.agents import agent_type, register_agent
from phenogym.agents.base import Agent, Networks
from phenogym.agents.custom import VectorAgent
from phenogym.search.base import BaseSearch, Genomes, Page, Search, generator_for
from phenogym.search.strategies.settings import StrategySettings
from phenogym.search.vectors import Vectors
from phenogym.settings import Settings

__all__ = [
    "Agent",
    "BaseSearch",
    "Genomes",
    "Networks",
    "Page",
    "Search",
    "Settings",
    "StrategySettings",
    "VectorAgent",
    "Vectors",
    "agent_type",
    "generator_for",
    "register_agent",
]
