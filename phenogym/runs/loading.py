"""Finding a stored policy: a file, a run's champion, or one of the zoo's."""

from pathlib import Path
from typing import Any

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import unknown
from phenogym.runs.folder import RunFolder
from phenogym.settings import ASSETS, read_toml

ZOO = ASSETS / "zoo"
ZOO_PREFIX = "zoo:"


def zoo() -> dict[str, dict[str, Any]]:
    """Each pretrained policy's ``command``, ``cost`` and ``score``, by the name that `load_policy` takes."""
    return {ZOO_PREFIX + name: entry for name, entry in read_toml(ZOO / "index.toml").items()}


def load_policy(source: str | Path) -> EvolvedPolicy:
    """Load a policy file, a run folder's champion or ``zoo:NAME``. This runs no code, and makes no environment."""
    if isinstance(source, str) and source.startswith(ZOO_PREFIX):
        if source not in zoo():
            raise unknown("policy", source, zoo())
        source = ZOO / f"{source.removeprefix(ZOO_PREFIX)}.npz"
    path = Path(source).expanduser()
    return EvolvedPolicy.load(RunFolder(path).champion if path.is_dir() else path)
