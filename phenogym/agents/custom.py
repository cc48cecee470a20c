"""The short ways to write an agent: a genome, and a plain function for each."""

from abc import abstractmethod
from collections.abc import Callable
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from phenogym.agents.families import SpeciatedAgent, StrategyAgent
from phenogym.errors import InputError
from phenogym.genomes.base import EditableGenomes
from phenogym.genomes.variation import BatchVariation
from phenogym.genomes.vectors import Vectors, VectorSpace
from phenogym.interface import Interface
from phenogym.networks.base import Networks
from phenogym.search.settings import SpeciesSettings
from phenogym.search.strategies.settings import StrategySettings

Network = Callable[[np.ndarray], ArrayLike]


class VectorAgent(StrategyAgent[StrategySettings]):
    """Give `size` and `network` for an encoding of your own. It is searched by an evolution strategy, from zero."""

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        if not (isinstance(self.size, Integral) and self.size > 0):
            raise InputError(f"{type(self).__name__}.size must be a whole number from 1 up. Is it a @property?")

    @abstractmethod
    def network(self, genes: np.ndarray) -> Network:
        """A function from ``observations.size`` inputs to ``actions.size`` outputs from 0 to 1.

        Each episode gets a new one, so it may keep state.
        """

    def search_space(self) -> VectorSpace:
        return VectorSpace(np.full(self.size, self.observations.size**-0.5), from_zero=True)

    def networks(self, genomes: Vectors) -> Networks:
        return _Functions(self, genomes)


class GeneticAgent(SpeciatedAgent[SpeciesSettings, Any]):
    """Give `variation` and `network` for a genome of your own. It breeds in species, and can use the other searches."""

    Settings: ClassVar[type[SpeciesSettings]] = SpeciesSettings

    @abstractmethod
    def variation(self) -> BatchVariation:
        """A `Variation`, `Weights`, or `Parts` of those."""

    @abstractmethod
    def network(self, genome: Any) -> Network:
        """A function from ``observations.size`` inputs to ``actions.size`` outputs from 0 to 1.

        Each episode gets a new one, so it may keep state.
        """

    def networks(self, genomes: EditableGenomes) -> Networks:
        return _Functions(self, genomes)


class _Functions:
    def __init__(self, agent: VectorAgent | GeneticAgent, genomes: EditableGenomes) -> None:
        self._agent, self._genomes = agent, genomes

    def reset(self, members: np.ndarray) -> None:
        self._functions = [self._agent.network(self._genomes.take([member]).genes()) for member in members]
        self._outputs = np.zeros((len(members), self._agent.actions.size), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        for lane in lanes:
            outputs = np.ravel(self._functions[lane](inputs[lane].copy()))
            if len(outputs) != self._outputs.shape[1]:
                raise InputError(f"The network gave {len(outputs)} outputs. Give {self._outputs.shape[1]}.")
            self._outputs[lane] = outputs
        return self._outputs if self._agent.actions.only_ranks else self._outputs.clip(0, 1)
