"""`evolve` for the functions that are built on it, which go on with their run when they are called again."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from phenogym.runs.folder import RunFolder
from phenogym.runs.outcomes import Run
from phenogym.runs.training import evolve, resume
from phenogym.storage.files import unused_path


def folder_for(out: str | Path | None, stem: str) -> Path:
    """The user's, or a new one under ``runs/``."""
    return Path(out).expanduser() if out else unused_path(Path("runs"), stem)


def evolve_or_resume(
    fitness: Callable[..., Any], out: Path, settings: Mapping[str, Any], workers: int, report: bool, **what: Any
) -> Run:
    """`what` is the agent and its spaces. A run that `out` holds is refused unless only its budget has changed."""
    if RunFolder(out).config.exists():
        return resume(out, fitness=fitness, settings=settings, workers=workers, report=report)
    return evolve(fitness, out=out, settings=settings, workers=workers, report=report, **what)
