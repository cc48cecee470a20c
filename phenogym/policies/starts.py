"""Genomes that a population or a baseline starts from, and whether they fit it."""

import copy
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from gymnasium.spaces import flatten

from phenogym.agents.abilities import requeried
from phenogym.agents.base import Agent
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.networks.coding import input_groups
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.members import Members
from phenogym.policies.translation import knowing_functions_of, translated
from phenogym.search.settings import SearchSettings
from phenogym.storage.archives import reading_archive, save_archive

TRIAL_STEPS = 8


@dataclass(frozen=True)
class Start:
    members: Members
    """The best first."""
    whole: bool = False
    """Whether they are a whole population, whose choice of search carries over with them."""
    source: str = ""
    """What they were read from, unless they were given as an object."""
    settings: dict[str, Any] | None = None
    """The only ones that it hands on, if it was converted from another kind of agent."""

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
        blueprint = replace(policies[0].blueprint, agent=agent)
        parts = [cls(Members.of(one.blueprint, one.genome)).members_for(blueprint) for one in policies]
        for one, part in zip(policies, parts, strict=True):
            is_other = (one.agent.settings, one.agent.interface) != (agent.settings, agent.interface)
            if is_other and one.agent.interface.fits(agent.interface) and not act_alike(one, part.policy(0)):
                raise InputError(
                    f"Cannot start from these policies together: {one!r} would act otherwise under the settings of the "
                    "first, which a population's members share. Give policies whose networks have the same settings."
                )
        return cls(Members.join(parts))

    @property
    def blueprint(self) -> Blueprint:
        return self.members.blueprint

    def settings_for(self, kind: type[Agent]) -> dict[str, Any]:
        """Those that made the genomes, as far as that agent has them. A lone policy brings no choice of search."""
        if self.settings is not None:
            return self.settings
        known, kept = kind.Settings.model_fields, {"population", "crossover", "scale_observations"}
        left = () if self.whole else SearchSettings.model_fields.keys() - kept
        settings = self.blueprint.agent.settings.model_dump()
        return {name: value for name, value in settings.items() if name in known and name not in left}

    def interface_for(self, interface: Interface, env_id: str) -> Interface:
        """With the geometry that the genomes were evolved on, so that a CPPN paints the same network."""
        own = self.blueprint.agent.interface
        if own.fits(interface):
            return replace(interface, geometry=own.geometry, reading=own.reading, schema=own.schema or interface.schema)
        if env_id == self.blueprint.env_id and not own.is_table:  # at another resolution, which only a CPPN survives
            requeried(self.blueprint.agent, self.members.genomes.take([0]), own.applied_to(interface))
            return own.applied_to(interface)
        raise InputError(
            f"Cannot start from a policy that maps {own} on {self.blueprint.env_id}: {env_id} needs {interface}. "
            "Start from one with the same spaces."
        )

    def members_for(self, blueprint: Blueprint) -> Members:
        """They keep the statistics that they were evolved under, whether or not those go on following training."""
        source, agent, own = self.blueprint.agent, blueprint.agent, self.members
        try:
            genomes = translated(own.genomes, source, agent)
            groups = input_groups(agent) if any(own.scalings) else None
            scalings = tuple(scaling.regrouped(groups) if scaling and groups else None for scaling in own.scalings)
            members = Members(blueprint, scalings, genomes, own.labels)
            # Two kinds of agent may have genomes of one shape, and read them differently.
            is_other = type(agent) is not type(source) and source.interface.fits(agent.interface)
            if is_other and not act_alike(own.policy(0), members.policy(0)):
                raise InputError("this agent would make another network of it. Keep the agent that made it.")
        except InputError as error:
            raise InputError(f"Cannot start from this {self.blueprint.name} policy: {error}") from None
        return members

    @property
    def digest(self) -> str:
        """Equal for the same genomes under the same statistics, whatever they were read from."""
        arrays = self.members.arrays()
        return hashlib.sha256(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays))).hexdigest()[
            :16
        ]

    def save(self, path: Path) -> None:
        save_archive(path, "start", self.blueprint.header(), self.members.arrays())

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_archive(path, "start") as (header, arrays):
            return cls(Members.from_arrays(Blueprint.from_header(header), arrays))


def act_alike(one: EvolvedPolicy, other: EvolvedPolicy) -> bool:
    return np.allclose(_some_actions(one), _some_actions(other), atol=1e-4)


def _some_actions(policy: EvolvedPolicy) -> list[np.ndarray]:
    """Those on some random observations."""
    policy, interface = EvolvedPolicy.of(policy.blueprint, policy.genome), policy.agent.interface  # with a clear memory
    space = copy.deepcopy(interface.observation_space)
    space.seed(0)
    return [np.asarray(flatten(interface.action_space, policy.act(space.sample()))) for _ in range(TRIAL_STEPS)]
