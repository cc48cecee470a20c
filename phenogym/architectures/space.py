"""The cells of NAS-Bench-201 (Dong and Yang 2020): four nodes, each the sum of an operation on every node before it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from gymnasium import spaces

from phenogym.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OPERATIONS = ("none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3")
NONE, SKIP, CONVOLUTION_1, CONVOLUTION_3, POOLING = range(len(OPERATIONS))
NODES = 4
EDGES = tuple((source, target) for target in range(NODES) for source in range(target))
CELLS = spaces.MultiDiscrete([len(OPERATIONS)] * len(EDGES))


@dataclass(frozen=True)
class ConvolutionCell:
    """One of the 15,625 cells. As text it is six digits, for the edges 0→1, 0→2, 1→2, 0→3, 1→3 and 2→3.

    A digit is 0 for no edge, 1 for a skip, 2 and 3 for convolutions of 1 × 1 and 3 × 3, and 4 for average pooling.
    """

    operations: tuple[int, ...]

    @classmethod
    def of(cls, operations: Iterable[int]) -> Self:
        return cls(tuple(map(int, operations)))

    @classmethod
    def parse(cls, text: str) -> Self:
        """From six digits, or from the benchmark's own ``|nor_conv_3x3~0|+|…``. Raises `InputError` for other text."""
        if re.fullmatch(r"[0-4]{1,6}", text):
            return cls.of(map(int, text.zfill(len(EDGES))))  # a spreadsheet drops leading zeros
        named = re.findall(rf"\|({'|'.join(OPERATIONS)})~(\d)", text)
        if [int(source) for _, source in named] != [source for source, _ in EDGES]:
            raise InputError(f"{text!r:.60} is no cell: give six digits from 0 to 4, or NAS-Bench-201's own text.")
        return cls.of(OPERATIONS.index(name) for name, _ in named)

    def __str__(self) -> str:
        return "".join(map(str, self.operations))

    def __repr__(self) -> str:
        return f"<cell {self}>"

    def figure(self) -> "Figure":
        """A drawing of its nodes and edges."""
        from phenogym.architectures.drawing import cell_figure  # matplotlib is slow to import

        return cell_figure(self)
