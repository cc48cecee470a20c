"""What a user asks of a new run: its agent, where it starts, its settings and its folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from phenogym.agents import agent_type
from phenogym.agents.attention.agent import AttentionSettings
from phenogym.agents.base import Agent
from phenogym.agents.layers.agent import ImageSettings
from phenogym.errors import InputError
from phenogym.populations import neat_python
from phenogym.populations.sources import read_start
from phenogym.populations.starts import Start, agent_name
from phenogym.runs.config import in_our_words, pop_table
from phenogym.runs.folder import RunFolder
from phenogym.runs.settings import TrainingSettings
from phenogym.search.settings import SearchSettings
from phenogym.search.strategies.settings import StrategySettings
from phenogym.settings import Settings, overlaid, parse_toml, read_text, untagged
from phenogym.storage import unused_path

# The settings that presets may turn on, and that the first release did not have.
LATER = ("validation_share", "alive_bonus", "keep_playing", "training_env_kwargs", "return_cap")
LATER_OF_AGENTS: dict[type[Settings], tuple[str, ...]] = {
    SearchSettings: ("scale_observations",),
    StrategySettings: ("sigma_decay", "starts"),
    ImageSettings: ("repeat",),
    AttentionSettings: ("coarse_units", "mirror"),
}


@dataclass(frozen=True)
class Request:
    agent: str
    start: Start | None
    start_name: str | None
    """What `start` was read from, unless it was given as an object."""
    values: dict[str, Any]
    env_kwargs: dict[str, Any]
    config: str | Path | None
    named: dict[str, Any]
    """The ``env`` and ``agent`` that the file `config` says it is for, as a run's own does."""

    @classmethod
    def read(
        cls, agent: str | type[Agent] | None, start_from: Any, config: str | Path | None, settings: Mapping[str, Any]
    ) -> Self:
        """`settings`, over those in the file `config`."""
        values = {} if config is None else _read_settings(config)
        version, _ = values.pop("format_version", None), values.pop("provenance", None)
        named: dict[str, Any] = {key: values.pop(key) for key in ("env", "agent") if key in values}
        env_kwargs, agent = pop_table(values, "env_kwargs"), named.get("agent") if agent is None else agent
        agent = neat_python.agent_for({**values, **settings}) if agent is None and start_from is None else agent
        layers = (values, dict(settings))
        if agent is None or "start_from" not in agent_type(agent_name(agent, None)).Settings.model_fields:
            in_file, in_settings = (layer.pop("start_from", None) for layer in layers)
            start_from = next((one for one in (start_from, in_settings, in_file) if one is not None), None)
        start, name = read_start(start_from), str(start_from) if isinstance(start_from, str | Path) else None
        agent = agent_name(agent, start)
        values = overlaid(
            _left_unsaid(agent) if version == 1 else {}, *(in_our_words(layer, agent) for layer in layers)
        )
        return cls(agent, start, name, values, env_kwargs, config, named)

    def placed(self, env: str, stem: str, out: str | Path | None) -> tuple[RunFolder, dict[str, Any]]:
        """The run's folder, which is vacant, and its settings."""
        for key, actual in (("env", env), ("agent", self.agent)):
            if self.named.get(key, actual) != actual:
                raise InputError(
                    f"{self.config} is for {key} = {self.named[key]!r}, not {actual!r}. Change or remove that line."
                )
        folder = RunFolder(out or unused_path(Path("runs"), f"{stem}-{self.agent}-seed{self.values.get('seed', 0)}"))
        folder.check_vacant()
        return folder, self.values | ({"start_from": self.start_name or str(folder.start)} if self.start else {})


def _left_unsaid(agent: str) -> dict[str, Any]:
    """A run's file of format 1 lists all settings but those that came later, which were off."""
    own = agent_type(agent).Settings
    later = {name: TrainingSettings.model_fields[name].default for name in LATER if name not in own.model_fields}
    for base, names in LATER_OF_AGENTS.items():
        later |= {name: own.model_fields[name].default for name in names if issubclass(own, base)}
    return later


def _read_settings(path: str | Path) -> dict[str, Any]:
    text = read_text(path)
    return neat_python.read_ini(text, path) if neat_python.is_neat_python(text) else untagged(parse_toml(text, path))


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
