"""What the numbers in an agent's graphs stand for."""

from collections.abc import Sequence
from typing import NamedTuple

from phenogym.agents.neat.functions import NodeFunctions
from phenogym.search.neat.graphs import GraphShape


class Anatomy(NamedTuple):
    shape: GraphShape
    inputs: Sequence[str]
    outputs: Sequence[str]
    functions: NodeFunctions
    setting: str
    """The name of the setting that lists those functions."""
