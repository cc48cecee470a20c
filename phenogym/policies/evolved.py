"""One genome as a `Policy`, and the policy file that holds it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import numpy as np

from phenogym.agents.abilities import Attending
from phenogym.agents.base import Agent
from phenogym.columns import Label, numbers
from phenogym.errors import InputError, require
from phenogym.genomes.base import Genomes, genome_bytes
from phenogym.networks.base import PlasticNetworks
from phenogym.networks.batches import NetworkPolicies
from phenogym.networks.exports import onnx_model, python_source
from phenogym.networks.scaling import scaling_key
from phenogym.networks.tables import Tables
from phenogym.policies.blueprint import SCALING, Blueprint
from phenogym.policies.genetics import Genetics
from phenogym.policies.translation import translated
from phenogym.policy import Attentive
from phenogym.storage.archives import Arrays, nest, reading_archive, save_archive, unnest
from phenogym.storage.files import write_bytes, write_text

_ONE_LANE = np.zeros(1, np.int64)


def _from_blueprint(name: str) -> Any:
    """An attribute that policies share until one of them is given its own."""

    def assign(policy: "EvolvedPolicy", value: Any) -> None:
        policy.blueprint = replace(policy.blueprint, **{name: value})

    return property(attrgetter(f"blueprint.{name}"), assign)


class EvolvedPolicy(Genetics, Attentive):
    """A genome, with the agent that decodes it and the environment that it was evolved on."""

    _member: tuple[Tables, int] | None = None  # its generation and its index there, until its genome is asked for
    _decoded: list[bytes] | None = None  # the genome as it was when it was decoded

    def __init__(
        self, name: str, agent: Agent, genome: Genomes, env_id: str, env_kwargs: dict[str, Any],
        given_as_code: tuple[str, ...] = (),
    ) -> None:  # fmt: skip
        self.blueprint, self.genome = Blueprint(name, agent, env_id, env_kwargs, given_as_code), genome

    @classmethod
    def of(cls, blueprint: Blueprint, genome: Genomes) -> Self:
        return cls(
            blueprint.name, blueprint.agent, genome, blueprint.env_id, blueprint.env_kwargs, blueprint.given_as_code
        )

    name = _from_blueprint("name")
    agent = _from_blueprint("agent")
    env_id = _from_blueprint("env_id")
    env_kwargs = _from_blueprint("env_kwargs")
    given_as_code = _from_blueprint("given_as_code")

    @classmethod
    def members(cls, blueprint: Blueprint, genomes: Genomes) -> tuple[Self, ...]:
        """A policy for each genome. They are decoded together when called on a table, and copied out only on need."""
        tables, members = (
            Tables(blueprint.agent, blueprint.agent, genomes),
            tuple(map(object.__new__, [cls] * len(genomes))),
        )
        for index, member in enumerate(members):
            member.blueprint, member._member = blueprint, (tables, index)
        return members

    @staticmethod
    def genomes_of(policies: "list[EvolvedPolicy]") -> Genomes:
        """Those of policies of one kind, joined."""
        places = [policy._member for policy in policies if policy._member]
        if len(places) == len(policies) and all(tables is places[0][0] for tables, _ in places):
            return places[0][0].genomes.take([index for _, index in places])
        return type(policies[0].genome).join([policy.genome for policy in policies])

    @staticmethod
    def improved(policies: "Sequence[EvolvedPolicy | None]", blueprint: Blueprint, genomes: Genomes) -> Genomes | None:
        """`genomes`, each replaced by that of the policy in its place, if there is one. None if none is replaced."""
        sound = all(
            one is None or (isinstance(one, EvolvedPolicy) and one.genome_type is type(genomes)) for one in policies
        )
        if not sound or len(policies) != len(genomes):
            raise InputError("Give as improved a changed copy of each member, such as with_genes makes, or None.")
        if all(one is None for one in policies):
            return None
        if any(one and scaling_key(one.agent.scaling) != scaling_key(blueprint.agent.scaling) for one in policies):
            raise InputError(
                "An improved policy scales its observations otherwise than the member that it replaces, so it would "
                "act otherwise in its place. Make it from that member, as with_genes does."
            )
        parts = [
            genomes.take([index]) if one is None else translated(one.genome, one.agent, blueprint.agent)
            for index, one in enumerate(policies)
        ]
        return type(genomes).join(parts)

    @cached_property
    def genome(self) -> Any:
        assert self._member
        (tables, index), self._member = self._member, None
        return tables.genomes.take([index])

    @property
    def genome_type(self) -> type:
        return type(self._member[0].genomes if self._member else self.genome)

    def _copy_with(self, genome: Any, agent: Agent | None = None) -> Self:
        return self.of(replace(self.blueprint, agent=agent or self.agent), genome)

    def _follow_genome(self) -> None:
        """Drop what was decoded, if the genome's arrays have been written to since."""
        now = genome_bytes(self.genome)
        if now != self._decoded and self._decoded is not None:
            translated(self.genome, self.agent, self.agent)  # kernels check no bounds
            vars(self).pop("_batch", None)
            vars(self).pop("_tables", None)
        self._decoded = now

    @cached_property
    def _batch(self) -> NetworkPolicies:
        self._follow_genome()
        batch = self.agent.policies(self.genome)
        batch.reset(_ONE_LANE, [0])
        return batch

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self.agent, self.agent, self.genome)

    def reset(self, seed: int | None = None) -> None:
        self._follow_genome()
        self._batch.reset(_ONE_LANE, [seed or 0])

    def act(self, observation: Any, action_mask: Any = None) -> Any:
        """The action for one observation, or the answer for one row of a table.

        Args:
            observation: If it is a dict with the key ``action_mask``, that is obeyed.
            action_mask: True for each legal choice, as an environment's info or its `action_masks` gives it.
        """
        interface, masks = self.agent.interface, None if action_mask is None else [action_mask]
        if not interface.is_table:
            return self._batch.act(_ONE_LANE, [observation], masks).copy()[0]
        if interface.observation_space.shape is None:
            numbers(self.agent.observations.encode([observation]), "row", finite=False)
        else:
            observation = interface.schema.columns.encode(observation) if interface.schema else observation
            observation = numbers(observation, "row", finite=False)
        outputs = self._batch.act(_ONE_LANE, [observation], masks).copy()[0]
        return interface.schema.decode(outputs) if interface.schema else outputs

    def __call__(self, inputs: Any) -> Any:
        """The outputs for a whole table, in one call. It neither reads nor changes the memory that `act` keeps.

        Args:
            inputs: (rows, inputs) gives (rows, outputs). A network with memory starts afresh, and takes the rows as
                the steps of one sequence. (sequences, steps, inputs) gives (sequences, steps, outputs), with a fresh
                memory for each sequence. A single row gives a single row. A network that was evolved on `Examples`
                takes tables like theirs, and answers with labels or numbers like their targets.

        Raises:
            InputError: The table has another shape, or a column or a value is missing.
        """
        if schema := self.blueprint.agent.interface.schema:
            return schema.decode(self._outputs(schema.columns.encode(inputs)))
        return member[0].call(member[1], inputs) if (member := self._member) else self._outputs(inputs)

    def probabilities(self, inputs: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes`. Raises `InputError` unless it was evolved on labels."""
        schema = self.agent.interface.schema
        if not (schema and schema.targets and self.classes):
            raise InputError(f"{self!r} has no classes. Evolve it on Examples whose targets are labels.")
        return schema.targets.probabilities(self._outputs(schema.columns.encode(inputs)))

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels that it can answer with, if it was evolved on any."""
        schema = self.agent.interface.schema
        return schema.targets.classes if schema and schema.targets else ()

    @property
    def solution(self) -> np.ndarray:
        """The vector or the row of choices that it stands for, if it was evolved with ``genome=``."""
        if not self.agent.interface.is_genome:
            raise InputError(f"{self!r} is a network, so call it or use act. Its weights are its genes.")
        return self.agent.policies(self.genome).solutions(1)[0]

    def _outputs(self, inputs: Any) -> Any:
        if member := self._member:
            return member[0].call(member[1], inputs)
        self._follow_genome()
        return self._tables.call(0, inputs)

    def plastic_weights(self) -> np.ndarray | None:
        """The weights as they are now, if the network learns within an episode."""
        networks = self._batch.networks
        return networks.weights_of(0) if isinstance(networks, PlasticNetworks) else None

    def attended_patches(self, observation: Any) -> tuple[np.ndarray, np.ndarray] | None:
        if not isinstance(agent := self.agent, Attending):
            return None
        inputs = self.agent.encode([observation])
        pixels = np.atleast_3d((inputs["image"] if inputs.dtype.names else inputs)[0])
        return pixels, agent.highlights(self.genome, observation)

    def _repr_html_(self) -> str:
        from phenogym.reports.notebook import card  # matplotlib is slow to import

        facts = {"Maps": str(self.agent.interface), "Parameters": f"{self.agent.parameters(self.genome):,}"}
        return card(f"{self.name} policy for {self.env_id}", facts, self.agent.diagrams(self.genome))

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self.env_id}>"

    def __getstate__(self) -> dict[str, Any]:
        """A copy takes its own genome along, and not its whole generation."""
        genome = self.genome
        return {name: value for name, value in vars(self).items() if name != "_tables"} | {"genome": genome}

    def arrays(self) -> Arrays:
        """All that its blueprint's header leaves out."""
        return self.genome.arrays() | self.blueprint.arrays()

    @classmethod
    def from_arrays(cls, blueprint: Blueprint, arrays: Arrays) -> Self:
        genome = blueprint.agent.load({name: array for name, array in arrays.items() if not name.startswith(SCALING)})
        if len(genome) != 1:
            raise ValueError(f"it holds {len(genome)} genomes")
        return cls.of(blueprint.with_arrays(arrays), genome)

    def save(self, path: str | Path) -> None:
        """Write a policy file, which `load_policy` reads."""
        path = Path(path).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        save_archive(path, "policy", self.blueprint.header(), nest("genome", self.arrays()))

    def to_onnx(self, path: str | Path) -> None:
        """Write a model from ``observation`` to ``action``; if it has memory, also from ``state`` to ``next_state``."""
        write_bytes(Path(path).expanduser(), onnx_model(self.agent, self.agent.networks(self.genome)))

    def to_python(self, path: str | Path) -> None:
        """Write a file that needs only NumPy, and whose function ``act`` does what this policy does.

        Raises:
            InputError: This kind of network, or its spaces, cannot be written so.
        """
        title = f"The {self.name} policy for {self.env_id}"
        write_text(Path(path).expanduser(), python_source(self.agent, self.agent.networks(self.genome), title))

    def to_torch(self) -> Any:
        """A `torch.nn.Sequential` from (rows, inputs) to actions, with its scaling. ``[:-1]`` gives the raw outputs.

        Raises:
            InputError: The network is neither made of dense layers nor a PyTorch module, or PyTorch is missing.
        """
        require("torch", "A PyTorch module", "torch")
        from phenogym.policies.modules import torch_module

        return torch_module(self.agent, self.genome)

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_archive(path, "policy") as (header, arrays):
            return cls.from_arrays(Blueprint.from_header(header), unnest("genome", arrays))
