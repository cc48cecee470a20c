"""Draws what a population offers to a run's report."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phenogym.envs.simulation import Simulation
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.populations.gene_pool import GenePool
from phenogym.reports import curves, progress, video
from phenogym.reports.page import Picture, Table
from phenogym.runs.folder import Record
from phenogym.search.base import Kept
from phenogym.search.settings import SIZE, search_settings
from phenogym.tasks.task import Task

MILESTONES = 4
MOST_LISTED = 30  # policies of a front


@dataclass
class SearchPictures:
    """A `Page`."""

    pool: GenePool
    history: list[Record]
    score: str
    """What fitness is called: a return, or a fitness."""
    task: Task | None
    drawable: bool
    notes: list[str]
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def figure(self, caption: str, figure: Any) -> None:
        self.pictures.append(Picture.of_figure(caption, figure))

    def species(self) -> None:
        self.figure("Species", curves.species_sizes(self.history))

    def behaviours(self, visits: np.ndarray, archive: np.ndarray) -> None:
        backdrop = None
        if self.task and self.task.native:
            with closing(self.task.open(1)) as simulation:
                backdrop = simulation.backdrop()
        self.figure("Where novelty search has been", progress.novelty_map(visits, archive, backdrop))

    def archive(self, elites: Kept, cells: np.ndarray, edges: Sequence[np.ndarray]) -> None:
        """Of a grid with more than two descriptors, the best elite over each cell of the first two."""
        shown = np.unique(cells[:, :2], axis=0, return_index=True)[1]
        kind = self.task.native.kind if self.task and self.task.native else Simulation
        has_room = self.drawable and progress.has_room_for_portraits(edges)
        frames = [self._last_frame(self.pool.members_of(elites).policy(index)) for index in shown] if has_room else []
        figure = progress.gallery(edges[:2], cells[shown, :2], elites.objectives[shown, 0], frames, kind, self.score)
        over = f": the best of its {len(cells):,} elites over the first two of {len(edges)} descriptors"
        self.figure("The archive of MAP-Elites" + over * (len(edges) > 2), figure)

    def front(self, front: Kept) -> None:
        named, values = search_settings(self.pool.blueprint.agent.settings).objectives, front.objectives.copy()
        named = tuple(sorted(named, key=lambda name: name == SIZE))  # which a population adds last
        names = [self.score, *(f"objective {n}" for n in range(2, values.shape[1] - len(named) + 1)), *named]
        for column, name in enumerate(named, len(names) - len(named)):
            if name == SIZE or name.startswith("-"):
                names[column], values[:, column] = name.removeprefix("-"), 0 - values[:, column]
        self.figure(f"The Pareto front: {len(values)} policies", progress.pareto_front(values, names))
        listed = np.unique(np.linspace(0, len(values) - 1, min(len(values), MOST_LISTED)).round().astype(int))
        lines = [[index, *(f"{value:.5g}" for value in values[index])] for index in listed]
        self.tables.append(Table("The Pareto front", ["index in run.front", *names], lines))

    def ancestors(self, line: Sequence[tuple[int, float, EvolvedPolicy]]) -> None:
        """The champion's first and last milestones, and those between that differ most from them in fitness."""
        agent = self.pool.blueprint.agent
        if not (line and (self.drawable or agent.diagrams(line[0][2].genome))):
            return
        scores = np.array([fitness for _, fitness, _ in line])
        chosen = {0, len(line) - 1}
        while len(chosen) < min(MILESTONES, len(line)):
            chosen.add(int(np.abs(scores[:, None] - scores[list(chosen)]).min(axis=1).argmax()))
        columns = [
            progress.Milestone(
                f"generation {generation}, {self.score} {fitness:.5g}",
                agent.diagrams(policy.genome)[:2],
                self._last_frame(policy) if self.drawable else None,
            )
            for generation, fitness, policy in (line[index] for index in sorted(chosen))
        ]
        self.figure("Milestones among the champion's ancestors", progress.lineage(columns))

    def _last_frame(self, policy: EvolvedPolicy) -> np.ndarray:
        assert self.task is not None
        return video.last_frame(policy, self.task)
