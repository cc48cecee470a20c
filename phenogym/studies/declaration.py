"""A study as data: arms × seeds, and the published claims that they test."""

from typing import Any

from phenogym.errors import unknown
from phenogym.settings import ASSETS, Settings, read_toml

FOLDER = ASSETS / "studies"
SOLVED = "solved"
"""The one metric that is a yes or no. The others are ``evaluations``, ``return`` and the names of probes."""


class Arm(Settings):
    agent: str
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012


class Budget(Settings):
    seeds: int
    settings: dict[str, Any]
    """The same for every arm."""


class Probe(Settings):
    """A further score of each champion, with no more training, under other options of the environment."""

    env_kwargs: dict[str, Any]
    episodes: int = 1
    arms: tuple[str, ...] | None = None
    """The arms that it applies to, if not all."""


class Claim(Settings):
    """That one arm beats another on a metric; or, with `at_least`, that an arm's median reaches a value."""

    text: str
    metric: str
    arm: str
    beats: str | None = None
    gap: float | None = None
    """The published difference, where there is one."""
    at_least: float | None = None


class Study(Settings):
    title: str
    env: str
    method: str
    """How the set-up differs from the published one, and how the arms were tuned."""
    metrics: tuple[str, ...]
    """Those of the table and the figure."""
    arms: dict[str, Arm]
    budgets: dict[str, Budget]
    probes: dict[str, Probe] = {}  # noqa: RUF012
    claims: tuple[Claim, ...]


def study_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load_study(name: str) -> Study:
    if name not in study_names():
        raise unknown("study", name, study_names())
    return Study.parse(read_toml(FOLDER / f"{name}.toml"))
