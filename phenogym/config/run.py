"""All of a run's settings, once they are resolved, and the table that ``config.toml`` holds of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from phenogym.agents import NamedAgent, stored_agent
from phenogym.config.training import CHANGEABLE, TrainingSettings
from phenogym.errors import InputError, unknown
from phenogym.interface import Interface
from phenogym.policies.blueprint import Blueprint
from phenogym.settings import Settings, as_lists, overlaid, tagged, untagged
from phenogym.storage.migrations import FORMAT_VERSION, SUCCESSORS, upgraded_config

RUN = "run"
"""The table that always means the run's own settings. A bare name is the agent's, if it has a setting of that name.

So a setting that the run gains never takes a name from a plug-in.
"""
RESERVED = ("format_version", "env", "agent", "env_kwargs", "provenance", RUN)


class Provenance(Settings):
    """How a run came to be. Nobody sets these."""

    preset: str = ""
    given_as_code: tuple[str, ...] = ()
    """Which of ``env``, ``wrappers`` and ``fitness`` were given as code, and so must be given again."""
    spaces: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Of a fitness function's networks."""
    plugin: bool = False
    """Whether the agent is a plug-in, and not ours."""


class Values(NamedTuple):
    """Settings that are not yet checked, by whose they are."""

    run: dict[str, Any]
    agent: dict[str, Any]

    @classmethod
    def of(cls, values: Mapping[str, Any], agent: NamedAgent, has_run: bool = True) -> Self:
        """Sorts what a user or a file gave. Raises `InputError` for a name that is nobody's."""
        values, own = dict(values), agent.kind.Settings.model_fields
        general = TrainingSettings.model_fields if has_run else {}
        run = dict(pop_table(values, RUN)) if has_run else {}
        for name, value in values.items():
            if name not in own and name not in general:
                raise _unknown_setting(name, value, agent.name, [*sorted(general), *own])
        run = {name: value for name, value in values.items() if name not in own} | run
        return cls(run, {name: value for name, value in values.items() if name in own})

    def under(self, *layers: "Values") -> "Values":
        """Each over those before it."""
        own = {name: value for layer in (self, *layers) for name, value in layer.agent.items()}
        return Values(overlaid(self.run, *(layer.run for layer in layers)), own)


@dataclass(frozen=True)
class RunConfig:
    env: str
    """The id of the environment, or the name of the fitness function."""
    agent: NamedAgent
    env_kwargs: dict[str, Any]
    training: TrainingSettings
    settings: Settings
    provenance: Provenance

    @classmethod
    def parse(
        cls, env: str, agent: NamedAgent, env_kwargs: dict[str, Any], values: Values, provenance: Provenance
    ) -> Self:
        own = agent.kind.Settings
        if taken := own.model_fields.keys() & RESERVED:
            raise InputError(f"The setting {min(taken)!r} of {agent.name} is a key of every run's file. Rename it.")
        return cls(env, agent, env_kwargs, TrainingSettings.parse(values.run), own.parse(values.agent), provenance)

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        for key in ("format_version", "env", "agent"):
            if key not in table:
                raise InputError(f"The key {key!r} is missing. Put it back.")
        values = untagged(upgraded_config(table))
        provenance, env_kwargs = (
            Provenance.parse(pop_table(values, "provenance"), "key"),
            pop_table(values, "env_kwargs"),
        )
        _, env, name = (str(values.pop(key)) for key in ("format_version", "env", "agent"))
        agent = stored_agent(name, provenance.plugin)
        return cls.parse(env, agent, env_kwargs, Values.of(values, agent), provenance)

    @property
    def has_environment(self) -> bool:
        return "fitness" not in self.provenance.given_as_code

    def blueprint(self, interface: Interface) -> Blueprint:
        agent = self.agent.kind(self.settings, interface)
        return Blueprint(self.agent.name, agent, self.env, self.env_kwargs, self.provenance.given_as_code)

    def with_training(self, **changes: Any) -> Self:
        """For values that need no check."""
        return replace(self, training=self.training.model_copy(update=changes))

    @cached_property
    def values(self) -> Values:
        """Every setting, as a file holds it, so that a later change of a default cannot alter the run."""
        fields, run = type(self.settings).model_fields, self.training.model_dump(mode="json", exclude_none=True)
        run["curriculum"] = [tagged(stage.model_dump(exclude_none=True)) for stage in self.training.curriculum]
        run["training_env_kwargs"] = tagged(self.training.training_env_kwargs)
        own = self.settings.stored().items()
        return Values(run, {name: tagged(value) for name, value in own if not value is fields[name].default is None})

    def table(self) -> dict[str, Any]:
        (run, own), fields = self.values, type(self.settings).model_fields
        shadowed = {name: value for name, value in run.items() if name in fields}
        return {
            "format_version": FORMAT_VERSION,
            "env": self.env,
            "agent": self.agent.name,
            **{name: value for name, value in run.items() if name not in shadowed},
            **own,
            **({RUN: shadowed} if shadowed else {}),
            "env_kwargs": tagged(self.env_kwargs),
            "provenance": tagged(self.provenance.model_dump() | {"given_as_code": list(self.provenance.given_as_code)}),
        }

    def changes(self, earlier: "RunConfig") -> Iterator["Change"]:
        for is_the_runs, then, now in (
            (False, earlier._subject(), self._subject()),
            (True, earlier.values.run, self.values.run),
            (False, earlier.values.agent, self.values.agent),
        ):
            then, now = (as_lists(untagged(values)) for values in (then, now))
            for name in now | then:
                if then.get(name) != now.get(name):
                    yield Change(name, then.get(name), now.get(name), is_the_runs)

    def _subject(self) -> dict[str, Any]:
        agent = self.agent.full_name if self.agent.is_plugin else self.agent.name
        return {"env": self.env, "agent": agent, "env_kwargs": tagged(self.env_kwargs)}

    def check_continues(self, earlier: "RunConfig") -> None:
        for name, then, now, is_the_runs in self.changes(earlier):
            if not (is_the_runs and name in CHANGEABLE):
                raise InputError(
                    f"A run cannot go on with another {name}: it was {then!r:.60} and is now "
                    f"{now!r:.60}. Change it back, or begin a new run with start_from. "
                    f"Only {', '.join(CHANGEABLE)} may change."
                )


class Change(NamedTuple):
    name: str
    then: Any
    now: Any
    is_the_runs: bool
    """Whether it is a setting of the run itself."""


def pop_table(values: dict[str, Any], name: str) -> dict[str, Any]:
    table = values.pop(name, {})
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table. Write [{name}], with its keys on the lines below it.")
    return table


def _unknown_setting(name: str, value: Any, agent: str, known: list[str]) -> InputError:
    if isinstance(value, dict):
        return InputError(f"There is no table [{name}]. Put settings at the top of the file, under no heading.")
    if name == "population":
        return InputError(f"Unknown setting for {agent}: it has no population. Leave that out.")
    if SUCCESSORS.get(name) in known:
        return InputError(f"Unknown setting for {agent}: {name!r}. Its name is {SUCCESSORS[name]!r}.")
    return unknown(f"setting for {agent}:", name, known)
