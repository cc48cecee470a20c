"""A run's settings, from defaults, the environment's preset, what it starts from, the user's file and arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import tomli_w

from phenogym.agents import agent_type, is_ours, stored_agent_type
from phenogym.errors import InputError, unknown
from phenogym.evaluation.task import Task
from phenogym.interface import CONVENTIONS, Interface
from phenogym.populations import neat_python
from phenogym.populations.presets import preset_for
from phenogym.populations.starts import Start
from phenogym.runs.settings import CHANGEABLE, YIELDING, TrainingSettings
from phenogym.settings import Settings, overlaid, tagged, untagged
from phenogym.storage import FORMAT_VERSION, check_version

FUNCTION_DEFAULTS = {"checkpoint_every": 0.5}  # a generation may take less time than saving it


class Provenance(Settings):
    """How a run came to be. Nobody sets these."""

    preset: str = ""
    handed: tuple[str, ...] = ()
    """Which of ``env``, ``wrappers`` and ``fitness`` were given as code, and so must be given again."""
    spaces: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Of a fitness function's networks."""
    conventions: int = CONVENTIONS
    """See `Interface`."""
    ours: bool = False
    """Whether the agent is ours, and not a plug-in."""


@dataclass(frozen=True)
class RunConfig:
    env: str
    """The id of the environment, or the name of the fitness function."""
    agent: str
    env_kwargs: dict[str, Any]
    training: TrainingSettings
    settings: Settings
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    def for_task(cls, task: Task, agent: str, values: Mapping[str, Any], start: Start | None = None) -> Self:
        """`values`, over the settings of `start`, over the task's preset."""
        kind, preset = agent_type(agent), preset_for(task, agent)
        known = TrainingSettings.model_fields | kind.Settings.model_fields
        for name in values.keys() - known.keys():
            if task.native and name in task.native.kind.Options.model_fields:
                raise InputError(
                    f"{name} is an option of the environment. Give it with --env-set, or under [env_kwargs]."
                )
        shared = {name: value for name, value in preset.shared.items() if name in known}
        chosen = overlaid(start.settings_for(agent) if start else {}, in_our_words(values, agent))
        values = overlaid(shared, kind.run_defaults, preset.own_under(chosen), chosen)
        env_kwargs = {name: value for name, value in task.kwargs.items() if name != "render_mode"}
        provenance = Provenance(preset=preset.name, handed=task.handed, ours=is_ours(agent))
        config = cls._parse(task.spec.id, agent, env_kwargs, values, provenance)
        try:
            tomli_w.dumps(config.table())
        except TypeError as error:
            raise InputError(
                f"The environment's options cannot be saved with the run: {error}. Use numbers, text, lists and "
                "tables, or give a function that makes the environment with those options built in."
            ) from None
        return config

    @classmethod
    def for_function(
        cls, name: str, interface: Interface, agent: str, values: Mapping[str, Any], start: Start | None = None
    ) -> Self:
        own = agent_type(agent).Settings.model_fields
        defaults = {key: value for key, value in FUNCTION_DEFAULTS.items() if key not in own}
        values = overlaid(defaults, start.settings_for(agent) if start else {}, values)
        provenance = Provenance(handed=("fitness",), spaces=interface.to_json(), ours=is_ours(agent))
        return cls._parse(name, agent, {}, values, provenance)

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        values = untagged(dict(table))
        for key in ("format_version", "env", "agent"):
            if key not in values:
                raise InputError(f"The key {key!r} is missing. Put it back.")
        check_version(version := values.pop("format_version"))
        provenance = Provenance.parse({"conventions": version} | pop_table(values, "provenance"), "key")
        if stored_agent_type(values["agent"], provenance.ours) is not agent_type(values["agent"]):
            raise InputError(f"Its agent is our {values['agent']!r}, which a plug-in of that name hides. Rename that.")
        return cls._parse(
            str(values.pop("env")), values.pop("agent"), pop_table(values, "env_kwargs"), values, provenance
        )

    @classmethod
    def _parse(
        cls, env: str, agent: str, env_kwargs: dict[str, Any], values: dict[str, Any], provenance: Provenance
    ) -> Self:
        own = agent_type(agent).Settings
        general = TrainingSettings.model_fields.keys() - (own.model_fields.keys() & YIELDING)
        if taken := own.model_fields.keys() & {*general, "env", "agent", "env_kwargs", "format_version", "provenance"}:
            raise InputError(f"The setting {min(taken)!r} of {agent} has the name of one of the run's own. Rename it.")
        for name in values:
            if name not in general and name not in own.model_fields:
                if isinstance(values[name], dict):
                    raise InputError(
                        f"There is no table [{name}]. Put settings at the top of the file, under no heading."
                    )
                if name == "population":
                    raise InputError(f"Unknown setting for {agent}: it has no population. Leave that out.")
                raise unknown(f"setting for {agent}:", name, [*sorted(general), *own.model_fields])
        training = TrainingSettings.parse({name: value for name, value in values.items() if name in general})
        settings = own.parse({name: value for name, value in values.items() if name not in general})
        return cls(env, agent, env_kwargs, training, settings, provenance)

    @property
    def has_environment(self) -> bool:
        return "fitness" not in self.provenance.handed

    def table(self) -> dict[str, Any]:
        """Every setting, so that a later change of a default cannot alter the run."""
        return dict(self._table)

    @cached_property
    def _table(self) -> dict[str, Any]:
        fields, training = type(self.settings).model_fields, self.training.model_dump(mode="json", exclude_none=True)
        training["curriculum"] = [tagged(stage.model_dump(exclude_none=True)) for stage in self.training.curriculum]
        training["training_env_kwargs"] = tagged(self.training.training_env_kwargs)
        settings = self.settings.stored()
        return {
            "format_version": FORMAT_VERSION,
            "env": self.env,
            "agent": self.agent,
            **{name: value for name, value in training.items() if name not in fields},
            **{name: tagged(value) for name, value in settings.items() if not value is fields[name].default is None},
            "env_kwargs": tagged(self.env_kwargs),
            "provenance": tagged(self.provenance.model_dump() | {"handed": [*self.provenance.handed]}),
        }

    def changes(self, earlier: "RunConfig") -> dict[str, tuple[Any, Any]]:
        """What each setting that differs was, and is now."""
        now, then = (_listed(untagged(config.table() | {"provenance": None})) for config in (self, earlier))
        return {name: (then.get(name), now.get(name)) for name in now | then if then.get(name) != now.get(name)}

    def check_continues(self, earlier: "RunConfig") -> None:
        for name, (then, now) in self.changes(earlier).items():
            if name not in CHANGEABLE:
                raise InputError(
                    f"A run cannot go on with another {name}: it was {then!r:.60} and is now "
                    f"{now!r:.60}. Change it back, or begin a new run with start_from. "
                    f"Only {', '.join(CHANGEABLE)} may change."
                )


def in_our_words(values: Mapping[str, Any], agent: str) -> dict[str, Any]:
    return neat_python.in_our_words(
        values, agent, TrainingSettings.model_fields | agent_type(agent).Settings.model_fields
    )


def pop_table(values: dict[str, Any], name: str) -> dict[str, Any]:
    table = values.pop(name, {})
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table. Write [{name}], with its keys on the lines below it.")
    return table


def _listed(value: Any) -> Any:
    """Format 1 stored a tuple as a list."""
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return [_listed(item) for item in value] if isinstance(value, list | tuple) else value
