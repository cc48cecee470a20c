"""An agent: an encoding, which turns genomes into policies, and a search over those genomes."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from gymnasium import spaces

from phenogym.agents.batches import NetworkPolicies
from phenogym.agents.codec import ActionCodec, Leaf, ObservationCodec
from phenogym.agents.diagrams import Diagram
from phenogym.agents.neat.anatomy import Anatomy
from phenogym.agents.scaling import Groups, Scaling, scaled
from phenogym.agents.tracing import Trace, traced
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.losses import Loss
from phenogym.search.base import Genomes, Search
from phenogym.search.variation import Variation
from phenogym.settings import Settings
from phenogym.storage import Arrays

MOST_SINGLE_INPUTS = 1_024  # of one part of an observation; the values of a larger part are scaled alike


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
    learns = False
    """Whether a run has each genome go through `learned` before it is scored."""
    passes_learning_on = False
    """Whether offspring then inherit what it has learned."""
    scaling: Scaling | None = None
    """The statistics that its inputs are standardised by."""

    def __init__(self, settings: Any, interface: Interface) -> None:
        self.settings = settings
        self.interface = interface
        self.observations = ObservationCodec(interface.observation_space)
        self.actions = ActionCodec(interface.action_space, far=interface.conventions > 1)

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

    def learned(self, genomes: Any, loss: Loss, seed: int) -> Any:
        """The genomes after each, by itself, has descended the loss's gradient."""
        raise InputError(f"{type(self).__name__} has no gradients to learn by. Use the agent dppn.")

    def check_loss(self, loss: Loss) -> None:  # noqa: B027 (any loss may do)
        """Raises `InputError` for one that `learned` would refuse, before a run has begun."""

    def recoded(self, genomes: Any, kind: type) -> Any:
        """Genomes as those of `kind` that make the same networks, for an agent that has more than one. Else None."""
        return genomes if type(genomes) is kind else None

    def with_settings(self, changes: Mapping[str, Any]) -> Self:
        other = type(self)(self.Settings.parse(self.settings.model_dump() | dict(changes)), self.interface)
        return other.with_scaling(self.scaling)

    def with_scaling(self, scaling: Scaling | None) -> Self:
        """A copy that standardises its inputs by those statistics."""
        if scaling is self.scaling:
            return self
        other = copy.copy(self)
        other.scaling = scaling and scaling.resized(len(self.scaling_groups.lengths))
        vars(other).pop("scaling_table", None)
        return other

    @property
    def scaling_key(self) -> bytes:
        """Equal for agents that scale their inputs alike."""
        return self.scaling_table.tobytes() if self.scaling else b""

    def scales_alike(self, part: Leaf) -> bool:
        """Whether all values of that part of an observation share one mean and variance."""
        return part.size > MOST_SINGLE_INPUTS

    @cached_property
    def scaling_groups(self) -> Groups:
        parts = self.observations.leaves
        lengths = [[part.size] if self.scales_alike(part) else [1] * part.size for part in parts]
        is_box = [isinstance(part.space, spaces.Box) for part in parts]
        return Groups(np.concatenate(lengths), np.repeat(is_box, list(map(len, lengths))))

    @cached_property
    def scaling_table(self) -> np.ndarray:
        assert self.scaling
        return self.scaling.table(self.scaling_groups)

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
        rows = self.observations.encode(observations)
        return scaled(rows, self.scaling_table) if self.scaling else rows

    def decode_actions(self, outputs: np.ndarray) -> Any:
        return self.actions.decode(outputs)

    @property
    def encodes_plainly(self) -> bool:
        """Whether `encode` only flattens and scales."""
        return type(self).encode is Agent.encode

    @property
    def decodes_plainly(self) -> bool:
        """Whether `decode_actions` does only what `actions` does."""
        return type(self).decode_actions is Agent.decode_actions

    def highlights(self, genome: Any, observation: Any) -> np.ndarray | None:
        """The parts of an image that a genome attends to, most first: rows of top, left, bottom and right."""
        return None

    def to_onnx(self, genome: Any) -> bytes:
        graph, interface = Trace(), self.interface
        inputs = graph.encode(interface.observation_space)
        if self.scaling:
            (centre, gain, _), limit = self.scaling_table, self.scaling.clip
            inputs = graph.apply("Clip", graph.apply("Mul", graph.apply("Sub", inputs, centre), gain), -limit, limit)
        outputs = traced(self.networks(genome), graph, inputs)
        self.trace_actions(graph, outputs)
        return graph.model(interface.observation_space, interface.action_space)

    def trace_actions(self, graph: Trace, outputs: str) -> None:
        """`decode_actions`, in ONNX."""
        graph.decode(self.interface.action_space, outputs)

    def policies(self, genomes: Genomes) -> NetworkPolicies:
        return NetworkPolicies(self, self.networks(genomes))
