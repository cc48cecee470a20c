"""A study as data: arms × seeds, and the published claims that they test."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from phenogym.agents import OURS
from phenogym.config.run import RUN
from phenogym.errors import InputError, unknown
from phenogym.policies.loading import ZOO_PREFIX
from phenogym.settings import ASSETS, Settings, read_toml
from phenogym.storage.files import folder_name

FOLDER = ASSETS / "studies"
SOLVED = "solved"
"""The one metric that is a yes or no. The others are ``return``, the names of probes, and these."""
GENES = "parameters"
COSTS = ("generations", "evaluations", "steps")
"""Until a run was solved or stopped."""
ERROR, LOSS = "error", "test loss"
LESS_IS_BETTER = (*COSTS, ERROR, GENES, LOSS)
MEASURED = ("return", SOLVED, GENES, *COSTS)
RANDOM, CONSTANT = "random", "best constant"
"""In place of an agent: random actions, and the one action that does best."""
KEPT, KEPT_EARLY = "kept", "kept after 20 trials"
"""Of an arm that recovers: its return as a share of that before the damage, at the end and early on."""
Recovery = Literal["unchanged", "evolve again", "start_from", "trial and error"]

Count = Annotated[int, Field(ge=1, le=100_000)]


class Arm(Settings):
    """An agent that is trained from each seed; or a policy of the zoo, for which each seed is one episode."""

    agent: str = ""
    """An agent's name, zoo:NAME, "random" for random actions, or "best constant" for the best single action."""
    experiment: str = ""
    """In place of an agent: one of our experiments, such as those on digits."""
    after: str = ""
    """In place of an agent: the arm whose run this one takes up, under its own `env_kwargs`, such as a fault."""
    recovery: Recovery = "unchanged"
    """What it does with that run."""
    env: str = ""
    """In place of the study's."""
    seeds: Count | None = None
    """In place of the budget's."""
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The agent's, below those of the budget."""
    tuned: bool = True
    """Whether the agent has its own table of the task's preset, and not only what that gives to all agents."""
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012
    """The environment's options."""
    group: str = ""
    """The arms of a group share a table and a row of the figure."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.agent, self.after, self.experiment))) != 1:
            raise ValueError("give it exactly one of agent, after and experiment.")
        return self

    @property
    def agent_name(self) -> str:
        """Without the ``phenogym/`` or ``plugin/`` of a full name."""
        return self.agent.rpartition("/")[2]

    @property
    def pretrained(self) -> bool:
        return self.agent.startswith(ZOO_PREFIX)

    @property
    def trains(self) -> bool:
        return not (self.pretrained or self.after or self.experiment or self.agent in (RANDOM, CONSTANT))


class Budget(Settings):
    seeds: Count
    """Runs of each arm, from seed 0 up."""
    episodes: Count | None = None
    """Of a pretrained arm, in place of `seeds`; and of each probe, in place of its own."""
    control_episodes: Count = 8
    """For each seed of a random or constant arm."""
    trials: Count = 20
    """The episodes that an arm may spend on recovering."""
    settings: dict[str, Any] = {}  # noqa: RUF012
    """The same for every arm."""
    by_agent: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """Settings that scale with the budget, but that only some agents have."""
    by_group: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """Settings for the arms of one group."""
    by_experiment: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """Settings for one experiment, by its name. The others are for agents."""

    def settings_of(self, arm: Arm) -> dict[str, Any]:
        if arm.experiment:
            return arm.settings | self.by_experiment.get(arm.experiment, {})
        own = self.by_agent.get(arm.agent, self.by_agent.get(arm.agent_name, {}))
        settings: dict[str, Any] = {}
        for layer in (arm.settings, self.settings, own, self.by_group.get(arm.group, {})):
            has_both = all(isinstance(table.get(RUN), dict) for table in (settings, layer))
            settings |= layer | ({RUN: settings[RUN] | layer[RUN]} if has_both else {})
        return settings


class Probe(Settings):
    """A further score of each champion, with no more training, in another environment or with other options."""

    env: str | None = None
    """In place of the arm's."""
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012
    """Over the arm's."""
    episodes: Count = 1
    """From seed 0 up, unless the budget says how many."""
    kept: bool = False
    """Report the return as a share of the policy's mean test return."""
    info: str | None = None
    """A key of an episode's last info, to report in place of its return."""
    needs: str | None = None
    """A module without which the probe is left out."""
    arms: tuple[str, ...] | None = None
    """The arms that it applies to, if not all."""

    @property
    def is_share(self) -> bool:
        return self.kept or self.info == "is_success"


class Claim(Settings):
    """That one arm beats another on a metric; or that an arm's median is `at_least` or `at_most` a value."""

    text: str
    """The claim in words."""
    metric: str = "return"
    """What it is judged on."""
    arm: str
    """The arm that it is about."""
    beats: str | None = None
    """The arm that this one should be ahead of."""
    within: Annotated[float, Field(gt=0)] | None = None
    """With `beats`: the two differ by less than this, in either direction."""
    gap: float | None = None
    """The published difference, where there is one."""
    at_least: float | None = None
    """In place of `beats`: the level that its median should reach."""
    at_most: float | None = None
    """In place of `beats`: the level that its median should not pass."""
    needs_effect: str | None = None
    """The name of a probe that has `kept`. The claim is tested only if that probe lowers the score by 5% or more."""
    question: str = ""
    """The claims on one question are corrected for their number. By default, a study has one question."""


