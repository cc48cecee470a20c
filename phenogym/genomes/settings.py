"""The settings of NEAT's variation."""

from typing import Annotated, Literal

from pydantic import Field

from phenogym.settings import Coefficient, Positive, Probability, Settings


class WeightSettings(Settings):
    """How weights begin, mutate and count toward a distance."""

    weight_coefficient: Coefficient = 0.4
    """How much the mean weight difference adds to the distance."""
    weight_mutation: Probability = 0.8
    """The chance that an offspring's weights mutate."""
    weight_mutation_rate: Probability = 1.0
    """When an offspring's weights mutate, the chance that each one does."""
    weight_power: Positive = 1.0
    """The standard deviation of the change to a mutating weight."""
    weight_power_range: Annotated[float, Field(ge=1, le=1e6)] = 1.0
    """Each offspring's weight_power and weight_redraw are divided by a number from 1 to this, even on a log scale."""
    weight_redraw: Probability = 0.1
    """The chance that a mutating weight is drawn afresh rather than perturbed."""
    weight_spread: Positive = 1.0
    """The standard deviation of a fresh weight."""
    weight_limit: Positive = 8.0
    """The largest magnitude of a weight."""


class GraphSettings(WeightSettings):
    """And how a graph grows."""

    add_link: Probability = 0.3
    """The chance that an offspring gains a link."""
    add_node: Probability = 0.05
    """The chance that an offspring gains a node, by splitting a link."""
    delete_link: Probability = 0.0
    """The chance that an offspring loses a link."""
    delete_node: Probability = 0.0
    """The chance that an offspring loses a hidden node, with its links."""
    toggle_link: Probability = 0.01
    """The chance that one of an offspring's links is switched on or off."""
    change_function: Probability = 0.0
    """The chance that one of an offspring's hidden nodes has its function drawn afresh."""
    function_mutation_rate: Probability = 0.0
    """The chance that each one does."""
    new_function: Literal["random", "first"] = "random"
    """Which of the listed functions a new hidden node has."""
    stay_disabled: Probability = 0.75
    """The chance that a link disabled in either parent is disabled in the child."""
    distance_formula: Literal["stanley", "neat-python"] = "stanley"
    """The second also compares nodes, and divides by the size of the larger genome."""
    excess_coefficient: Coefficient = 1.0
    """How much each excess gene adds to the distance."""
    disjoint_coefficient: Coefficient = 1.0
    """How much each disjoint gene adds to the distance."""
    initial_links: Annotated[int, Field(ge=1, le=100_000)] = 1_000
    """First genomes link every input to every output, or a random choice of this many if that is fewer."""
