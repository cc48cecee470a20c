"""Reading what users give as `start_from`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from phenogym.baselines.learning import LearningAgent
from phenogym.config.run import RunConfig
from phenogym.errors import InputError
from phenogym.interface import Interface
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.loading import load_policy
from phenogym.policies.starts import Start
from phenogym.populations.files import load_pool
from phenogym.storage.archives import CHAMPION, CHECKPOINT, archive_kind


@runtime_checkable
class StartSource(Protocol):
    """A population or a run."""

    def as_start(self) -> Start: ...


def read_start(source: Any) -> Start | None:
    if source is None:
        return None
    if isinstance(source, StartSource):
        return source.as_start()
    if not isinstance(source, str | Path):
        sources = source if isinstance(source, list | tuple) else [source]
        return Start.of_policies([load_policy(one) if isinstance(one, str | Path) else one for one in sources])
    return replace(_read_path(source), source=str(source))


def _read_path(source: str | Path) -> Start:
    path = Path(source).expanduser()
    if path.is_dir():
        return start_of_run(path)
    match archive_kind(path):
        case "population":
            return load_pool(path)[0].as_start()
        case "start":
            return Start.load(path)
        case "checkpoint":
            return start_of_run(path.parent)
    return Start.of_policies([load_policy(source)])


def start_of_run(folder: Path) -> Start:
    champion = load_policy(folder)
    if isinstance(champion.agent, LearningAgent):
        return Start.of_policies([champion])
    if not (folder / CHECKPOINT).exists():
        raise InputError(f"{folder} has no {CHECKPOINT}. To start from its champion alone, give {folder / CHAMPION}.")
    return load_pool(folder)[0].as_start(champion)


def blueprint_for(config: RunConfig, interface: Interface, start: Start | None) -> Blueprint:
    return config.blueprint(start.interface_for(interface, config.env) if start else interface)
