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
    """For an encoding of your own, give `size`, and `network` or `batched_network`. A strategy searches it from 0."""

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        if (type(self).network, type(self).batched_network) == (VectorAgent.network, VectorAgent.batched_network):
            raise InputError(f"{type(self).__name__} lacks network or batched_network. Define one of them.")
        if not (isinstance(self.size, Integral) and self.size > 0):
            raise InputError(f"{type(self).__name__}.size must be a whole number from 1 up. Is it a @property?")

    def network(self, genes: np.ndarray) -> Network:
        """A function from ``observations.size`` inputs to ``actions.size`` outputs from 0 to 1.

        Each episode gets a new one, so it may keep state.
        """
        batch = self.batched_network(genes[None])
        return lambda inputs: batch(inputs[None])

    def batched_network(self, genes: np.ndarray) -> Network:
        """The same for many episodes at once, which is far faster: `genes` is (lanes, size).

        The function maps (lanes, inputs) to (lanes, outputs). No lane's outputs may depend on another lane.
        """
        raise NotImplementedError

    def search_space(self) -> VectorSpace:
        return VectorSpace(np.full(self.size, self.observations.size**-0.5), from_zero=True)

    def networks(self, genomes: Vectors) -> Networks:
        is_batched = type(self).batched_network is not VectorAgent.batched_network
        return _Batched(self, genomes) if is_batched else _Functions(self, genomes)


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


class _Batched:
    def __init__(self, agent: VectorAgent, genomes: Vectors) -> None:
        self._agent, self._genomes = agent, genomes

    def reset(self, members: np.ndarray) -> None:
        self._function = self._agent.batched_network(self._genomes.weights[members])
        self._shape = len(members), self._agent.actions.size

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        outputs = np.array(self._function(inputs[: self._shape[0]].copy()), np.float32, order="C")
        if outputs.shape != self._shape:
            raise InputError(f"The batched network gave {outputs.shape}. Give (lanes, outputs), here {self._shape}.")
        return outputs if self._agent.actions.only_ranks else outputs.clip(0, 1, out=outputs)
