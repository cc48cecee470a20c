"""What your own agents and simulations are built from: see ``docs/your-agent.md`` and ``docs/your-env.md``."""

from phenogym.agents import agent_type, register_agent
from phenogym.agents.base import Agent
from phenogym.agents.custom import GeneticAgent, VectorAgent
from phenogym.agents.modules.agent import torch_agent
from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.vector import register_simulation
from phenogym.genomes.base import Genomes
from phenogym.genomes.parts import Parts
from phenogym.genomes.plain import Variation
from phenogym.genomes.vectors import Vectors, Weights
from phenogym.networks.base import Networks
from phenogym.search.base import BaseSearch, Page, Search, generator_for
from phenogym.search.settings import ProtectionSettings, SpeciesSettings
from phenogym.search.strategies.settings import StrategySettings
from phenogym.settings import Settings

__all__ = [
    "Agent",
    "BaseSearch",
    "Generators",
    "GeneticAgent",
    "Genomes",
    "Networks",
    "Page",
    "Parts",
    "ProtectionSettings",
    "Search",
    "Settings",
    "Simulation",
    "SpeciesSettings",
    "StrategySettings",
    "Variation",
    "VectorAgent",
    "Vectors",
    "Weights",
    "agent_type",
    "generator_for",
    "register_agent",
    "register_simulation",
    "torch_agent",
]
