"""The settings that we ship for a task."""

from typing import Any, NamedTuple

from phenogym.agents import AGENTS, agent_type
from phenogym.envs import NAMESPACE, variants_of
from phenogym.evaluation.task import Task
from phenogym.settings import ASSETS, read_toml


class Preset(NamedTuple):
    name: str
    """Its file and the table in it, such as ``Quadruped-v0 [hyperneat]``. Empty if the task has none."""
    shared: dict[str, Any]
    """For any agent that has those settings."""
    own: dict[str, Any]
    """The agent's table."""


def preset_for(task: Task | None, agent: str) -> Preset:
    """A task's variants share its preset. A subclass of one of our agents has that agent's table."""
    namespace, _, name = variants_of(task.known_as)[0].rpartition("/") if task else ("", "", "")
    path = ASSETS / "presets" / f"{name}.toml"
    if namespace != NAMESPACE or not path.exists():
        return Preset("", {}, {})
    table, ancestor = read_toml(path), _nearest_of_ours(agent)
    shared = {key: value for key, value in table.items() if not isinstance(value, dict)}
    if ancestor not in table:
        return Preset(name, shared, {})
    # What a subclass has dropped from its settings, or given a default of its own, stays as it chose.
    ours, theirs = (agent_type(one).Settings.model_fields for one in (ancestor, agent))
    own = {
        key: value
        for key, value in table[ancestor].items()
        if key not in ours or (key in theirs and theirs[key].default == ours[key].default)
    }
    return Preset(f"{name} [{ancestor}]", shared, own)


def _nearest_of_ours(agent: str) -> str:
    if agent in AGENTS:
        return agent
    names = {f"phenogym.{place}": name for name, place in AGENTS.items()}
    places = (f"{kind.__module__}:{kind.__qualname__}" for kind in agent_type(agent).__mro__)
    return next((names[place] for place in places if place in names), "")
