"""The agents ``transformer`` and ``sensory-attention``."""

from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from phenogym.agents.abilities import Requeryable
from phenogym.agents.layers.agent import HeldSettings, Layered, LayeredSettings
from phenogym.agents.transformers.encoder import Encoder
from phenogym.agents.transformers.sensory import SensoryLayer
from phenogym.errors import InputError
from phenogym.genomes.vectors import VectorSpace
from phenogym.interface import Interface
from phenogym.networks.codec import Leaf
from phenogym.networks.layers.cells import Cell
from phenogym.networks.layers.stack import Layer

MOST_SENSORS = 4_096  # each has a memory of its own, in every lane
Size = Annotated[int, Field(ge=1, le=256)]


class TransformerSettings(LayeredSettings):
    hidden: Annotated[int, Field(ge=0, le=4_096)] = 0
    """Units in a dense layer between the encoder and the outputs; 0 for none."""
    window: Size = 4
    """How many of the latest observations it attends over."""
    token_size: Annotated[int, Field(ge=2, le=256)] = 8
    """Values in the embedding of one observation. The heads divide them evenly."""
    heads: Size = 2
    """Heads of attention in each block."""
    feedforward: Annotated[int, Field(ge=1, le=1_024)] = 16
    """Units in each block's feed-forward network."""
    blocks: Annotated[int, Field(ge=1, le=16)] = 1
    """Blocks of attention and a feed-forward network, each with a residual connection and a layer norm."""

    @model_validator(mode="after")
    def _heads_divide_a_token(self) -> Self:
        if self.token_size % self.heads:
            raise ValueError(f"{self.heads} heads cannot share a token_size of {self.token_size}. Give a multiple.")
        return self


class Transformer(Layered):
    """A transformer's encoder over a window of the latest observations."""

    Settings = TransformerSettings
    settings: TransformerSettings

    def front(self) -> list[Layer]:
        own = self.settings
        encoder = Encoder(own.token_size, own.window, own.heads, own.feedforward, own.blocks)
        return [Cell("linear", self.observations.size, own.token_size), encoder]


class SensorySettings(HeldSettings):
    hidden: Size = 8
    """Units in the LSTM that every input runs a copy of."""
    queries: Size = 16
    """Fixed queries, each of which attends over all the inputs and gives one value to the last layer."""
    key_size: Size = 32
    """Values in a query and in a key."""
    evolved_inputs: Annotated[int, Field(ge=0)] = 0
    """The sum over the inputs is scaled to this many; 0 for as many as it has. A policy on other inputs sets it."""


class SensoryAttention(Layered, Requeryable):
    """Every input has a copy of one LSTM, and attention pools them. So it takes any number of inputs, in any order."""

    Settings = SensorySettings
    settings: SensorySettings

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        if not 0 < self.observations.size <= MOST_SENSORS:
            raise InputError(
                f"sensory-attention takes from 1 to {MOST_SENSORS:,} inputs, not {self.observations.size:,}. "
                "Use attention or cnn for large images."
            )

    @cached_property
    def layers(self) -> list[Layer]:
        own, inputs = self.settings, self.observations.size
        gain = own.evolved_inputs / inputs if own.evolved_inputs and inputs else 1.0
        return [SensoryLayer(inputs, self.actions.size, own.hidden, own.queries, own.key_size, gain)]

    def search_space(self) -> VectorSpace:
        return VectorSpace(super().search_space().bounds, from_zero=True)

    def scales_alike(self, part: Leaf) -> bool:
        """Statistics of each input would tie the policy to their order."""
        return True

    def requeried(self, genome: Any, interface: Interface, substrate: Any = None) -> Self:
        if substrate is not None or interface.action_space != self.interface.action_space:
            raise InputError("sensory-attention can take other inputs, but no substrate or other actions. Keep those.")
        evolved = self.settings.evolved_inputs or self.observations.size
        return type(self)(self.settings.model_copy(update={"evolved_inputs": evolved}), interface)