class Study(Settings):
    title: str
    """The heading of its page."""
    heading: str = "claim"
    """The title of the column of claims."""
    env: str = ""
    """Where agents are trained. A pretrained policy brings its own."""
    seeded_options: tuple[str, ...] = ()
    """Options of the environment that are set to each run's seed."""
    data: str = ""
    """What its experiments read. For digits, that is an NPZ file or a folder of IDX files."""
    times_runs: bool = False
    """Compile kernels before each arm's first run, so that no run's timings include that."""
    method: str = ""
    """How the set-up differs from the published one, and how the arms were tuned."""
    plan: str = ""
    """What the tables hold, where the usual words will not do. It may name {last}, {episodes}, {last_episode},
    {seeds}, {trials} and the budget's settings."""
    lists_seeds: bool = False
    """Whether the tables have a line for each run."""
    metrics: Annotated[tuple[str, ...], Field(min_length=1)] = ("return",)
    """Those of the table and the figure."""
    against: str = ""
    """An option of the environment. The page then leads with each agent's first metric, plotted against that."""
    arms: Annotated[dict[str, Arm], Field(min_length=1)]
    """What is compared, by name."""
    budgets: Annotated[dict[str, Budget], Field(min_length=1)]
    """By name, for --budget."""
    probes: dict[str, Probe] = {}  # noqa: RUF012
    """Further metrics, by name."""
    claims: tuple[Claim, ...] = ()
    """Each gets a verdict."""
    published: dict[str, dict[str, dict[str, str]]] = {}  # noqa: RUF012
    """Further lines for the tables: by group, then by the line's name, then by metric."""

    def is_share(self, metric: str) -> bool:
        return metric in (SOLVED, KEPT, KEPT_EARLY) or (metric in self.probes and self.probes[metric].is_share)

    def groups(self) -> dict[str, list[str]]:
        """The arms of each group."""
        groups: dict[str, list[str]] = {}
        for name, arm in self.arms.items():
            groups.setdefault(arm.group, []).append(name)
        return groups


def study_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load_study(name: str) -> Study:
    """One of ours by its name, or a user's by the path of its TOML file."""
    if name in study_names():
        study = parse_study(read_toml(FOLDER / f"{name}.toml"), name)
        # A plug-in that has one of our names must not stand in for our agent.
        arms = {
            key: arm.model_copy(update={"agent": OURS + arm.agent}) for key, arm in study.arms.items() if arm.trains
        }
        return study.model_copy(update={"arms": study.arms | arms})
    if not (Path(name).suffix or Path(name).is_file()):
        raise unknown("study", name, study_names())
    study = parse_study(read_toml(path := Path(name).expanduser()), path)
    data = study.data and str((path.parent / Path(study.data).expanduser()).absolute())
    return study.model_copy(update={"data": data})


def parse_study(table: Mapping[str, Any], source: str | Path) -> Study:
    try:
        study = Study.parse(table, "key")
        _check_names(study)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return study


def _check_names(study: Study) -> None:
    """Every name that one part of a study has for another."""
    trained = [name for name, arm in study.arms.items() if arm.trains]
    for name, arm in study.arms.items():
        if (
            folder_name(name) != name
            or Path(name).suffix[1:].isalpha()
            or [other.lower() for other in study.arms].count(name.lower()) > 1
        ):
            raise InputError(
                f"The arm {name!r:.70} also names a folder. Give each its own, of letters, digits and dashes."
            )
        if arm.after and arm.after not in trained:
            raise unknown("trained arm", arm.after, trained)
        if not (arm.env or study.env or arm.pretrained or arm.experiment):
            raise InputError(f"The arm {name!r} has no environment. Give it, or the study, an env.")
    for env in (study.env, *(part.env or "" for parts in (study.arms, study.probes) for part in parts.values())):
        module, _, env_id = env.rpartition(":")
        if module:
            raise InputError(f'a file cannot import a module. Write "{env_id}" there, and add --import {module}.')
    if study.against and not any(study.against in study.arms[name].env_kwargs for name in trained):
        raise InputError(f"against is {study.against!r}, which no trained arm sets. Name a key of their env_kwargs.")
    if taken := study.probes.keys() & {*MEASURED, KEPT, KEPT_EARLY, "arm", "seed", "curve", "failed", "data"}:
        raise InputError(f"The probe {min(taken)!r} has the name of something that every run has. Rename it.")
    named = [name for probe in study.probes.values() for name in probe.arms or ()]
    for claim in study.claims:
        named += [claim.arm, *filter(None, [claim.beats])]
        if [claim.beats, claim.at_least, claim.at_most].count(None) != 2:
            raise InputError(f"The claim {claim.text!r:.60} needs exactly one of beats, at_least and at_most.")
        if claim.beats is None and (claim.within or claim.gap is not None):
            raise InputError(f"The claim {claim.text!r:.60} has within or gap, which compare two arms. Give it beats.")
        if claim.needs_effect and claim.needs_effect not in study.probes:
            raise unknown("probe", claim.needs_effect, study.probes)
        if claim.needs_effect and not study.probes[claim.needs_effect].kept:
            raise InputError(f"The probe {claim.needs_effect!r} is a claim's needs_effect. Give it kept = true.")
    if missing := next((name for name in named if name not in study.arms), None):
        raise unknown("arm", missing, study.arms)
    metrics = (*MEASURED, KEPT, KEPT_EARLY, *study.probes)
    for metric in (*study.metrics, *(claim.metric for claim in study.claims)):
        if metric not in metrics and not any(arm.experiment for arm in study.arms.values()):
            raise unknown("metric", metric, metrics)
