"""A file of settings, as users give one with ``--config``: their own, a run's, or neat-python's."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from phenogym.agents import OURS, PLUGIN
from phenogym.config import neat_python
from phenogym.config.run import RUN, RunConfig, pop_table
from phenogym.config.training import TrainingSettings
from phenogym.errors import InputError
from phenogym.settings import parse_toml, read_text, untagged
from phenogym.storage.migrations import upgraded_config


@dataclass(frozen=True)
class SettingsFile:
    path: str | Path | None = None
    values: dict[str, Any] = field(default_factory=dict)
    env_kwargs: dict[str, Any] = field(default_factory=dict)
    env: Any = None
    agent: Any = None
    """What the file says that it is for, as a run's own does."""
    is_complete: bool = False
    """Whether it is a run's own, which lists all that the run had. No preset then adds what that run did without."""

    @classmethod
    def read(cls, path: str | Path | None) -> Self:
        if path is None:
            return cls()
        text = read_text(path)
        if neat_python.is_neat_python(text):
            return cls(path, neat_python.read_ini(text, path))
        values = parse_toml(text, path)
        if is_complete := "format_version" in values:
            try:
                values = upgraded_config(values)
            except InputError as error:
                raise InputError(f"Cannot load {path}: {error}") from None
        values = untagged(values)
        values.pop("format_version", None)
        env, agent, provenance = (values.pop(key, None) for key in ("env", "agent", "provenance"))
        if isinstance(agent, str) and isinstance(provenance, dict) and "plugin" in provenance:
            agent = (PLUGIN if provenance["plugin"] else OURS) + agent
        return cls(path, values, pop_table(values, "env_kwargs"), env, agent, is_complete)

    def without_the_runs(self) -> dict[str, Any]:
        """Its `values` for a population, which has no budget and plays no episodes."""
        if isinstance(self.values, neat_python.Imported):
            return self.values
        return {key: value for key, value in self.values.items() if key not in (RUN, *TrainingSettings.model_fields)}

    def check_is_for(self, config: RunConfig) -> None:
        agent = self.agent.rpartition("/")[2] if isinstance(self.agent, str) else self.agent
        for key, named, actual in (("env", self.env, config.env), ("agent", agent, config.agent.name)):
            if named not in (None, actual):
                raise InputError(f"{self.path} is for {key} = {named!r}, not {actual!r}. Change or remove that line.")
