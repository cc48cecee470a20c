"""Recurrent cells for two tasks: predicting a text's next character, and copying symbols after a wait."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from phenogym.cells import GRU, LSTM, Sequences, compare_cells
from phenogym.cells.search import evolve_cell
from phenogym.cells.sequences import LEAST_SEQUENCES
from phenogym.errors import InputError
from phenogym.experiments.declaration import LOSS
from phenogym.experiments.replicates import PICTURE
from phenogym.settings import Settings, read_text

CHARACTERS, LINE, MOST_LINES = 27, 24, 7_000
SYMBOLS, COPIED, WAIT, EXAMPLES = 6, 5, 10, 6_000
FIXED = {"lstm": LSTM, "gru": GRU}
RETRAININGS = 5


class CellExperiment(Settings):
    cell: Literal["evolved", "random search", "lstm", "gru"] = "evolved"
    generations: Annotated[int, Field(ge=1)] = 15
    population: Annotated[int, Field(ge=2)] = 24
    training: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)


class Text(NamedTuple):
    lines: np.ndarray  # (lines, LINE + 1) symbols
    source: str

    def arrays(self) -> list[np.ndarray]:
        return [self.lines]

    def __str__(self) -> str:
        return f"{self.source}: {len(self.lines):,} different pieces of {LINE + 1} characters"


def load_text(path: str) -> Text:
    """In lower case, with single spaces. All but its commonest characters share one symbol."""
    from pydoc_data.topics import topics

    text = " ".join(
        (read_text(path) if path else " ".join(dict.fromkeys(" ".join(topics.values()).splitlines()))).lower().split()
    )
    common = {character: symbol for symbol, (character, _) in enumerate(Counter(text).most_common(CHARACTERS), 1)}
    symbols = np.array(
        [common.get(character, 0) for character in text[: (LINE + 1) * min(len(text) // (LINE + 1), MOST_LINES)]], int
    )
    lines = np.unique(symbols.reshape(-1, LINE + 1), axis=0)
    if len(lines) < LEAST_SEQUENCES:
        raise InputError(f"{path} is too short. Give a text of at least {LEAST_SEQUENCES * (LINE + 1)} characters.")
    return Text(lines, f"The text of {Path(path).name}" if path else "The help topics that come with Python")


def on_text(text: Text, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    return _measures(Sequences(text.lines[:, :-1], text.lines[:, 1:]), CellExperiment.parse(settings), seed, folder)


def on_copying(_: None, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    """Some symbols, blanks and a signal; and then the same symbols are wanted. No two examples are alike."""
    numbers = np.random.default_rng(0).permutation(SYMBOLS**COPIED)[:EXAMPLES]
    shown = np.column_stack(np.unravel_index(numbers, [SYMBOLS] * COPIED))
    inputs = np.pad(shown, ((0, 0), (0, WAIT + COPIED)), constant_values=SYMBOLS)
    inputs[:, COPIED + WAIT - 1] = SYMBOLS + 1
    targets = np.pad(shown, ((0, 0), (COPIED + WAIT, 0)), constant_values=-1)
    return _measures(Sequences(inputs, targets), CellExperiment.parse(settings), seed, folder)


def _measures(sequences: Sequences, own: CellExperiment, seed: int, folder: Path) -> dict[str, Any]:
    """Every cell is tested from the same fresh seeds, which are others for each seed of the study."""
    if not (cell := FIXED.get(own.cell)):
        generations = own.generations if own.cell == "evolved" else 1
        cell = evolve_cell(
            sequences, training=own.training, generations=generations, seed=seed, out=folder / "run", report=False,
            population=own.population * own.generations // generations,
        ).cell  # fmt: skip
        if own.cell == "evolved":
            cell.figure().savefig(folder / PICTURE, dpi=150)
    seeds = range(RETRAININGS * seed, RETRAININGS * (seed + 1))
    return {LOSS: float(np.median(compare_cells({"": cell}, sequences, own.training, seeds)[""])), "cell": cell.formula}
