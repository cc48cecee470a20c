"""One arm of a study with one seed: what a worker is sent."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phenogym.agents import NamedAgent
from phenogym.experiments.declaration import Arm, Budget, Study
from phenogym.runs.folder import RunFolder
from phenogym.tasks.task import Task

Row = dict[str, Any]
"""What was measured of a replicate, by metric. Its ``curve`` has the progress and the return at each point."""
PICTURE = "picture.png"
"""What an experiment may leave in its folder, for the study's page."""
FAILED = "failed"
"""The key under which a row says why it has no measures."""


@dataclass(frozen=True)
class Replicate:
    study: Study
    budget_name: str
    name: str
    """The arm's."""
    seed: int
    out: Path
    agent: NamedAgent | None = None
    task: Task | None = None
    """The arm's agent and environment, which a worker may not know by their names."""
    inherited: dict[str, Any] | None = None
    """All the settings of the arm's earlier runs, in place of any preset."""
    options: dict[str, Any] | None = None
    """Of the environment in its earlier runs, below the arm's own."""

    def __str__(self) -> str:
        return f"{self.name} with seed {self.seed}"

    def row(self, values: Mapping[str, Any]) -> Row:
        return {"arm": self.name, "seed": self.seed, **values}

    @property
    def arm(self) -> Arm:
        return self.study.arms[self.name]

    @property
    def budget(self) -> Budget:
        return self.study.budgets[self.budget_name]

    @property
    def folder(self) -> RunFolder:
        return RunFolder(folder_of(self.out, self.name, self.seed))

    @property
    def env(self) -> str | Task:
        return self.task or self.arm.env or self.study.arms[self.arm.after or self.name].env or self.study.env

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return (self.options or {}) | self.arm.env_kwargs | dict.fromkeys(self.study.seeded_options, self.seed)

    @property
    def settings(self) -> dict[str, Any]:
        return self.budget.settings_of(self.arm)

    def resolved_task(self) -> Task:
        return Task.resolve(self.env, self.env_kwargs)


def folder_of(out: Path, arm: str, seed: int) -> Path:
    return out / arm / f"seed-{seed}"
