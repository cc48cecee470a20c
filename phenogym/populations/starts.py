"""Genomes that a population or a baseline starts from, and whether they fit it."""

import copy
import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from gymnasium.spaces import flatten

from phenogym.agents import agent_type, register_agent
from phenogym.agents.base import Agent
from phenogym.agents.blueprint import Blueprint
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.agents.genetics import knowing_functions_of, translated
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.search.base import Genomes
from phenogym.search.settings import SearchSettings, search_settings
from phenogym.storage import nest, reading_archive, save_archive, unnest

DEFAULT_AGENT = "neat"
TRIAL_STEPS = 8


@dataclass(frozen=True)
class Start:
    blueprint: Blueprint
    genomes: Genomes
    """The best first."""
    whole: bool = False
    """Whether they are a whole population, whose choice of search carries over with them."""

    @classmethod
    def of_policies(cls, policies: list[Any]) -> Self:
        first = policies[0] if policies else None
        if not all(
            isinstance(one, EvolvedPolicy) and one.genome_type is policies[0].genome_type for one in policies or [0]
        ):
            raise InputError(
                f"Cannot start from {first!r:.60}. Give a policy of ours or a list of one agent's, a policy file, "
                "zoo:NAME, a population or a run."
            )
        agent = knowing_functions_of(policies[0].agent, (policy.agent for policy in policies))
        parts = [translated(policy.genome, policy.agent, agent) for policy in policies]
        if len({policy.agent.scaling_key for policy in policies}) > 1:
            logging.getLogger("phenogym").warning(
                "These policies scale their observations differently, and a population has one scaling. It is the "
                "first one's, so the others will act otherwise than they did. Put the best first."
            )
        return cls(replace(policies[0].blueprint, agent=agent), type(parts[0]).join(parts))

    def settings_for(self, agent: str) -> dict[str, Any]:
        """Those that made the genomes, as far as `agent` has them. A lone policy brings no choice of search."""
        known, kept = agent_type(agent).Settings.model_fields, {"population", "crossover", "scale_observations"}
        left = () if self.whole else SearchSettings.model_fields.keys() - kept
        settings = self.blueprint.agent.settings.model_dump()
        return {name: value for name, value in settings.items() if name in known and name not in left}

    def interface_for(self, interface: Interface, env_id: str) -> Interface:
        """With the geometry that the genomes were evolved on, so that a CPPN paints the same network."""
        own = self.blueprint.agent.interface
        if own.fits(interface):
            return replace(interface, geometry=own.geometry, conventions=own.conventions)
        if env_id == self.blueprint.env_id and not own.is_table:  # at another resolution, which only a CPPN survives
            self.blueprint.agent.requeried(self.genomes.take([0]), own.applied_to(interface))
            return own.applied_to(interface)
        raise InputError(
            f"Cannot start from a policy that maps {own} on {self.blueprint.env_id}: {env_id} needs {interface}. "
            "Start from one with the same spaces."
        )

    def genomes_for(self, agent: Agent) -> Genomes:
        source = self.blueprint.agent
        try:
            genomes = translated(self.genomes, source, agent)
            # Two kinds of agent may have genomes of one shape, and read them differently.
            if type(agent) is not type(source) and source.interface.fits(agent.interface):
                acted = [_trial(one, own.take([0])) for one, own in ((source, self.genomes), (agent, genomes))]
                if not np.allclose(acted[0], acted[1], atol=1e-4):
                    raise InputError("this agent would make another network of it. Keep the agent that made it.")
        except InputError as error:
            raise InputError(f"Cannot start from this {self.blueprint.name} policy: {error}") from None
        return genomes

    def save(self, path: Path) -> None:
        save_archive(
            path, "start", self.blueprint.header(), nest("genomes", self.genomes.arrays()) | self.blueprint.arrays()
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_archive(path, "start") as (header, arrays):
            blueprint = Blueprint.from_header(header).with_arrays(arrays)
            return cls(blueprint, blueprint.agent.load(unnest("genomes", arrays)))


def agent_name(agent: str | type[Agent] | None, start: Start | None) -> str:
    """A class is registered. With none given, it is the agent that `start` is from."""
    if agent is None:
        return start.blueprint.name if start else DEFAULT_AGENT
    return agent if isinstance(agent, str) else register_agent(agent)


def started_agent(name: str, settings: Any, interface: Interface, env_id: str, start: Start | None) -> Agent:
    """The genomes of `start` keep the statistics that they were evolved under, whether or not those go on running."""
    if not start:
        return agent_type(name)(settings, interface)
    if search_settings(settings).scale_observations is True and not start.blueprint.agent.scaling:
        raise InputError(
            "Cannot start from this policy with scale_observations: it was evolved on raw observations, and would act "
            "otherwise on scaled ones. Leave that setting out."
        )
    return agent_type(name)(settings, start.interface_for(interface, env_id)).with_scaling(
        start.blueprint.agent.scaling
    )


def _trial(agent: Agent, genome: Genomes) -> list[np.ndarray]:
    """Its actions on some random observations."""
    policy, space = EvolvedPolicy("", agent, genome, "", {}), copy.deepcopy(agent.interface.observation_space)
    space.seed(0)
    return [np.asarray(flatten(agent.interface.action_space, policy.act(space.sample()))) for _ in range(TRIAL_STEPS)]
