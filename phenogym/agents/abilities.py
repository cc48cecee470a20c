"""What only some agents can do. An agent declares an ability by inheriting from it."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from phenogym.agents.base import Agent
from phenogym.errors import InputError
from phenogym.genomes.base import Genomes
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.variation import BatchVariation
from phenogym.interface import Interface
from phenogym.losses import Loss
from phenogym.networks.coding import input_groups


@runtime_checkable
class GraphEncoded(Protocol):
    """Its genomes are graphs, which users can read and edit."""

    @property
    def anatomy(self) -> Anatomy:
        """What the numbers in its genomes stand for."""
        ...


@runtime_checkable
class Requeryable(Protocol):
    """Its genomes do not depend on the number of inputs, as a pattern that can be sampled anew does not."""

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> Agent:
        """An agent that decodes the same genome for other spaces, such as another resolution."""
        ...


@runtime_checkable
class Differentiable(Protocol):
    """Its genomes can learn by gradient descent."""

    learns: bool
    """Whether a run has each genome go through `learned` before it is scored."""
    passes_learning_on: bool
    """Whether offspring then inherit what it has learned."""

    def learned(self, genomes: Any, loss: Loss, seed: int) -> Any:
        """The genomes after each, by itself, has descended the loss's gradient."""

    def check_loss(self, loss: Loss) -> None:
        """Raises `InputError` for one that `learned` would refuse, before a run has begun."""


@runtime_checkable
class Rescalable(Protocol):
    """Its weights can make up for a change in how the inputs are scaled."""

    def rescaled(self, genome: Any, gain: np.ndarray, shift: np.ndarray) -> Any:
        """The genome that makes of inputs x what this one makes of ``gain * x + shift``. None if there is none."""


@runtime_checkable
class Recoding(Protocol):
    """It has two kinds of genome, and changes from one to the other in the course of a run."""

    def variation_of(self, genomes: Any) -> BatchVariation:
        """The one for that kind of genome."""
        ...

    def recoded(self, genomes: Any, kind: type) -> Any:
        """The genomes of `kind` that make the same networks. None if there are none."""


@runtime_checkable
class Attending(Protocol):
    """It looks at only some parts of an image."""

    def highlights(self, genome: Any, observation: Any) -> np.ndarray:
        """Those parts, the most attended first: rows of top, left, bottom and right."""
        ...


def anatomy_of(agent: Agent) -> Anatomy | None:
    return agent.anatomy if isinstance(agent, GraphEncoded) else None


def requeried(agent: Agent, genome: Genomes, interface: Interface, substrate: Any = None) -> Agent:
    if not isinstance(agent, Requeryable):
        raise not_requeryable()
    other = agent.requeried(genome, interface, substrate)
    return other.with_scaling(agent.scaling and agent.scaling.regrouped(input_groups(other)))


def not_requeryable() -> InputError:
    return InputError(
        "Only a CPPN, or sensory-attention, can take other inputs than it was evolved on. This policy has a gene for "
        "each weight or point."
    )
