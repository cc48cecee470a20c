"""What to compare, as a user writes it."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from phenogym.agents import NAME
from phenogym.errors import InputError
from phenogym.evaluation.task import Task
from phenogym.runs.config import RunConfig
from phenogym.settings import UNITS, Settings
from phenogym.studies.declaration import Arm, Budget, Study

BUDGET = "comparison"


class Labelled(Settings):
    label: str = ""
    """Its name on the page and in the folder."""

    @field_validator("label")
    @classmethod
    def _fit_for_a_path(cls, label: str) -> str:
        if label and not NAME.fullmatch(label):
            raise ValueError(f"{label!r:.70} also names a folder. Use up to 64 letters, digits, dots and dashes.")
        return label


class Contender(Labelled):
    agent: str
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)

    @property
    def name(self) -> str:
        return self.label or self.agent


class Ground(Labelled):
    env: str | Callable[..., Any]
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012
    wrappers: tuple[Callable[..., Any], ...] = ()

    @property
    def name(self) -> str:
        return self.label or re.split("[:/]", self.env if isinstance(self.env, str) else self.task.spec.id)[-1]

    @cached_property
    def task(self) -> Task:
        return Task.resolve(self.env, self.env_kwargs, self.wrappers)


class Plan(Settings):
    agents: Annotated[tuple[Contender, ...], Field(min_length=1, max_length=30)]
    envs: Annotated[tuple[Ground, ...], Field(min_length=1, max_length=100)]
    seeds: Annotated[int, Field(ge=1, le=1_000)] = 3
    steps: int | None = None
    seconds: float | None = None
    settings: dict[str, Any] = {}  # noqa: RUF012
    """For every agent."""

    @field_validator("agents", "envs", mode="before")
    @classmethod
    def _from_names(cls, entries: Any, info: Any) -> Any:
        entries = [entries] if isinstance(entries, str) or callable(entries) else entries
        if not isinstance(entries, list | tuple):
            return entries
        return [
            {info.field_name[:-1]: entry} if isinstance(entry, str) or callable(entry) else entry for entry in entries
        ]

    @model_validator(mode="before")
    @classmethod
    def _no_generations(cls, values: dict[str, Any]) -> dict[str, Any]:
        if "generations" in values:
            raise ValueError("Agents' generations differ in cost. Give a comparison steps, or seconds of CPU time.")
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.steps is None) == (self.seconds is None):
            raise ValueError("Give a comparison one budget for every run: steps, or seconds of CPU time.")
        for names in ([entry.name.lower() for entry in self.agents], [entry.name.lower() for entry in self.envs]):
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"{twice!r} is listed twice. Remove one, or give each a label of its own.")
        for settings in (self.settings, *(entry.settings for entry in self.agents)):
            if fixed := settings.keys() & {"seed", "early_stop", *UNITS}:
                raise ValueError(f"The comparison sets {min(fixed)} for all runs. Take it out of the settings.")
        return self

    def tasks(self) -> dict[str, Task]:
        """Of each arm."""
        return {f"{ground.name}/{entry.name}": ground.task for ground in self.envs for entry in self.agents}

    def study(self) -> Study:
        """A misspelt name or setting is refused here, before anything is trained."""
        limit = {"steps": self.steps} if self.seconds is None else {"seconds": self.seconds}
        arms = {}
        for ground in self.envs:
            for entry in self.agents:
                settings = {"early_stop": False} | self.settings | entry.settings
                try:
                    config = RunConfig.for_task(ground.task, entry.agent, settings | limit)
                except InputError as error:
                    raise InputError(f"{entry.name} on {ground.name}: {error}") from None
                arm = Arm(agent=entry.agent, env=config.env, env_kwargs=config.env_kwargs, settings=settings)
                arms[f"{ground.name}/{entry.name}"] = arm
        budgets = {BUDGET: Budget(seeds=self.seeds, settings=limit)}
        return Study(title="", method="", metrics=(), claims=(), arms=arms, budgets=budgets)
