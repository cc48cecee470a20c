"""The agents ``vector`` and ``choices``. In an environment, they always take the same action."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.agents.families import SpeciatedAgent, StrategyAgent
from phenogym.errors import InputError
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.genomes.vectors import Vectors, VectorSpace, check_population
from phenogym.interface import Interface, Span
from phenogym.networks.actions import ActionCodec
from phenogym.search.settings import SpeciesSettings
from phenogym.search.strategies.settings import Search, StrategySettings
from phenogym.storage.archives import Arrays


@dataclass
class Constants:
    """`Networks` that read no input."""

    outputs: np.ndarray

    def reset(self, members: np.ndarray) -> None:
        self._own = self.outputs[members]

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        return self._own


class VectorSettings(StrategySettings):
    search: Search = Field("cma", description=StrategySettings.model_fields["search"].description)
    population: Annotated[int, Field(ge=4, le=100_000)] = 32
    sigma: Annotated[float, Field(gt=0, le=1e3)] = 0.5
    """The first standard deviation of the samples. For a value with bounds, 1 is half its range."""


class Vector(StrategyAgent[VectorSettings]):
    """A plain vector of numbers, found by an evolution strategy."""

    Settings = VectorSettings
    remembers = False

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        self.actions = ActionCodec.of(interface, Span(-1, is_open=True))

    @property
    def size(self) -> int:
        return self.actions.size

    def search_space(self) -> VectorSpace:
        return VectorSpace(np.ones(self.size), from_zero=True)

    def networks(self, genomes: Vectors) -> Constants:
        """A gene beyond a bound is reflected, since a search finds no slope where values are cut off."""
        genes, (low, high) = genomes.weights, np.inf > np.abs(self.actions.ranges()).T
        reflected = np.where(np.abs(genes) > 1, np.abs((genes - 1) % 4 - 2) - 1, genes)
        return Constants(np.select([low & high, low, high], [reflected, np.abs(genes), -np.abs(genes)], genes))


class ChoiceSettings(SpeciesSettings):
    mutations: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    """How many of an offspring's choices change, on average."""
    exact_mutations: bool = False
    """Exactly that many change, rounded up. So no offspring is a mere copy, which matters where a score is costly."""


class Choices(SpeciatedAgent[ChoiceSettings, Vectors]):
    """A plain row of choices or bits, found by a genetic algorithm."""

    Settings = ChoiceSettings
    remembers = False

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        space = interface.action_space
        if isinstance(space, spaces.MultiBinary):
            self._counts = np.full(self.actions.size, 2)
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            self._counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        else:
            raise InputError(f"choices needs a Discrete, MultiDiscrete or MultiBinary, not {space!s:.60}. Use vector.")

    def variation(self) -> "ChoiceVariation":
        check_population(self.settings.population, self.actions.size)
        return ChoiceVariation(self._counts, self.settings.mutations, self.settings.exact_mutations)

    def networks(self, genomes: Vectors) -> Constants:
        if not self.actions.only_ranks:
            return Constants(genomes.weights)
        outputs = np.zeros((len(genomes), self.actions.size), np.float32)
        places = self._counts.cumsum() - self._counts + genomes.weights.clip(0, self._counts - 1).astype(np.int64)
        np.put_along_axis(outputs, places, 1, axis=1)
        return Constants(outputs)


@dataclass
class ChoiceVariation(BatchVariation[Vectors]):
    """A gene is the index of a choice. Crossover is uniform, and a mutation takes any other choice."""

    counts: np.ndarray
    mutations: float
    is_exact: bool

    def initial(self, count: int, rng: np.random.Generator) -> Vectors:
        return Vectors(rng.integers(self.counts, size=(count, len(self.counts))).astype(np.float32))

    def breed(self, genomes: Vectors, parents: Parents, rng: np.random.Generator, strength: float = 1.0) -> Vectors:
        first, second = genomes.weights[parents.first], genomes.weights[parents.second]
        children = np.where(rng.random(first.shape) < 0.5, first, second)
        draws = rng.random(first.shape)
        if self.is_exact:
            mutates = (draws + (self.counts < 2)).argsort(axis=1).argsort(axis=1) < strength * self.mutations
        else:
            mutates = draws < strength * min(self.mutations / len(self.counts), 0.5)
        children = (children + mutates * rng.integers(1, self.counts.clip(min=2), first.shape)) % self.counts
        return Vectors(np.where(parents.elite[:, None], first, children).astype(np.float32))

    def distances(self, genomes: Vectors, members: np.ndarray, others: Vectors, other: int) -> np.ndarray:
        return (genomes.weights[members] != others.weights[other]).sum(axis=1)

    def load(self, arrays: Arrays) -> Vectors:
        genomes = Vectors.from_arrays(arrays, len(self.counts))
        if (genomes.weights != genomes.weights.round().clip(0, self.counts - 1)).any():
            raise ValueError("a gene is not the index of a choice")
        return genomes
