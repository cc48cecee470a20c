"""A study as data: arms × seeds, and the published claims that they test."""

from typing import Any, Literal

from phenogym.errors import unknown
from phenogym.populations.sources import ZOO_PREFIX
from phenogym.settings import ASSETS, Settings, read_toml

FOLDER = ASSETS / "studies"
SOLVED = "solved"
"""The one metric that is a yes or no. The others are ``return``, ``steps``, the names of probes, and these."""
GENES = "parameters"
COSTS = ("generations", "evaluations")
"""Until a run was solved or stopped. Fewer are better."""
RANDOM = "random"
"""In place of an agent: random actions."""
KEPT, KEPT_EARLY = "kept", "kept after 20 trials"
"""Of an arm that recovers: its return as a share of that before the damage, at the end and early on."""
Recovery = Literal["unchanged", "evolve again", "start_from", "trial and error"]


class Arm(Settings):
    """An agent that is trained from each seed; or a policy of the zoo, for which each seed is one episode."""

    agent: str = ""
    after: str = ""
    """In place of an agent: the arm whose run this one takes up, under its own `env_kwargs`, such as a fault."""
    recovery: Recovery = "unchanged"
    """What it does with that run."""
    env: str = ""
    """In place of the study's."""
    seeds: int | None = None
    """In place of the budget's."""
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012
    group: str = ""
    """The arms of a group share a table and a row of the figure."""

    @property
    def pretrained(self) -> bool:
        return self.agent.startswith(ZOO_PREFIX)

    @property
    def trains(self) -> bool:
        return not (self.pretrained or self.after or self.agent == RANDOM)


class Budget(Settings):
    seeds: int
    episodes: int | None = None
    """Of a pretrained arm, in place of `seeds`; and of each probe, in place of its own."""
    trials: int = 20
    """The episodes that an arm may spend on recovering."""
    settings: dict[str, Any] = {}  # noqa: RUF012
    """The same for every arm."""
    by_agent: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """Settings that scale with the budget, but that only some agents have."""
    by_group: dict[str, dict[str, Any]] = {}  # noqa: RUF012

    def settings_of(self, arm: Arm) -> dict[str, Any]:
        return arm.settings | self.settings | self.by_agent.get(arm.agent, {}) | self.by_group.get(arm.group, {})


class Probe(Settings):
    """A further score of each champion, with no more training, in another environment or with other options."""

    env: str | None = None
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012
    episodes: int = 1
    kept: bool = False
    """Report the return as a share of the policy's mean test return."""
    info: str | None = None
    """A key of an episode's last info, to report in place of its return."""
    needs: str | None = None
    """A module without which the probe is left out."""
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
    needs_effect: str | None = None
    """A probe with `kept`, that measures the claim's treatment. If that costs under 5%, the claim is not tested."""


class Study(Settings):
    title: str
    heading: str = "published claim"
    """What its claims are."""
    env: str = ""
    """Where agents are trained. A pretrained policy brings its own."""
    seeded_options: tuple[str, ...] = ()
    """Options of the environment that are set to each run's seed."""
    method: str
    """How the set-up differs from the published one, and how the arms were tuned."""
    plan: str = ""
    """What the tables hold, where the usual words will not do. It may name {last}, {episodes}, {last_episode},
    {trials} and the budget's settings."""
    lists_seeds: bool = False
    """Whether the tables have a line for each run."""
    metrics: tuple[str, ...]
    """Those of the table and the figure."""
    arms: dict[str, Arm]
    budgets: dict[str, Budget]
    probes: dict[str, Probe] = {}  # noqa: RUF012
    claims: tuple[Claim, ...]
    published: dict[str, dict[str, dict[str, str]]] = {}  # noqa: RUF012
    """Further lines for the tables: by group, then by the line's name, then by metric."""

    def groups(self) -> dict[str, list[str]]:
        """The arms of each group."""
        groups: dict[str, list[str]] = {}
        for name, arm in self.arms.items():
            groups.setdefault(arm.group, []).append(name)
        return groups


def study_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load_study(name: str) -> Study:
    if name not in study_names():
        raise unknown("study", name, study_names())
    return Study.parse(read_toml(FOLDER / f"{name}.toml"))
