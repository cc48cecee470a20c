"""NEAT's settings."""

from typing import Annotated

from pydantic import Field

from phenogym.search.settings import SearchSettings
from phenogym.settings import Probability

Positive = Annotated[float, Field(gt=0, le=1e6)]
Coefficient = Annotated[float, Field(ge=0, le=1e6)]


class PopulationSettings(SearchSettings):
    """Selection, speciation and weight mutation: all of NEAT that does not touch topology."""

    target_species: Annotated[int, Field(ge=0)] = 10
    """The number of species that the threshold steers toward; 0 holds the threshold fixed."""
    species_threshold: Positive = 3.0
    """The distance within which a genome joins a species, at the start."""
    weight_coefficient: Coefficient = 0.4
    """How much the mean weight difference adds to the distance."""
    stagnation: Annotated[int, Field(ge=0)] = 15
    """Generations without improvement after which a species has no offspring; 0 for never."""
    survival: Annotated[float, Field(gt=0, le=1)] = 0.2
    """The share of each species that may breed."""
    elite_species_size: Annotated[int, Field(ge=0)] = 5
    """A species larger than this keeps its best genome unchanged. The best of all is always kept."""
    interspecies: Probability = 0.001
    """The chance that the second parent is from any species."""
    weight_mutation: Probability = 0.8
    """The chance that an offspring's weights mutate."""
    weight_share: Probability = 1.0
    """The mutation rate: when an offspring's weights mutate, the chance that each one does."""
    weight_power: Positive = 1.0
    """The standard deviation of the change to a mutating weight."""
    weight_redraw: Probability = 0.1
    """The chance that a mutating weight is drawn afresh rather than perturbed."""
    weight_spread: Positive = 1.0
    """The standard deviation of a fresh weight."""
    weight_limit: Positive = 8.0
    """The largest magnitude of a weight."""


class NeatSettings(PopulationSettings):
    add_link: Probability = 0.3
    """The chance that an offspring gains a link."""
    add_node: Probability = 0.05
    """The chance that an offspring gains a node, by splitting a link."""
    toggle_link: Probability = 0.01
    """The chance that one of an offspring's links is switched on or off."""
    change_function: Probability = 0.0
    """The chance that one of an offspring's hidden nodes has its function drawn afresh."""
    stay_disabled: Probability = 0.75
    """The chance that a link disabled in either parent is disabled in the child."""
    excess_coefficient: Coefficient = 1.0
    """How much each excess gene adds to the distance."""
    disjoint_coefficient: Coefficient = 1.0
    """How much each disjoint gene adds to the distance."""
    initial_links: Annotated[int, Field(ge=1, le=100_000)] = 1_000
    """First genomes link every input to every output, or a random choice of this many if that is fewer."""
