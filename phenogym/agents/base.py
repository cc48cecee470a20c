"""An agent: an encoding, which turns genomes into policies, and a search over those genomes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from phenogym.errors import InputError
from phenogym.genomes.base import EditableGenomes, G, real_numbers
from phenogym.genomes.variation import BatchVariation
from phenogym.interface import Interface
from phenogym.networks.base import Networks
from phenogym.networks.batches import NetworkPolicies
from phenogym.networks.coding import Coding
from phenogym.networks.diagrams import Diagram
from phenogym.search.base import Search
from phenogym.settings import Settings
from phenogym.storage.archives import Arrays

S = TypeVar("S", bound=Settings)


class Agent(Coding, ABC, Generic[S, G]):
    """An encoding, which turns genomes into networks, and a choice of search. It is typed by its settings and genomes.

    It holds no state of its search, so it is small enough to travel to a worker with every job. What only some agents
    can do is in `phenogym.agents.abilities`.
    """

    Settings: ClassVar[type[Settings]]
    presets_of: ClassVar[str] = ""
    """The agent of ours whose presets it takes. By default the one that it subclasses, if any."""
    benchmark_settings: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """A plug-in's settings for the benchmark, by the name of their task."""
    signature = ""
    """What tells it from other agents of its name, if anything. A file that has another is refused."""
    keeps_lineage = False
    """Whether a population tracks its champion's ancestors for the report, where the search knows their parents."""

    def __init__(self, settings: S, interface: Interface) -> None:
        super().__init__(interface)
        self.settings = settings

    @abstractmethod
    def search(self, seed: int) -> Search:
        """A new search over its genomes."""

    @abstractmethod
    def load(self, arrays: Arrays) -> G:
        """Genomes from a file's arrays. Raises an error for any that `networks` could not safely decode."""

    @abstractmethod
    def networks(self, genomes: G) -> Networks:
        """The genomes, decoded so that they can be stepped together."""

    def variation(self) -> BatchVariation[G]:
        """How its genomes are made and varied."""
        raise InputError(f"The genomes of {type(self).__name__} cannot be varied one by one. Define its variation.")

    def policies(self, genomes: G) -> NetworkPolicies:
        return NetworkPolicies(self, self.networks(genomes))

    @property
    def remembers(self) -> bool:
        """Whether its networks may keep anything from one step to the next."""
        return True

    @property
    def batch_limit(self) -> int:
        """How many genomes may be decoded at once."""
        return 256

    def diagrams(self, genome: G) -> list[Diagram]:
        """What a report should show of one genome."""
        return []

    def parameters(self, genome: G) -> int:
        """How many real numbers a genome holds."""
        return genome.parameters() if isinstance(genome, EditableGenomes) else real_numbers(genome)

    def with_settings(self, changes: Mapping[str, Any]) -> Self:
        settings: Any = self.Settings.parse(self.settings.model_dump() | dict(changes))
        return type(self)(settings, self.interface).with_scaling(self.scaling)
