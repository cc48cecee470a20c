"""What the numbers in an agent's graphs stand for."""

from collections.abc import Sequence
from typing import NamedTuple

from phenogym.genomes.graphs.functions import NodeFunctions
from phenogym.genomes.graphs.graphs import GraphShape


class Anatomy(NamedTuple):
    shape: GraphShape
    inputs: Sequence[str]
    outputs: Sequence[str]
    functions: NodeFunctions
    setting: str
    """The name of the setting that lists those functions."""
    reads_observations: bool = False
    """Whether the graph itself maps observations to actions, as a CPPN does not."""
