"""Aging evolution over cells, which are trained on images or looked up in a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.agents import OURS
from phenogym.architectures.images import Images, ImageTraining
from phenogym.architectures.space import CELLS, ConvolutionCell
from phenogym.architectures.tables import CellTable
from phenogym.errors import InputError, check_count, require
from phenogym.runs.continuing import SearchFolder
from phenogym.runs.outcomes import Run

SETTINGS = {"aging": True, "exact_mutations": True, "deterministic": True}
TEST_SEEDS = range(1, 4)  # a search trains every cell from seed 0


@dataclass(frozen=True)
class Architecture:
    """What `search_architectures` returns: the best `cell`, its scores, a `network` of it and the `run`."""

    cell: ConvolutionCell
    validation: float
    """What it scored in the search. It was chosen for this, so this flatters it."""
    test: float
    """From the table; or its accuracy on the test images, as the mean of three fresh trainings."""
    network: Any = field(repr=False)
    """The first of those, as a PyTorch module. None for a table."""
    run: Run = field(repr=False)


def search_architectures(
    data: Images | CellTable, *, evaluations: int = 200, population: int = 10, seed: int = 0,
    training: Mapping[str, Any] | None = None, workers: int = 1, out: str | Path | None = None,
    settings: Mapping[str, Any] | None = None, report: bool = True,
) -> Architecture:  # fmt: skip
    """Search for a cell of convolutions by aging evolution. A mutation changes one edge.

    Args:
        data: `phenogym.architectures.Images` to train each cell on, or a `CellTable` to look it up in.
        evaluations: How many cells are scored. One that comes again counts again, but is not trained again.
        population: Cells that are alive at once. The first are random, so as many as `evaluations` is random search.
        seed: Of the search.
        training: For images, settings of `ImageTraining`, such as ``{"updates": 500}``.
        workers: Processes to train cells in. To keep them busy, give `settings` as many ``aging_children``.
        out: A folder for the run. If it holds this run, that goes on.
        settings: Others of the run, or of the agent ``choices``.
        report: Whether to write ``report.html`` and ``cell.png``.

    Raises:
        InputError: A setting is wrong, PyTorch is missing, or the folder holds something else.
    """
    check_count("evaluations", evaluations, 2, 10**9)
    check_count("population", population, 2, evaluations)
    trainer = ImageTraining.parse(training or {}, "setting of training")
    if isinstance(data, Images):
        require("torch", "Training a cell on images", "torch")
    elif not isinstance(data, CellTable):
        raise InputError(f"Give phenogym.architectures.Images(images, labels) or CellTable(path), not {data!r:.60}.")
    elif training:
        raise InputError("The cells of a table are not trained. Leave out training.")
    known: dict[ConvolutionCell, float] = {}

    def cell_score(row: np.ndarray) -> float:
        cell = ConvolutionCell.of(row)
        if isinstance(data, CellTable):
            return data.scores[cell][0]
        if cell not in known:
            known[cell] = trainer.train(cell, data).accuracy(data.validation)
        return known[cell]

    folder = SearchFolder(
        out, "search_architectures", evaluations=evaluations, population=population, seed=seed,
        training=trainer.model_dump(), settings=dict(settings or {}),
    )  # fmt: skip
    defaults = SETTINGS | {"population": population}
    run = folder.evolved("run", cell_score, defaults, workers, report, agent=OURS + "choices", genome=CELLS)
    cell = ConvolutionCell.of(run.champion.solution)
    if report:
        cell.figure().savefig(folder.path / "cell.png", dpi=150)
    if isinstance(data, CellTable):
        return Architecture(cell, *data.scores[cell], None, run)
    networks = [trainer.train(cell, data, fresh) for fresh in TEST_SEEDS]
    return Architecture(
        cell, run.test.mean, float(np.mean([one.accuracy(data.test) for one in networks])), networks[0], run
    )
