"""Stored policies: a file, a run's champion, one of the zoo, or a genome from Picbreeder."""

from pathlib import Path
from typing import Any

from phenogym.agents.picbreeder.agent import Picbreeder, PicbreederSettings
from phenogym.agents.picbreeder.files import is_picbreeder, read_picbreeder
from phenogym.errors import InputError, unknown
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.settings import ASSETS, read_toml
from phenogym.storage.archives import CHAMPION, archive_kind
from phenogym.storage.migrations import SUCCESSORS
from phenogym.tasks.task import Task

ZOO = ASSETS / "zoo"
ZOO_PREFIX = "zoo:"
PICTURE, PICBREEDER_SIZE = "phenogym/Picture-v0", 256


def zoo() -> dict[str, dict[str, Any]]:
    """Each pretrained policy's ``command``, ``cost`` and ``score``, by the name that `load_policy` takes."""
    return {ZOO_PREFIX + name: entry for name, entry in read_toml(ZOO / "index.toml").items()}


def load_policy(source: str | Path) -> EvolvedPolicy:
    """Load a stored policy. This runs no code, and makes no environment.

    Args:
        source: The path of a policy file, of a run's folder or of a Picbreeder genome; or ``zoo:NAME``.

    Raises:
        InputError: There is no such policy, or its file is damaged.
    """
    if isinstance(source, str) and source.startswith(ZOO_PREFIX):
        if source in SUCCESSORS:
            raise InputError(f"{source} is retired with its environment. Use {SUCCESSORS[source]}.")
        if source not in zoo():
            raise unknown("policy", source, zoo())
        source = ZOO / f"{source.removeprefix(ZOO_PREFIX)}.npz"
    path = Path(source).expanduser()
    if is_picbreeder(path) and not archive_kind(path):
        return _picbreeder_policy(path)
    return EvolvedPolicy.load(path / CHAMPION if path.is_dir() else path)


def _picbreeder_policy(path: Path) -> EvolvedPolicy:
    picture, task = read_picbreeder(path), Task.resolve(PICTURE, {"size": PICBREEDER_SIZE})
    agent = Picbreeder(PicbreederSettings(colour=picture.colour), task.interface)
    return EvolvedPolicy.of(Blueprint.on(task, "picbreeder", agent), agent.load(picture.genome.arrays()))
