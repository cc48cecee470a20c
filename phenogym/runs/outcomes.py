"""What users get of a run: `Progress` while it goes on, and a `Run` afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phenogym.evaluation.results import EvaluationResult
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.starts import Start
from phenogym.populations.gene_pool import Elite
from phenogym.populations.population import Population
from phenogym.populations.sources import start_of_run
from phenogym.runs.budget import Spent
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import Record, RunFolder
from phenogym.tasks.task import EnvLike, Wrappers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Progress:
    """What a run's callback is given after each generation."""

    def __init__(self, evolution: Evolution, record: Record, saved_folder: Callable[[], Path]) -> None:
        assert evolution.champion is not None and evolution.last is not None
        self.record = record
        """The generation's line of ``history.jsonl``."""
        self.spent: Spent = evolution.spent
        """The unit of the run's budget, how much of it is used, and its total."""
        self.champion: EvolvedPolicy = evolution.champion
        self.population: Population | None = evolution.trainer.population
        """The run's own, which has bred the next generation. Read it or save it. A baseline has None."""
        self.fitness: np.ndarray = evolution.last.fitness.copy()
        """Of each of `members`; for a baseline, of each training episode. A failure has minus infinity."""
        self.stopped = False
        self._members, self._saved_folder = evolution.last.members, saved_folder

    @property
    def members(self) -> Sequence[EvolvedPolicy]:
        """The generation that has just been scored."""
        return self._members.policies if len(self._members) else ()

    @property
    def folder(self) -> Path:
        """The run's folder, with this generation saved in it."""
        return self._saved_folder()

    def stop(self) -> None:
        """End the run after this generation, as if its budget were used up. `resume` goes on with it."""
        self.stopped = True


Callback = Callable[[Progress], object]


@dataclass(frozen=True)
class Run:
    """A run's outcome."""

    folder: Path
    champion: EvolvedPolicy
    solved: bool
    test: EvaluationResult = field(repr=False)
    """The champion's episodes on the test seeds. There are none for a run that `load_run` found unfinished."""
    history: list[Record] = field(repr=False)
    preset: str = field(default="", repr=False)
    """The preset that its settings began from, such as ``Quadruped-v1 [hyperneat]``; empty if none."""

    @cached_property
    def population(self) -> Population:
        """A copy of its last population, read from its folder, for a loop of your own."""
        return Population.load(self.folder)

    @property
    def front(self) -> list[Elite]:
        """Under several objectives, the policies that no other beats on all of them, the fittest first."""
        return self.population.front

    @property
    def elites(self) -> list[Elite]:
        """Under MAP-Elites, the best policy of each cell, the fittest first."""
        return self.population.elites

    def figures(self, env: EnvLike | None = None, wrappers: Wrappers = ()) -> "dict[str, Figure]":
        """Every picture of its report as a Matplotlib figure, by caption.

        `env` and `wrappers` are for a run that was given those as code, which its folder does not hold.
        """
        from phenogym.runs.report import gather  # matplotlib is slow to import

        return gather(self.folder, env, wrappers).figures()

    def as_start(self) -> Start:
        return start_of_run(self.folder)

    def _repr_html_(self) -> str:
        from phenogym.runs.report import outline  # matplotlib is slow to import

        return outline(self.folder).fragment()


def load_run(folder: str | Path) -> Run:
    """Read a run's folder, finished or not. This runs no code, and makes no environment.

    Args:
        folder: One that `train` or `evolve` wrote.

    Raises:
        InputError: The folder holds no run, or one of its files is damaged.
    """
    files = RunFolder(folder)
    config, history, result = files.read_config(), files.read_begun_history(), files.read_result()
    episodes = result["test"] if result else {"returns": [], "lengths": []}
    successes = np.array(result["successes"], bool) if result and result["successes"] else None
    test = EvaluationResult(np.array(episodes["returns"], float), np.array(episodes["lengths"], np.int64), successes)
    solved = bool(result and result["solved"])
    return Run(files.path, EvolvedPolicy.load(files.champion), solved, test, history, config.provenance.preset)
