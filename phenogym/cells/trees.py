"""A recurrent cell as a tree (after Rawal and Miikkulainen 2018): its formula, and the program that computes it."""

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from phenogym.errors import InputError, check_count, require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tree = tuple[str, ...]
"""Its symbols, each before its arguments."""

BINARY, FUNCTIONS, WRITES = ("+", "-", "*"), ("tanh", "sigmoid", "relu"), ("c :=", "d :=")
OPERATIONS = (*BINARY, *FUNCTIONS)
PROJECTIONS = (*(f"p{number}" for number in range(8)), "x0", "x1", "u0", "u1")
"""Learned, with a bias: p of the input and the last output, x of the input alone, and u of the last output alone."""
STATES = ("h", "c", "d")
LEAVES = (*PROJECTIONS, *STATES, "1")
ARITY = dict.fromkeys(BINARY, 2) | dict.fromkeys((*FUNCTIONS, *WRITES), 1) | dict.fromkeys(LEAVES, 0)
MOST_NODES, MOST_CHARACTERS = 48, 2_000
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}


class Program(NamedTuple):
    """A step's values lie in slots: the projections, the states as they were, 1, and then each operation's result."""

    projections: tuple[str, ...]
    steps: np.ndarray  # (operations, 3): its index in OPERATIONS, and the slots of its arguments
    results: np.ndarray  # the slot of each state's next value


class Cell:
    """A recurrent cell, which holds no weights.

    Args:
        formula: Its next output, as in ``"tanh(c := c + sigmoid(p0) * p1)"``. It is parsed, and never run.

    Raises:
        InputError: The formula has an unknown name or sign, is too large, or reads no input.
    """

    def __init__(self, formula: str) -> None:
        if not isinstance(formula, str) or len(formula) > MOST_CHARACTERS:
            raise InputError(f"A cell's formula is text of up to {MOST_CHARACTERS:,} characters, not {formula!r:.40}.")
        try:
            self.tree = tuple(_symbols(ast.parse(f"({formula}\n)", mode="eval").body))
        except (SyntaxError, RecursionError, MemoryError):
            raise InputError(f"The formula {formula!r:.80} cannot be read. Check its brackets and signs.") from None
        if flaw := flaw_of(self.tree):
            raise InputError(f"The formula {formula!r:.80} {flaw}")

    @classmethod
    def of(cls, tree: Tree) -> Self:
        return cls(_text(iter(tree)))

    @property
    def formula(self) -> str:
        """The text that makes this cell again."""
        return _text(iter(self.tree))

    def __repr__(self) -> str:
        return f"Cell({self.formula!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and self.tree == other.tree

    def __hash__(self) -> int:
        return hash(self.tree)

    @cached_property
    def program(self) -> Program:
        projections = tuple(name for name in PROJECTIONS if name in self.tree)
        slots: dict[Any, int] = {name: slot for slot, name in enumerate((*projections, *STATES, "1"))}
        results, symbols = {name: slots[name] for name in STATES}, iter(self.tree)

        def slot_of(symbol: str) -> int:
            arguments = [slot_of(next(symbols)) for _ in range(ARITY[symbol])]
            if symbol in WRITES:
                results[symbol[0]] = arguments[0]
                return arguments[0]
            step = (OPERATIONS.index(symbol), arguments[0], arguments[-1]) if arguments else symbol
            return slots.setdefault(step, len(slots))  # so equal branches are computed once

        results["h"] = slot_of(next(symbols))
        steps = np.array([step for step in slots if isinstance(step, tuple)], np.int64).reshape(-1, 3)
        return Program(projections, steps, np.array(list(results.values())))

    def mask(self, inputs: int, units: int) -> np.ndarray:
        """Which weights it has: a row for each unit of each projection, over the input, the last output and a bias."""
        reads = [[name[0] != "u"] * inputs + [name[0] != "x"] * units + [True] for name in self.program.projections]
        return np.repeat(reads, units, axis=0)

    def fresh_weights(self, inputs: int, units: int, rng: np.random.Generator) -> np.ndarray:
        mask = self.mask(inputs, units)
        return (mask * rng.uniform(-1, 1, mask.shape) / np.sqrt(units)).astype(np.float32)

    def figure(self) -> "Figure":
        """A drawing of its tree."""
        from phenogym.cells.drawing import tree_figure  # matplotlib is slow to import

        return tree_figure(self.tree)

    def to_torch(self, inputs: int, units: int, seed: int = 0) -> Any:
        """An untrained layer for a network of your own.

        It maps (sequences, steps, inputs) to (sequences, steps, units) and its last state, which is h, c and d. Give
        that state as a second argument to go on from there.

        Args:
            inputs: Values in each step.
            units: Its outputs.
            seed: Of its first weights.
        """
        require("torch", "A PyTorch module", "torch")
        from phenogym.cells.modules import CellLayer

        check_count("inputs", inputs, 1, 1_000_000)
        check_count("units", units, 1, 100_000)
        return CellLayer(self, self.fresh_weights(inputs, units, np.random.default_rng(seed)))


def flaw_of(tree: Tree) -> str:
    """What makes a tree no cell, if anything does."""
    if len(tree) > MOST_NODES:
        return f"has {len(tree)} nodes; the limit is {MOST_NODES}. Shorten it."
    if not any(symbol in PROJECTIONS and symbol[0] != "u" for symbol in tree):
        return "reads no input. Use one of p0 to p7, x0 or x1."
    for write in WRITES:
        if tree.count(write) > 1:
            return f"writes the memory {write[0]} twice. Write it once."
        if write[0] in tree and write not in tree:
            return f"reads the memory {write[0]}, and never writes it. Write it with ({write} ...)."
    return ""


def end_of(tree: Tree, start: int) -> int:
    """Where the branch that begins at `start` ends."""
    missing, end = 1, start
    while missing:
        missing, end = missing + ARITY[tree[end]] - 1, end + 1
    return end


def _symbols(node: ast.expr) -> Iterator[str]:
    match node:
        case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
            yield from (_SIGNS[type(sign)], *_symbols(left), *_symbols(right))
        case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
            yield from (name, *_symbols(argument))
        case ast.NamedExpr(ast.Name(name), value) if f"{name} :=" in WRITES:
            yield from (f"{name} :=", *_symbols(value))
        case ast.Name() | ast.Constant() if ast.unparse(node) in LEAVES:
            yield ast.unparse(node)
        case _:
            raise InputError(
                f"A cell cannot hold {ast.unparse(node)!r:.60}. Use {', '.join((*OPERATIONS, *WRITES, *LEAVES))}."
            )


def _text(symbols: Iterator[str], tightness: int = 0) -> str:
    """`tightness` is how strongly the place that it stands in binds, and so whether it needs brackets."""
    symbol = next(symbols)
    if symbol in FUNCTIONS:
        return f"{symbol}({_text(symbols)})"
    if symbol in LEAVES:
        return symbol
    own = 0 if symbol in WRITES else 2 if symbol == "*" else 1
    left = "" if symbol in WRITES else f"{_text(symbols, own)} "
    text = f"{left}{symbol} {_text(symbols, own + 1)}"
    return f"({text})" if own < tightness else text


LSTM = Cell("sigmoid(p3) * tanh(c := sigmoid(p1 + 1) * c + sigmoid(p0) * tanh(p2))")
"""With the usual bias of 1 on its forget gate."""
GRU = Cell("(1 - sigmoid(p1)) * tanh(x0 + sigmoid(p0) * u0) + sigmoid(p1) * h")
