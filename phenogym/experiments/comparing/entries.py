"""Runs under the labels that a comparison gives them. Only runs that differ in their seeds alone share both."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from phenogym.config.run import RUN
from phenogym.errors import InputError
from phenogym.evaluation.identity import Identity
from phenogym.experiments.comparing.sweeps import Point, shown
from phenogym.experiments.declaration import GENES
from phenogym.experiments.folder import MARKER
from phenogym.experiments.records import RunRecord
from phenogym.runs.folder import RunFolder

CURVE_KEYS = ("generation", "steps", "evaluations", "best", "mean", "champion")
_IRRELEVANT = ("seed", "env", "env_kwargs", "tensorboard", "timeout", "test_episodes", "checkpoint_every", "provenance")


class Entry(NamedTuple):
    env: str
    agent: str
    base: tuple[str, str]
    """Those two labels, without the swept values."""
    point: Point
    record: RunRecord

    def row(self, keys: Sequence[str] = ()) -> dict[str, Any]:
        """`keys` are those that are swept."""
        record, measures = self.record, self.record.measures()
        return self._with_columns(
            keys,
            test_return=record.score,
            steps=measures["steps"],
            seconds=round(float(record.seconds[-1]), 3),
            parameters=measures[GENES],
            folder=str(record.folder.absolute()),
            success=record.success,
            solved=record.solved,
            generations=measures["generations"],
        )

    def curve_rows(self, keys: Sequence[str]) -> list[dict[str, Any]]:
        return [
            self._with_columns(keys, **{key: line[key] for key in CURVE_KEYS}, seconds=round(seconds, 3))
            for line, seconds in zip(self.record.history, self.record.seconds.tolist(), strict=True)
        ]

    def _with_columns(self, keys: Sequence[str], **measures: Any) -> dict[str, Any]:
        row = {"env": self.env, "agent": self.agent, "seed": self.record.config.training.seed} | measures
        row |= {"base_env": self.base[0], "base_agent": self.base[1]}
        values = {f"swept_{key}" if key in row else key: self.point.get(key) for key in keys}
        return row | {
            key: shown(value) if isinstance(value, list | tuple | dict) else value for key, value in values.items()
        }


def find_runs(paths: Iterable[str | Path]) -> list[Path]:
    """Those in and under some folders."""
    folders: dict[Path, None] = {}
    for path in (Path(path).expanduser() for path in paths):
        found = sorted(file.parent.resolve() for file in path.rglob(RunFolder(path).history.name))
        if not found:
            raise InputError(f"There is no run in {path}. Give run folders, or folders that hold them.")
        folders |= dict.fromkeys(found)
    if not folders:
        raise InputError("There is nothing to compare. Give at least one run folder.")
    return list(folders)


def labelled_entries(records: Sequence[RunRecord]) -> list[Entry]:
    """An environment's label stands for one objective, and an agent's for one set of settings and one start."""
    groups: list[list[RunRecord]] = []
    for record in records:
        if group := next((group for group in groups if all(_share_objective(record, one) for one in group)), None):
            group.append(record)
        else:
            groups.append([record])
    identities = [group[0].identity for group in groups]
    names = _shortened([identity.name for identity in identities])
    envs = _labels(names, [identity.options for identity in identities])
    entries = {}
    for group, name, env, (_, options) in zip(
        groups, names, _told_apart([env for env, _ in envs], identities), envs, strict=True
    ):
        agents = _shortened([record.config.agent.full_name for record in group])
        labels = _labels(agents, [_settings(record, group) for record in group])
        for record, agent, (label, settings) in zip(group, agents, labels, strict=True):
            entries[record.folder] = Entry(env, label, (name, agent), options | settings, record)
    return [entries[record.folder] for record in records]


def _share_objective(one: RunRecord, other: RunRecord) -> bool:
    """Code that was never tried cannot be vouched for, unless a comparison ran both as seeds of one arm."""
    arm = one.folder.parent
    are_replicates = arm == other.folder.parent and (arm.parent.parent / MARKER).exists()
    return one.identity.is_known_to_be(other.identity) or (
        are_replicates and not one.identity.difference(other.identity)
    )


def _shortened(names: Sequence[str]) -> list[str]:
    """Without their namespaces, where that leaves them apart."""
    short = {name: name.rpartition("/")[2] for name in names}
    counts = Counter(short.values())
    return [short[name] if counts[short[name]] == 1 else name for name in names]


def _told_apart(labels: Sequence[str], identities: Sequence[Identity]) -> list[str]:
    """Objectives that share a name and options differ in their code: by their wrappers' names, or else by a number."""
    layers = [identity.fingerprint.layers if identity.fingerprint else () for identity in identities]
    named = []
    for label, own in zip(labels, layers, strict=True):
        others = [other for namesake, other in zip(labels, layers, strict=True) if namesake == label and other]
        telling = [layer for layer in own if any(layer not in other for other in others)]
        named.append(f"{label} in {', '.join(telling)}" if telling else label)
    return [
        f"{label}, objective {named[:place].count(label) + 1}" if named.count(label) > 1 else label
        for place, label in enumerate(named)
    ]


def _settings(record: RunRecord, group: Sequence[RunRecord]) -> dict[str, Any]:
    """A start is known by its genomes, since a file may have changed, or moved, between two runs."""
    own = record.config.settings.model_fields_set
    table = {key: value for key, value in record.config.table().items() if key in own or key not in _IRRELEVANT}
    table[RUN] = {key: value for key, value in table.get(RUN, {}).items() if key not in _IRRELEVANT}
    if record.start:
        sources = {one.start: one.config.training.start_from for one in reversed(group)}
        is_shared = list(sources.values()).count(sources[record.start]) > 1
        table["start_from"] = f"{sources[record.start]}{f' #{record.start[:6]}' * is_shared}"
    return table


def _labels(names: Sequence[str], options: Sequence[Mapping[str, Any]]) -> list[tuple[str, Point]]:
    """Each name, with the options in which it differs from its namesakes; and those options."""
    labels = []
    for name, own in zip(names, options, strict=True):
        others = [other for namesake, other in zip(names, options, strict=True) if namesake == name]
        telling = [key for key in sorted(own) if any(key not in other or other[key] != own[key] for other in others)]
        text = ", ".join(f"{key}={own[key]}" for key in telling)
        brief = text if len(text) <= 60 else f"variant {others.index(own) + 1}"
        labels.append((f"{name} ({brief})" if text else name, {key: own[key] for key in telling}))
    return labels
