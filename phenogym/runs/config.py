"""A run's settings, from defaults, the environment's preset, the user's file and arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

import tomli_w
from pydantic import Field, model_validator

from phenogym.agents import agent_type
from phenogym.envs import NAMESPACE, variants_of
from phenogym.errors import InputError, unknown
from phenogym.evaluation.api import MAX_SEED
from phenogym.evaluation.learning import LearningAgent
from phenogym.evaluation.task import Task
from phenogym.runs.budget import UNITS, overlaid
from phenogym.settings import ASSETS, Settings, read_toml
from phenogym.storage import FORMAT_VERSION, check_version

LEARNING_STEPS = 1_000_000  # a preset's generations are meant for evolution
EpisodeCount = Annotated[int, Field(ge=1, le=100_000)]


class TrainingSettings(Settings):
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0
    """Fixes the search and the training episodes."""
    generations: Annotated[int, Field(ge=1, le=10_000_000)] | None = 200
    """The most generations to run. Giving any of the three budgets lifts those that are not given."""
    steps: Annotated[int, Field(ge=1, le=10**15)] | None = None
    """Stop after the generation that reaches this many environment steps, validation included."""
    seconds: Annotated[float, Field(gt=0, le=1e9)] | None = None
    """Stop after the generation that reaches this much CPU time, over all workers. It differs from run to run."""
    episodes: EpisodeCount = 3
    """Episodes for each genome, on seeds that a generation shares. A deterministic environment plays one."""
    validation_episodes: EpisodeCount = 100
    """Episodes on which the champion is chosen."""
    screening_episodes: EpisodeCount = 10
    """A challenger that trails the champion after this many validation episodes plays no more."""
    validate_every: Annotated[int, Field(ge=1)] = 1
    """Generations between challenges to the champion."""
    patience: Annotated[int, Field(ge=0)] = 0
    """A training episode is cut off after this many negative rewards running; 0 for never."""
    test_episodes: EpisodeCount = 100
    """Episodes on which the last champion is scored."""
    early_stop: bool = True
    """Stop once the champion solves the task."""
    target: float | None = None
    """The mean validation return that counts as solved, in place of the environment's own criterion."""
    timeout: Annotated[float, Field(gt=0, le=1e6)] | None = None
    """Seconds that an episode may take; see `evaluate`."""
    tensorboard: bool = False
    """Also log the history for TensorBoard, in the run's folder."""

    @model_validator(mode="before")
    @classmethod
    def _one_budget(cls, values: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in values.items() if value is not None or name not in UNITS}
        return {"generations": None} | given if UNITS.keys() & given.keys() else given


CHANGEABLE = (*UNITS, "early_stop", "target", "test_episodes", "timeout", "tensorboard")
"""The settings that a resumed run may change, since no saved state depends on them."""


@dataclass(frozen=True)
class RunConfig:
    env: str
    agent: str
    env_kwargs: dict[str, Any]
    training: TrainingSettings
    settings: Settings

    @classmethod
    def for_task(cls, task: Task, agent: str, values: Mapping[str, Any]) -> Self:
        """`values` over the task's preset."""
        env_kwargs = {name: value for name, value in task.kwargs.items() if name != "render_mode"}
        try:
            tomli_w.dumps(env_kwargs)
        except TypeError as error:
            raise InputError(
                f"The environment's options cannot be saved with the run: {error}. Use numbers, text, lists and "
                "tables, or register an id that has those options built in."
            ) from None
        for name in values:
            if task.native and name in task.native[0].Options.model_fields:
                raise InputError(
                    f"{name} is an option of the environment. Give it with --env-set, or under [env_kwargs]."
                )
        return cls._parse(task.spec.id, agent, env_kwargs, overlaid(_preset(task, agent), values))

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        values = dict(table)
        for key in ("format_version", "env", "agent"):
            if key not in values:
                raise InputError(f"The key {key!r} is missing. Put it back.")
        check_version(values.pop("format_version"))
        return cls._parse(str(values.pop("env")), values.pop("agent"), pop_env_kwargs(values), values)

    @classmethod
    def _parse(cls, env: str, agent: str, env_kwargs: dict[str, Any], values: dict[str, Any]) -> Self:
        own, general = agent_type(agent).Settings, TrainingSettings.model_fields
        if taken := own.model_fields.keys() & {*general, "env", "agent", "env_kwargs", "format_version"}:
            raise InputError(f"The setting {min(taken)!r} of {agent} has the name of one of the run's own. Rename it.")
        for name in values:
            if name not in general and name not in own.model_fields:
                if isinstance(values[name], dict):
                    raise InputError(
                        f"There is no table [{name}]. Put settings at the top of the file, under no heading."
                    )
                if name == "population":
                    raise InputError(f"Unknown setting for {agent}: it has no population. Leave that out.")
                raise unknown(f"setting for {agent}:", name, [*general, *own.model_fields])
        training = TrainingSettings.parse({name: value for name, value in values.items() if name in general})
        settings = own.parse({name: value for name, value in values.items() if name not in general})
        return cls(env, agent, env_kwargs, training, settings)

    def table(self) -> dict[str, Any]:
        """Every setting, so that a later change of a default cannot alter the run."""
        return {
            "format_version": FORMAT_VERSION,
            "env": self.env,
            "agent": self.agent,
            **self.training.model_dump(mode="json", exclude_none=True),
            **self.settings.model_dump(mode="json", exclude_none=True),
            "env_kwargs": self.env_kwargs,
        }

    def changes(self, earlier: "RunConfig") -> dict[str, tuple[Any, Any]]:
        """What each setting that differs was, and is now."""
        now, then = _listed(self.table()), _listed(earlier.table())
        return {name: (then.get(name), now.get(name)) for name in now | then if then.get(name) != now.get(name)}

    def check_continues(self, earlier: "RunConfig") -> None:
        for name, (then, now) in self.changes(earlier).items():
            if name not in CHANGEABLE:
                raise InputError(
                    f"A run cannot go on with another {name}: it was {then!r:.60} and is now "
                    f"{now!r:.60}. Change it back, or start a new run. "
                    f"Only {', '.join(CHANGEABLE)} may change."
                )


def pop_env_kwargs(table: dict[str, Any]) -> dict[str, Any]:
    env_kwargs = table.pop("env_kwargs", {})
    if not isinstance(env_kwargs, dict):
        raise InputError("env_kwargs must be a table. Write [env_kwargs], with the options on the lines below it.")
    return env_kwargs


def _listed(value: Any) -> Any:
    """Tuples come back from a file as lists."""
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return [_listed(item) for item in value] if isinstance(value, list | tuple) else value


def _preset(task: Task, agent: str) -> dict[str, Any]:
    """A task's variants share its preset. Plain keys hold for any agent that has them; a table is one agent's."""
    kind, family = agent_type(agent), variants_of(task.spec.id)
    path = ASSETS / "presets" / f"{family[0].removeprefix(NAMESPACE + '/')}.toml"
    table = read_toml(path) if task.spec.namespace == NAMESPACE and path.exists() else {}
    known = TrainingSettings.model_fields | kind.Settings.model_fields
    shared = {name: value for name, value in table.items() if name in known and not isinstance(value, dict)}
    budget = {"steps": LEARNING_STEPS} if issubclass(kind, LearningAgent) else {}
    return overlaid(overlaid(shared, budget), table.get(agent, {}))
