"""Finding a stored policy."""

from pathlib import Path

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.runs.folder import RunFolder


def load_policy(source: str | Path) -> EvolvedPolicy:
    """Load a policy file, or a run folder's champion. This runs no code from the file, and makes no environment."""
    path = Path(source).expanduser()
    return EvolvedPolicy.load(RunFolder(path).champion if path.is_dir() else path)
