"""The settings that we ship for a task."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from phenogym.agents import NamedAgent, name_of_ours, stored_agent
from phenogym.config.training import TrainingSettings
from phenogym.envs import NAMESPACE, variants_of
from phenogym.networks.codec import ObservationCodec
from phenogym.settings import ASSETS, overlaid, read_toml
from phenogym.tasks.problem import Problem

FOLDER = ASSETS / "presets"
GENERAL, FUNCTION, EXAMPLES, GENOME = "general", "function", "examples", "genome"
LIKE = "like"
"""The key with which an agent's table takes over another agent's in the same file, and a file another file."""
OTHERWISE = "otherwise"
"""A table within an agent's, that replaces it once the user changes any of the settings in its ``if_changed``."""


class Preset(NamedTuple):
    name: str
    """Its file and the table in it, such as ``Quadruped-v1 [hyperneat]``."""
    shared: dict[str, Any]
    """For the run, and for any agent that has those settings from one of our classes."""
    own: dict[str, Any]
    """The agent's table."""
    yields: bool = False
    """Whether that table gives way, as a whole, to a search other than its own."""

    def own_under(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Step sizes and populations that suit one strategy do not suit another."""
        own = dict(self.own)
        fallback = dict(own.pop(OTHERWISE, {}))
        if any(chosen[key] != own.get(key) for key in fallback.pop("if_changed", ()) if key in chosen):
            return fallback
        other_search = chosen.get("search", self.own.get("search")) != self.own.get("search")
        return {} if self.yields and "search" in self.own and other_search else own


def preset_for(problem: Problem, agent: NamedAgent) -> Preset:
    """A task's variants share its preset. A subclass of one of our agents has that agent's table.

    Any task that is not ours has the general preset, below the one for its id if Gymnasium ships it. Fitness functions
    have one too, below that for tables of examples.
    """
    names, labels = _files_for(problem), []
    ancestor = agent.kind.presets_of or next(filter(None, map(name_of_ours, agent.kind.__mro__)), "")
    shared: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for name in names:
        table = read_preset(name)
        shared |= {key: value for key, value in table.items() if key not in agents_in(table)}
        mine = table.get(ancestor, {})
        own = overlaid(own, table.get(mine.get(LIKE), {}), {key: value for key, value in mine.items() if key != LIKE})
        labels.append(name.rpartition("/")[2] + f" [{ancestor}]" * (ancestor in table))
    label = ", over ".join(reversed(labels))
    if not ancestor:  # a network of the user's own may count on the observation's units
        shared = {key: value for key, value in shared.items() if key != "scale_observations" or EXAMPLES in names}
        return Preset(label, shared, {})
    # What a subclass has dropped from its settings, or given a default of its own, stays as it chose.
    ours, theirs = stored_agent(ancestor, False).kind.Settings.model_fields, agent.kind.Settings.model_fields
    changed = {key for key, field in ours.items() if key not in theirs or theirs[key].default != field.default}
    own = {key: _resolved(value, problem) for key, value in own.items() if key not in changed}
    return Preset(label, shared, own, bool({GENERAL, FUNCTION} & {*names}))


def agents_in(preset: Mapping[str, Any]) -> list[str]:
    """Those that have a table."""
    return [
        key for key, value in preset.items() if isinstance(value, dict) and key not in TrainingSettings.model_fields
    ]


def _resolved(value: Any, problem: Problem) -> Any:
    if not (isinstance(value, dict) and value.keys() & {"over_inputs", "times_inputs"}):
        return value
    (least, most), inputs = value["range"], ObservationCodec(problem.interface.observation_space).size
    scaled = value["over_inputs"] / max(inputs, 1) if "over_inputs" in value else value["times_inputs"] * inputs
    return round(min(max(scaled, least), most), 4)


def _files_for(problem: Problem) -> list[str]:
    if (task := problem.task) is None:
        schema = problem.interface.schema
        return [GENOME] if problem.interface.is_genome else [FUNCTION, *[EXAMPLES] * bool(schema and schema.targets)]
    namespace, _, name = variants_of(task.known_as)[0].rpartition("/")
    if namespace == NAMESPACE and (FOLDER / f"{name}.toml").exists():
        return [name]
    return [GENERAL, *[f"gymnasium/{name}"] * (not namespace and (FOLDER / f"gymnasium/{name}.toml").exists())]


@cache
def read_preset(name: str) -> dict[str, Any]:
    own = read_toml(FOLDER / f"{name}.toml")
    base = read_preset(own.pop(LIKE)) if LIKE in own else {}
    return base | own | {agent: overlaid(base.get(agent, {}), own[agent]) for agent in agents_in(own)}
