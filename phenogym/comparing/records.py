"""What a comparison reads from each run's folder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.comparing.sweeps import Point, shown
from phenogym.errors import InputError
from phenogym.runs.budget import seconds_of
from phenogym.runs.folder import RunFolder

CURVE_KEYS = ("generation", "steps", "evaluations", "best", "mean", "champion")


class Entry(NamedTuple):
    """A run, with the labels of its environment and its agent."""

    env: str
    agent: str
    folder: Path
    base: tuple[str, str]
    """Those labels without the swept values."""
    point: Point


@dataclass(frozen=True)
class Record:
    entry: Entry
    seed: int
    champion: EvolvedPolicy
    score: float
    """The champion's mean test return."""
    success: float | None
    """The share of its test episodes that succeeded, where the environment says."""
    solved: bool
    history: list[dict[str, Any]]
    curve: np.ndarray
    """The champion's validation return after each generation, and the steps and seconds used by then."""
    steps: np.ndarray
    seconds: np.ndarray
    cpu: bool
    """Whether the seconds are the CPU's, not the clock's."""

    @classmethod
    def read(cls, entry: Entry) -> Self:
        folder = RunFolder(entry.folder)
        seed, result, history = folder.read_config().training.seed, folder.read_result(), folder.read_history()
        if not (result and history):
            raise InputError(f"{folder.path} is unfinished. Resume it.")
        if result["test"]["mean"] is None:
            raise InputError(f"Test episodes of {folder.path} returned NaN or infinity, so it has no score.")
        timings = {timing["generation"]: timing for timing in folder.read_timings()}
        seconds = np.cumsum(
            [seconds_of(timings[line["generation"]]) if line["generation"] in timings else 0 for line in history]
        )
        curve, steps = (np.array([line[key] for line in history], float) for key in ("champion", "steps"))
        cpu = all("cpu" in timing for timing in timings.values())
        success = float(np.mean(result["successes"])) if result["successes"] else None
        outcome = result["test"]["mean"], success, result["solved"], history
        return cls(entry, seed, EvolvedPolicy.load(folder.champion), *outcome, curve, steps, seconds, cpu)

    def row(self, keys: Sequence[str] = ()) -> dict[str, Any]:
        """`keys` are those that are swept."""
        return self._with_columns(
            keys,
            test_return=self.score,
            steps=int(self.steps[-1]),
            seconds=round(float(self.seconds[-1]), 3),
            parameters=self.champion.agent.parameters(self.champion.genome),
            folder=str(self.entry.folder.absolute()),
            success=self.success,
            solved=self.solved,
            generations=len(self.history),
        )

    def curve_rows(self, keys: Sequence[str]) -> list[dict[str, Any]]:
        return [
            self._with_columns(keys, **{key: line[key] for key in CURVE_KEYS}, seconds=round(seconds, 3))
            for line, seconds in zip(self.history, self.seconds.tolist(), strict=True)
        ]

    def _with_columns(self, keys: Sequence[str], **measures: Any) -> dict[str, Any]:
        entry = self.entry
        row = {"env": entry.env, "agent": entry.agent, "seed": self.seed} | measures
        row |= {"base_env": entry.base[0], "base_agent": entry.base[1]}
        values = {f"swept_{key}" if key in row else key: entry.point.get(key) for key in keys}
        return row | {
            key: shown(value) if isinstance(value, list | tuple | dict) else value for key, value in values.items()
        }


def find_entries(paths: Iterable[str | Path]) -> tuple[list[Entry], list[str]]:
    """The runs in and under some folders, and why any cannot be read. Only runs that differ in their seeds alone share
    a label."""
    folders: dict[Path, None] = {}
    for path in (Path(path).expanduser() for path in paths):
        found = sorted(file.parent.resolve() for file in path.rglob(RunFolder(path).history.name))
        if not found:
            raise InputError(f"There is no run in {path}. Give run folders, or folders that hold them.")
        folders |= dict.fromkeys(found)
    if not folders:
        raise InputError("There is nothing to compare. Give at least one run folder.")
    configs, failures = [], []
    for folder in list(folders):
        try:
            configs.append(RunFolder(folder).read_config())
        except InputError as error:
            failures.append(str(error))
            del folders[folder]
    names = [config.env.rpartition("/")[2] for config in configs]
    envs, options = (
        zip(*_labels(names, [config.env_kwargs for config in configs]), strict=True) if configs else ((), ())
    )
    agents: dict[int, tuple[str, Point]] = {}
    for env in set(envs):
        places = [place for place, other in enumerate(envs) if other == env]
        tables = [configs[place].table() for place in places]
        ignored = ("seed", "env_kwargs", "tensorboard", "timeout", "test_episodes", "checkpoint_every", "provenance")
        settings = [{name: value for name, value in table.items() if name not in ignored} for table in tables]
        agents |= dict(zip(places, _labels([table["agent"] for table in tables], settings), strict=True))
    return [
        Entry(envs[n], agents[n][0], folder, (names[n], configs[n].agent), options[n] | agents[n][1])
        for n, folder in enumerate(folders)
    ], failures


def _labels(names: Sequence[str], options: Sequence[Mapping[str, Any]]) -> list[tuple[str, Point]]:
    """Each name, with the options in which it differs from its namesakes; and those options."""
    labels = []
    for name, own in zip(names, options, strict=True):
        others = [other for namesake, other in zip(names, options, strict=True) if namesake == name]
        telling = [key for key in sorted(own) if any(other.get(key) != own[key] for other in others)]
        text = ", ".join(f"{key}={own[key]}" for key in telling)
        brief = text if len(text) <= 60 else f"variant {others.index(own) + 1}"
        labels.append((f"{name} ({brief})" if text else name, {key: own[key] for key in telling}))
    return labels
