"""The agent ``recurrent-cell``: how cells' trees are made and varied. To `evolve`, a tree is a row of choices."""

from collections.abc import Callable
from itertools import accumulate
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.agents.families import SpeciatedAgent
from phenogym.agents.values.agents import Constants
from phenogym.cells.trees import ARITY, GRU, LEAVES, LSTM, MOST_NODES, OPERATIONS, WRITES, Cell, Tree, end_of, flaw_of
from phenogym.errors import InputError
from phenogym.genomes.plain import PlainGenomes, Variation
from phenogym.interface import Interface
from phenogym.search.settings import SpeciesSettings

SYMBOLS = ("", *ARITY)  # the first fills the row after the tree's end
ROWS = spaces.MultiDiscrete([len(SYMBOLS)] * MOST_NODES)
INNER = (*OPERATIONS, *WRITES)
RANDOM_DEPTH, BRANCH_DEPTH, LEAF_CHANCE = 5, 2, 0.25


def cell_of(row: np.ndarray) -> Cell:
    return Cell.of(_checked(tuple(SYMBOLS[choice] for choice in row if choice)))


class CellSettings(SpeciesSettings):
    population: Annotated[int, Field(ge=2, le=100_000)] = 30
    crossover: Annotated[float, Field(ge=0, le=1)] = 0.2
    """The share of offspring that take a branch from a second parent."""
    target_species: Annotated[int, Field(ge=0)] = 3
    """The number of species that the threshold steers toward; 0 holds the threshold fixed."""
    species_threshold: Annotated[float, Field(gt=0, le=1e6)] = 15.0
    """The distance within which a genome joins a species, at the start."""


class RecurrentCell(SpeciatedAgent[CellSettings, PlainGenomes]):
    """The tree of a recurrent cell, for phenogym.evolve_cell. It plays in no environment."""

    Settings = CellSettings
    remembers = False

    def __init__(self, settings: Any, interface: Interface) -> None:
        if not (interface.is_genome and interface.action_space == ROWS):
            raise InputError("recurrent-cell learns from sequences: call phenogym.evolve_cell. Here, use lstm.")
        super().__init__(settings, interface)

    def variation(self) -> "TreeVariation":
        return TreeVariation()

    def networks(self, genomes: PlainGenomes) -> Constants:
        rows = np.zeros((len(genomes), MOST_NODES), np.int64)
        for index, row in enumerate(rows):
            tree = _checked(genomes[index])
            row[: len(tree)] = list(map(SYMBOLS.index, tree))
        return Constants(np.eye(len(SYMBOLS), dtype=np.float32)[rows].reshape(len(rows), -1))


class TreeVariation(Variation):
    def random(self, rng: np.random.Generator) -> Tree:
        """A mutant of the LSTM, one of the GRU or a random tree, at equal odds."""
        if (kind := rng.integers(3)) < 2:
            return self.mutate((LSTM, GRU)[kind].tree, rng, 1.0)
        return _sound(lambda: _grown(RANDOM_DEPTH, rng))

    def mutate(self, genome: Tree, rng: np.random.Generator, strength: float) -> Tree:
        return _sound(lambda: _mutant(genome, rng), genome)

    def cross(self, first: Tree, second: Tree, rng: np.random.Generator) -> Tree:
        place, given = int(rng.integers(len(first))), int(rng.integers(len(second)))
        child = (*first[:place], *second[given : end_of(second, given)], *first[end_of(first, place) :])
        return first if flaw_of(child) else child

    def distance(self, one: Tree, other: Tree) -> float:
        """How many branches only one of them has."""
        ours, theirs = ({tree[start : end_of(tree, start)] for start in range(len(tree))} for tree in (one, other))
        return len(ours ^ theirs)


def _mutant(tree: Tree, rng: np.random.Generator) -> Tree:
    """A node is swapped for one like it; or gets a new parent; or gives way to an argument, or to a new branch."""
    start = int(rng.integers(len(tree)))
    branch, arity = tree[start : end_of(tree, start)], ARITY[tree[start]]
    match rng.integers(4):
        case 0:
            new = (_pick(tuple(symbol for symbol in ARITY if ARITY[symbol] == arity), rng), *branch[1:])
        case 1:
            parent = _pick(INNER, rng)
            other = _grown(BRANCH_DEPTH, rng) if ARITY[parent] == 2 else ()
            new = (parent, *branch, *other) if rng.random() < 0.5 else (parent, *other, *branch)
        case 2 if arity:
            first = end_of(branch, 1) if rng.integers(arity) else 1
            new = branch[first : end_of(branch, first)]
        case _:
            new = _grown(BRANCH_DEPTH, rng)
    return (*tree[:start], *new, *tree[start + len(branch) :])


def _grown(depth: int, rng: np.random.Generator) -> Tree:
    symbol = _pick(LEAVES if not depth or rng.random() < LEAF_CHANCE else INNER, rng)
    return (symbol, *(one for _ in range(ARITY[symbol]) for one in _grown(depth - 1, rng)))


def _pick(symbols: tuple[str, ...], rng: np.random.Generator) -> str:
    return symbols[rng.integers(len(symbols))]


def _sound(make: Callable[[], Tree], unlike: Tree = ()) -> Tree:
    while flaw_of(tree := make()) or tree == unlike:
        pass
    return tree


def _checked(tree: Any) -> Tree:
    """It may have come from a file."""
    is_known = isinstance(tree, tuple) and tree and all(isinstance(one, str) and one in ARITY for one in tree)
    missing = list(accumulate((ARITY[symbol] - 1 for symbol in tree), initial=1)) if is_known else [1]
    if missing[-1] or not all(missing[:-1]) or flaw_of(tree):
        raise InputError(f"{tree!r:.80} is not the tree of a cell.")
    return tree
