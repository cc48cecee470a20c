"""What a comparison reads from each run's folder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import InputError
from phenogym.runs.budget import seconds_of
from phenogym.runs.folder import RunFolder


class Entry(NamedTuple):
    """A run, with the labels of its environment and its agent."""

    env: str
    agent: str
    folder: Path


@dataclass(frozen=True)
class Record:
    entry: Entry
    seed: int
    champion: EvolvedPolicy
    score: float
    """The champion's mean test return."""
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
        return cls(entry, seed, EvolvedPolicy.load(folder.champion), result["test"]["mean"], curve, steps, seconds, cpu)

    def row(self) -> dict[str, Any]:
        return {
            "env": self.entry.env,
            "agent": self.entry.agent,
            "seed": self.seed,
            "test_return": self.score,
            "steps": int(self.steps[-1]),
            "seconds": round(float(self.seconds[-1]), 3),
            "parameters": self.champion.agent.parameters(self.champion.genome),
            "folder": str(self.entry.folder.absolute()),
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
    envs = _labels([config.env.rpartition("/")[2] for config in configs], [config.env_kwargs for config in configs])
    agents: dict[int, str] = {}
    for env in set(envs):
        places = [place for place, other in enumerate(envs) if other == env]
        tables = [configs[place].table() for place in places]
        ignored = ("seed", "env_kwargs", "tensorboard", "timeout", "test_episodes", "checkpoint_every", "provenance")
        settings = [{name: value for name, value in table.items() if name not in ignored} for table in tables]
        agents |= dict(zip(places, _labels([table["agent"] for table in tables], settings), strict=True))
    return [Entry(envs[place], agents[place], folder) for place, folder in enumerate(folders)], failures


def _labels(names: Sequence[str], options: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each name, with the options in which it differs from its namesakes."""
    labels = []
    for name, own in zip(names, options, strict=True):
        others = [other for namesake, other in zip(names, options, strict=True) if namesake == name]
        telling = [key for key in sorted(own) if any(other.get(key) != own[key] for other in others)]
        text = ", ".join(f"{key}={own[key]}" for key in telling)
        brief = text if len(text) <= 60 else f"variant {others.index(own) + 1}"
        labels.append(f"{name} ({brief})" if text else name)
    return labels
