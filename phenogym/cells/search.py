"""Evolving a cell for some sequences, and comparing cells fairly."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.cells.learning import CellNetwork, CellTraining
from phenogym.cells.sequences import Sequences
from phenogym.cells.trees import GRU, LSTM, Cell
from phenogym.cells.variation import ROWS, RecurrentCell, cell_of
from phenogym.config.resolving import given
from phenogym.errors import InputError
from phenogym.runs.continuing import SearchFolder
from phenogym.runs.outcomes import Run
from phenogym.storage.files import write_text

RATES = (0.25, 0.5, 1, 2, 4)  # times the learning rate
FRESH_SEEDS, TUNING_SEEDS = range(5), range(1_000, 1_002)
SETTINGS = {
    "episodes": 1, "validation_episodes": 4, "screening_episodes": 1, "test_episodes": 2, "checkpoint_every": 0,
}  # fmt: skip
"""An episode is one training, from a seed of its own."""


@dataclass(frozen=True)
class EvolvedCell:
    """What `evolve_cell` returns: the `cell` and its `run`."""

    cell: Cell
    run: Run = field(repr=False)
    sequences: Sequences = field(repr=False)
    training: CellTraining = field(repr=False)

    @cached_property
    def network(self) -> CellNetwork:
        """The cell, trained afresh at the learning rate that suits it."""
        return _retrained(self.cell, self.sequences, self.training, FRESH_SEEDS[:1])[0]

    @cached_property
    def losses(self) -> dict[str, float]:
        """On the test sequences: the medians of `compare_cells` for "evolved", "lstm" and "gru"."""
        cells = {"evolved": self.cell, "lstm": LSTM, "gru": GRU}
        losses = compare_cells(cells, self.sequences, self.training.model_dump())
        return {name: float(np.median(own)) for name, own in losses.items()}


def evolve_cell(
    sequences: Sequences, *, training: Mapping[str, Any] | None = None, generations: int = 20,
    population: int | None = None, seed: int = 0, workers: int = 1, out: str | Path | None = None,
    settings: Mapping[str, Any] | None = None, report: bool = True,
) -> EvolvedCell:  # fmt: skip
    """Evolve a recurrent cell. A cell's fitness is its loss on the validation sequences, after training by gradient.

    Args:
        sequences: What it should learn.
        training: Settings of `phenogym.cells.CellTraining`, such as ``{"units": 32}``.
        generations: Of the search.
        population: Cells in each; 30 if not given.
        seed: Of the search.
        workers: Processes to train cells in.
        out: A folder for the run, ``cell.txt`` and ``cell.png``. If it holds this run, that goes on.
        settings: Others of the run, or of the agent ``recurrent-cell``.
        report: Whether to draw the cell, and write the run's ``report.html``.

    Raises:
        InputError: A setting is wrong, or the folder holds something else.
    """
    if not isinstance(sequences, Sequences):
        raise InputError(f"Give phenogym.cells.Sequences(inputs, targets), not {sequences!r:.60}.")
    trainer, settings = CellTraining.parse(training or {}, "setting of training"), dict(settings or {})
    folder = SearchFolder(
        out, "evolve_cell", training=trainer.model_dump(), generations=generations, population=population, seed=seed,
        settings=settings,
    )  # fmt: skip

    def trained_cell(row: np.ndarray, seed: int) -> float:
        return -trainer.train(cell_of(row), sequences, seed).loss(sequences.validation)

    defaults = SETTINGS | given(population=population)
    run = folder.evolved("run", trained_cell, defaults, workers, report, agent=RecurrentCell, genome=ROWS)
    cell = cell_of(run.champion.solution)
    write_text(folder.path / "cell.txt", cell.formula + "\n")
    if report:
        cell.figure().savefig(folder.path / "cell.png", dpi=150)
    return EvolvedCell(cell, run, sequences, trainer)


def compare_cells(
    cells: Mapping[str, Cell | str],
    sequences: Sequences,
    training: Mapping[str, Any] | None = None,
    seeds: Iterable[int] = FRESH_SEEDS,
) -> dict[str, np.ndarray]:
    """Each cell's losses on the test sequences, at equal weights and training.

    Each gets the best of five learning rates, as chosen on the validation sequences from other seeds.

    Args:
        cells: Cells or their formulas, by name.
        sequences: What they should learn.
        training: Settings of `CellTraining`.
        seeds: Each cell is trained afresh from each.

    Raises:
        InputError: A setting is wrong.
    """
    if not (isinstance(cells, Mapping) and isinstance(seeds, Iterable)):
        raise InputError('Give the cells by name, as in {"lstm": LSTM}, and the seeds as a list or a range.')
    parsed, seeds = {name: one if isinstance(one, Cell) else Cell(one) for name, one in cells.items()}, list(seeds)
    trainer = CellTraining.parse(training or {}, "setting of training")
    return {
        name: np.array([network.loss(sequences.test) for network in _retrained(cell, sequences, trainer, seeds)])
        for name, cell in parsed.items()
    }


def _retrained(cell: Cell, sequences: Sequences, trainer: CellTraining, seeds: Iterable[int]) -> list[CellNetwork]:
    def loss_under(trainer: CellTraining) -> float:
        return sum(trainer.train(cell, sequences, seed).loss(sequences.validation) for seed in TUNING_SEEDS)

    rates = (trainer.model_copy(update={"learning_rate": share * trainer.learning_rate}) for share in RATES)
    tuned = min(rates, key=loss_under)
    return [tuned.train(cell, sequences, seed) for seed in seeds]
