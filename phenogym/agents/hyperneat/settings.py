"""The settings of the HyperNEAT family."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from phenogym.agents.hyperneat.networks import Activation
from phenogym.agents.hyperneat.substrate import GeometrySource
from phenogym.agents.neat.settings import CppnSettings, PopulationSettings
from phenogym.settings import Coefficient, Positive, Probability, Settings

Updates = Annotated[int, Field(ge=1, le=100)]
Depth = Annotated[int, Field(ge=1, le=5)]


class SubstrateSettings(Settings):
    substrate: GeometrySource = None
    """A `Geometry`, its table, or the path of a TOML file. By default, the environment's."""
    activation: Activation = "signed"
    """The range of hidden neurons: 0 to 1 for "sigmoid", -1 to 1 for "signed"."""
    updates: Updates = 1
    """How often a recurrent layer is updated in one step."""


class FixedSubstrateSettings(SubstrateSettings):
    bias: bool = True
    """Whether neurons have biases."""


class PaintingSettings(CppnSettings, SubstrateSettings):
    length_input: bool = True
    """Whether the CPPN is told each link's length."""
    max_weight: Positive = 3.0
    """The largest magnitude of a substrate weight."""
    normalise: bool = True
    """Scale each neuron's positive weights to add up to max_weight, and its negative ones likewise."""


class HyperNeatSettings(PaintingSettings, FixedSubstrateSettings):
    expression_threshold: Annotated[float, Field(ge=0, lt=1)] = 0.2
    """A CPPN output no larger than this makes no link."""


class LeoSettings(HyperNeatSettings):
    expression_threshold: Annotated[float, Field(ge=0, lt=1)] = 0.0
    locality: Literal["x", "xy", "none"] = "x"
    """The axes along which the first CPPNs express only short links: "x", "xy" or "none"."""


class EsHyperNeatSettings(PaintingSettings):
    activation: Activation = "sigmoid"  # with no biases, signed neurons could compute only odd functions
    updates: Updates = 2
    # Gentle weights and quick growth; docs/results/maze.md says how they were chosen.
    weight_mutation_rate: Probability = 0.2
    weight_power: Positive = 0.3
    add_link: Probability = 0.4
    add_node: Probability = 0.2
    initial_depth: Depth = 3
    """The quadtree is always divided this often; 3 gives 8 × 8 cells."""
    max_depth: Depth = 3
    """It is never divided more often than this."""
    iterations: Annotated[int, Field(ge=0, le=20)] = 1
    """Rounds in which new hidden neurons look for links, and so for more neurons."""
    division_threshold: Coefficient = 0.03
    """Beyond the initial depth, cells are divided where their outputs' variance is above this."""
    variance_threshold: Coefficient = 0.03
    """A cell whose leaves vary less than this counts as one point."""
    band_threshold: Coefficient = 0.3
    """A point is linked if it differs by more than this from both neighbours along an axis."""

    @model_validator(mode="after")
    def _check_depths(self) -> Self:
        if self.initial_depth > self.max_depth:
            raise ValueError(f"initial_depth is {self.initial_depth}. Raise max_depth to at least that.")
        return self


class FtNeatSettings(PopulationSettings, FixedSubstrateSettings):
    weight_mutation_rate: Probability = 0.1
    weight_power: Positive = 0.5
    weight_spread: Positive = 0.5
    weight_limit: Positive = 3.0
    species_threshold: Positive = 0.2


class HybridSettings(HyperNeatSettings):
    switch: Annotated[int, Field(ge=1)] = 100
    """Generations of HyperNEAT, after which FT-NEAT takes over."""
    direct_weight_share: Probability = 0.1
    """weight_mutation_rate after the switch."""
    direct_weight_power: Positive = 0.5
    """weight_power after the switch."""
    direct_weight_limit: Positive | None = None
    """weight_limit after the switch; by default max_weight."""
