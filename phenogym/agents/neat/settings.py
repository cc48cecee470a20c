"""The settings of the agents that evolve as NEAT does."""

from phenogym.genomes.graphs.functions import FUNCTIONS, FunctionName, FunctionNames
from phenogym.genomes.settings import GraphSettings, WeightSettings
from phenogym.search.settings import SpeciesSettings
from phenogym.settings import Positive, Probability


class PopulationSettings(WeightSettings, SpeciesSettings):
    """Species and weight mutation: all of NEAT that does not touch topology."""


class NeatSettings(GraphSettings, PopulationSettings):
    """All of NEAT."""


class NetworkSettings(NeatSettings):
    activations: FunctionNames = ("sigmoid",)
    """A new hidden node's function is drawn from these, such as sigmoid, tanh and relu."""
    output_activation: FunctionName = "sigmoid"
    """The outputs' function, such as "tanh" for signed ones, or "linear"."""


class CppnSettings(NeatSettings):
    functions: FunctionNames = FUNCTIONS[:5]
    """A new node's function is drawn from these. There are also ramp, step, tanh, relu and cosine, and yours."""
    weight_mutation_rate: Probability = 0.5
    weight_power: Positive = 0.5
    weight_limit: Positive = 5.0
