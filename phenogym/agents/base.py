"""An agent: an encoding, which turns genomes into policies, and a search over those genomes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from phenogym.agents.codec import ActionCodec, ObservationCodec
from phenogym.agents.diagrams import Diagram
from phenogym.agents.neat.anatomy import Anatomy
from phenogym.agents.tracing import Trace, traced
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.search.base import Genomes, Search
from phenogym.search.variation import Variation
from phenogym.settings import Settings
from phenogym.storage import Arrays


class Networks(Protocol):
    """Decoded genomes, which map float32 inputs to float32 outputs from 0 to 1, a row to a lane."""

    def reset(self, members: np.ndarray) -> None:
        """Clear all memory, and give lane ``i`` to network ``members[i]``."""

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray: ...


@runtime_checkable
class PlasticNetworks(Networks, Protocol):
    def weights_of(self, lane: int) -> np.ndarray:
        """A copy of a lane's weights, as they are now."""


class Method(NamedTuple):
    """How a run improves an agent, and the words that a report has for that."""

    has_population: bool = True
    """If not, the agent is a `LearningAgent`."""
    axis: str = "generation"
    """The key of the history that the learning curve is drawn against."""
    mean: str = "population mean"
    best: str = "best of generation"
    work: str = "breeding"


class Agent(ABC):
    """Holds no search state, so it is small enough to travel to a worker with every job."""

    Settings: ClassVar[type[Settings]]
    keeps_lineage = False
    """Whether a population tracks its champion's ancestors for the report, where the search knows their parents."""
    improved_by: ClassVar[Method] = Method()
    run_defaults: ClassVar[Mapping[str, Any]] = {}
    """Settings of the training loop that suit this agent, over those that a preset has for all agents."""

    def __init__(self, settings: Any, interface: Interface) -> None:
        self.settings = settings
        self.interface = interface
        self.observations = ObservationCodec(interface.observation_space)
        self.actions = ActionCodec(interface.action_space)

    @abstractmethod
    def search(self, seed: int) -> Search: ...

    @abstractmethod
    def load(self, arrays: Arrays) -> Genomes:
        """Genomes from a file's arrays. Raises an error for any that `networks` could not safely decode."""

    @abstractmethod
    def networks(self, genomes: Any) -> Networks: ...

    def variation(self, genomes: Any = None) -> Variation:
        """How genomes are made and varied. `genomes` says which kind, for an agent that has more than one."""
        raise InputError(f"The genomes of {type(self).__name__} cannot be varied one by one. Define its variation.")

    def with_settings(self, changes: Mapping[str, Any]) -> Self:
        return type(self)(self.Settings.parse(self.settings.model_dump() | dict(changes)), self.interface)

    @property
    def remembers(self) -> bool:
        """Whether its networks may keep anything from one step to the next."""
        return True

    @property
    def anatomy(self) -> Anatomy | None:
        """What the numbers in its genomes stand for, if those are graphs."""
        return None

    def genome_sizes(self, genomes: Any) -> np.ndarray:
        """What the objective ``size`` keeps small, for each genome."""
        return genomes.sizes()

    def diagrams(self, genome: Any) -> list[Diagram]:
        """What a report should show of one genome."""
        return []

    def parameters(self, genome: Any) -> int:
        """How many real numbers a genome holds."""
        arrays = [
            array[name] if name else array for array in genome.arrays().values() for name in array.dtype.names or [""]
        ]
        return sum(array.size for array in arrays if array.dtype.kind == "f")

    @property
    def batch_limit(self) -> int:
        """How many genomes may be decoded at once."""
        return 256

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> "Agent":
        """An agent that decodes the same genome for other spaces, such as another resolution."""
        raise InputError(
            "Only a CPPN can be queried at another resolution. This policy has a gene for each weight or point."
        )

    def encode(self, observations: Any) -> np.ndarray:
        """The inputs of `networks`, from observations by lane."""
        return self.observations.encode(observations)

    def decode_actions(self, outputs: np.ndarray) -> Any:
        return self.actions.decode(outputs)

    def highlights(self, genome: Any, observation: Any) -> np.ndarray | None:
        """The parts of an image that a genome attends to, most first: rows of top, left, bottom and right."""
        return None

    def to_onnx(self, genome: Any) -> bytes:
        graph, interface = Trace(), self.interface
        outputs = traced(self.networks(genome), graph, graph.encode(interface.observation_space))
        self.trace_actions(graph, outputs)
        return graph.model(interface.observation_space, interface.action_space)

    def trace_actions(self, graph: Trace, outputs: str) -> None:
        """`decode_actions`, in ONNX."""
        graph.decode(self.interface.action_space, outputs)

    def policies(self, genomes: Genomes) -> "NetworkPolicies":
        return NetworkPolicies(self, self.networks(genomes))


class NetworkPolicies:
    """A `PolicyBatch`."""

    def __init__(self, agent: Agent, networks: Networks) -> None:
        self._encode, self.networks, self._decode = agent.encode, networks, agent.decode_actions

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        self.networks.reset(members)

    def act(self, lanes: np.ndarray, observations: Any) -> Any:
        return self._decode(self.networks.activate(lanes, self._encode(observations)))
