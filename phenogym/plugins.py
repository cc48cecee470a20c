"""What your own agents and simulations are built from: see ``docs/your-agent.md`` and ``docs/your-env.md``."""

from phenogym.agents import agent_type, register_agent
from phenogym.agents.base import Agent, Networks
from phenogym.agents.custom import VectorAgent
from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.vector import register_simulation
from phenogym.search.base import BaseSearch, Genomes, Page, Search, generator_for
from phenogym.search.strategies.settings import StrategySettings
from phenogym.search.vectors import Vectors
from phenogym.settings import Settings

__all__ = [
    "Agent",
    "BaseSearch",
    "Generators",
    "Genomes",
    "Networks",
    "Page",
    "Search",
    "Settings",
    "Simulation",
    "StrategySettings",
    "VectorAgent",
    "Vectors",
    "agent_type",
    "generator_for",
    "register_agent",
    "register_simulation",
]
