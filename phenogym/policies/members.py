"""Many genomes of one agent, each with the observation statistics that it acts under."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from phenogym.agents.base import Agent
from phenogym.genomes.base import Genomes
from phenogym.genomes.labelled import Labelled
from phenogym.networks.coding import input_groups
from phenogym.networks.scaling import Scaling, scaling_key
from phenogym.policies.blueprint import SCALING, Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.storage.archives import Arrays, nest, unnest

Scalings = tuple[Scaling | None, ...]
_COUNT = "$scalings"


@dataclass(frozen=True, eq=False)
class Members:
    """Genome ``g`` acts under ``scalings[labels[g]]``. Members of one run usually share a single set."""

    blueprint: Blueprint
    """Its own statistics are not used."""
    scalings: Scalings
    genomes: Any
    labels: np.ndarray

    @classmethod
    def of(cls, blueprint: Blueprint, genomes: Genomes) -> Self:
        """Which all have the blueprint's statistics."""
        return cls(blueprint, (blueprint.agent.scaling,), genomes, np.zeros(len(genomes), np.int64))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, indices: Any) -> Self:
        indices = np.asarray(indices, np.int64)
        return type(self)(self.blueprint, self.scalings, self.genomes.take(indices), self.labels[indices])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """With the first's blueprint. Only the statistics that some member has are kept, in the order of their use."""
        known: dict[bytes, tuple[int, Scaling | None]] = {}
        labels = []
        for part in parts:
            renumbered = np.zeros(len(part.scalings), np.int64)
            for label in dict.fromkeys(part.labels.tolist()):
                scaling = part.scalings[label]
                renumbered[label] = known.setdefault(scaling_key(scaling), (len(known), scaling))[0]
            labels.append(renumbered[part.labels])
        genomes = type(parts[0].genomes).join([part.genomes for part in parts])
        scalings = tuple(scaling for _, scaling in known.values()) or (None,)
        return cls(parts[0].blueprint, scalings, genomes, np.concatenate(labels))

    def groups(self) -> Iterator[tuple[np.ndarray, Blueprint, Any]]:
        """For each set of statistics in use: the indices of its members, a blueprint that has it, and their genomes."""
        if len(self.scalings) == 1:
            yield np.arange(len(self)), self.blueprint.with_scaling(self.scalings[0]), self.genomes
            return
        for label in np.unique(self.labels).tolist():
            indices = np.flatnonzero(self.labels == label)
            yield indices, self.blueprint.with_scaling(self.scalings[label]), self.genomes.take(indices)

    def regrouped(self, parts: Sequence[Genomes]) -> Any:
        """Genomes for each of `groups`, put back in the members' order."""
        if len(parts) == 1:
            return parts[0]
        return type(parts[0]).join(parts).take(np.argsort(np.argsort(self.labels, kind="stable")))

    def policy(self, index: int) -> EvolvedPolicy:
        return EvolvedPolicy.of(
            self.blueprint.with_scaling(self.scalings[self.labels[index]]), self.genomes.take([index])
        )

    @cached_property
    def policies(self) -> tuple[EvolvedPolicy, ...]:
        groups = [(indices, EvolvedPolicy.members(blueprint, genomes)) for indices, blueprint, genomes in self.groups()]
        if len(groups) == 1:
            return groups[0][1]
        placed = {index: policy for indices, own in groups for index, policy in zip(indices.tolist(), own, strict=True)}
        return tuple(placed[index] for index in range(len(self)))

    def arrays(self) -> Arrays:
        """All that the blueprint's header leaves out."""
        return nest("genomes", Labelled(self.genomes, self.labels).arrays()) | scaling_arrays(self.scalings)

    @classmethod
    def from_arrays(cls, blueprint: Blueprint, arrays: Arrays) -> Self:
        own = Labelled.from_arrays(unnest("genomes", arrays), blueprint.agent.load)
        scalings = scalings_from(arrays, blueprint.agent)
        if own.labels.max(initial=0) >= len(scalings):
            raise ValueError("the statistics of some genomes' observations are missing")
        return cls(blueprint, scalings, own.genomes, own.labels)


def scaling_arrays(scalings: Scalings) -> Arrays:
    arrays = {_COUNT: np.array(len(scalings))} if len(scalings) > 1 else {}
    for label, scaling in enumerate(scalings):
        arrays |= nest(_name(label), scaling.arrays() if scaling else {})
    return arrays


def scalings_from(arrays: Arrays, agent: Agent) -> Scalings:
    """`arrays` may hold others beside theirs."""
    if not 1 <= (count := int(arrays.get(_COUNT, 1))) <= len(arrays):
        raise ValueError("the statistics of its observations are missing")
    stored = (unnest(_name(label), arrays) for label in range(count))
    return tuple(Scaling.from_arrays(own, input_groups(agent)) if own else None for own in stored)


def _name(label: int) -> str:
    return f"{SCALING}-{label}" if label else SCALING
