"""What to compare, as a user writes it."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from phenogym.agents import agent_type
from phenogym.config.resolving import resolve, start_source
from phenogym.config.run import RUN, pop_table
from phenogym.config.training import TrainingSettings
from phenogym.errors import InputError, unknown
from phenogym.experiments.comparing import sweeps
from phenogym.experiments.comparing.sweeps import OPTION_PREFIXES, Point
from phenogym.experiments.declaration import Arm, Budget, Study
from phenogym.populations.sources import read_start
from phenogym.settings import UNITS, Settings
from phenogym.storage.files import folder_name
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import Task

BUDGET = "comparison"
MOST_ARMS = 2_000
FIXED = {"seed", "early_stop", *UNITS}


class PlanEntry(Settings):
    label: Annotated[str, Field(max_length=200)] = ""
    """Its name in tables and figures: any text."""


class PlannedAgent(PlanEntry):
    agent: str
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)

    @property
    def name(self) -> str:
        return self.label or self.agent

    def has_setting(self, key: str) -> bool:
        return key.partition(".")[0] in {RUN, *TrainingSettings.model_fields, *self.own_settings}

    @property
    def own_settings(self) -> Collection[str]:
        return agent_type(self.agent).Settings.model_fields.keys()


class PlannedEnv(PlanEntry):
    env: str | Callable[..., Any]
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012
    wrappers: tuple[Callable[..., Any], ...] = ()

    @property
    def name(self) -> str:
        return self.label or re.split("[:/]", self.env if isinstance(self.env, str) else self.task.spec.id)[-1]

    @cached_property
    def task(self) -> Task:
        return Task.resolve(self.env, self.env_kwargs, self.wrappers)

    def may_have_option(self, key: str) -> bool:
        """Only our own environments list theirs."""
        native, name = self.task.native, sweeps.bare(key).partition(".")[0]
        return not native or name in (*native.kind.Options.model_fields, "max_episode_steps")


class Pairing(NamedTuple):
    """An agent on an environment, at one point of the sweep."""

    env: PlannedEnv
    agent: PlannedAgent
    options: Point
    settings: Point
    task: Task

    @property
    def labels(self) -> tuple[str, str]:
        return sweeps.labelled(self.env.name, self.options), sweeps.labelled(self.agent.name, self.settings)


class Plan(Settings):
    agents: Annotated[tuple[PlannedAgent, ...], Field(min_length=1, max_length=MOST_ARMS)]
    """Names, or tables with the keys agent, label and settings."""
    envs: Annotated[tuple[PlannedEnv, ...], Field(min_length=1, max_length=100)]
    """Ids, or tables with the keys env, label and env_kwargs."""
    seeds: Annotated[int, Field(ge=1, le=1_000)] = 3
    """How many runs each pair has, from seed 0 up."""
    steps: int | None = None
    """A budget of environment steps for each run."""
    seconds: float | None = None
    """Or one of CPU time."""
    generations: int | None = None
    """Or one of generations, which is fair only where they cost the same."""
    settings: dict[str, Any] = {}  # noqa: RUF012
    """For every agent."""
    sweep: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = {}  # noqa: RUF012
    """A list of values for each setting or option to vary. Every combination is run."""

    @field_validator("agents", "envs", mode="before")
    @classmethod
    def _from_names(cls, entries: Any, info: Any) -> Any:
        entries = [entries] if isinstance(entries, str) or callable(entries) else entries
        if not isinstance(entries, list | tuple):
            return entries
        return [
            {info.field_name[:-1]: entry} if isinstance(entry, str) or callable(entry) else entry for entry in entries
        ]

    @field_validator("sweep", mode="before")
    @classmethod
    def _plain_values(cls, sweep: Any) -> Any:
        if not isinstance(sweep, Mapping):
            return sweep
        return {
            key: [value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values]
            if isinstance(values, list | tuple | np.ndarray)
            else values
            for key, values in sweeps.flattened(sweep).items()
        }

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.budget) != 1:
            raise ValueError("Give a comparison one budget for every run: steps, seconds of CPU time, or generations.")
        for entries in (self.agents, self.envs):
            if twice := _repeated(entry.name.lower() for entry in entries):
                raise ValueError(f"{twice!r} is listed twice. Remove one, or give each a label of its own.")
        for key, values in self.sweep.items():
            if twice := _repeated(map(sweeps.shown, values)):
                raise ValueError(f"The sweep of {key} has {twice:.60} twice. Remove one.")
        if (count := len(self.agents) * len(self.envs) * math.prod(map(len, self.sweep.values()))) > MOST_ARMS:
            raise ValueError(f"That is {count:,} combinations; the limit is {MOST_ARMS:,}. Give fewer values.")
        return self

    @property
    def budget(self) -> dict[str, Any]:
        return {unit: getattr(self, unit) for unit in UNITS if getattr(self, unit) is not None}

    @cached_property
    def pairings(self) -> dict[str, Pairing]:
        """By the path of their folder. What lacks a swept key is run once, and not once for each of its values."""
        settings = {key: values for key, values in self.sweep.items() if self._is_setting(key)}
        options = {key: values for key, values in self.sweep.items() if key not in settings}
        pairings: dict[str, Pairing] = {}
        for env in self.envs:
            for point in sweeps.grid({key: values for key, values in options.items() if env.may_have_option(key)}):
                task = Task.resolve(env.env, sweeps.at(point, env.env_kwargs), env.wrappers) if point else env.task
                for entry in self.agents:
                    for own in sweeps.grid({key: values for key, values in settings.items() if entry.has_setting(key)}):
                        pairing = Pairing(env, entry, point, own, task)
                        if pairings.setdefault("/".join(map(folder_name, pairing.labels)), pairing) is not pairing:
                            raise InputError(f"{pairing.labels} is there twice. Give each a label of its own.")
        return pairings

    def _is_setting(self, key: str) -> bool:
        if not key.startswith(OPTION_PREFIXES) and any(entry.has_setting(key) for entry in self.agents):
            return True
        if any(env.may_have_option(key) for env in self.envs):
            return False
        models: list[type[Settings]] = [TrainingSettings, *(agent_type(entry.agent).Settings for entry in self.agents)]
        models += [env.task.native.kind.Options for env in self.envs if env.task.native]
        raise unknown("setting or option to sweep:", key, (name for model in models for name in model.model_fields))

    def tasks(self) -> dict[str, Task]:
        """Of each arm."""
        return {name: pairing.task for name, pairing in self.pairings.items()}

    def study(self) -> Study:
        """A misspelt name or setting is refused here, before anything is trained."""
        arms, shared = {}, {RUN: self.budget | {"early_stop": False}}
        for name, pairing in self.pairings.items():
            entry = pairing.agent
            settings = sweeps.at(pairing.settings, self.settings | entry.settings)
            try:
                if fixed := FIXED & {*settings.keys() - entry.own_settings, *pop_table(dict(settings), RUN)}:
                    raise InputError(f"The comparison sets {min(fixed)} for all runs. Take it out of the settings.")
                start = read_start(start_source(entry.agent, [settings]))
                config = resolve(Problem.of_task(pairing.task), entry.agent, [settings, shared], start)
            except InputError as error:
                raise InputError(f"{pairing.labels[1]} on {pairing.labels[0]}: {error}") from None
            arms[name] = Arm(
                agent=config.agent.full_name, env=config.env, env_kwargs=config.env_kwargs, settings=settings
            )
        budgets = {BUDGET: Budget(seeds=self.seeds, settings=shared)}
        return Study(title="", arms=arms, budgets=budgets, times_runs=True)


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
