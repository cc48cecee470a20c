"""`benchmark`, and the command that makes its references again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from phenogym.agents import OURS, imported_agent, named_agent
from phenogym.agents.base import Agent
from phenogym.errors import InputError, check_count, unknown
from phenogym.experiments.benchmarking.blind import Blind
from phenogym.experiments.benchmarking.digests import claim_for
from phenogym.experiments.benchmarking.entry import Entry
from phenogym.experiments.benchmarking.page import PAGE, replays_of, write_card
from phenogym.experiments.benchmarking.protocol import protocol
from phenogym.experiments.benchmarking.results import FILE, AgentResult, Results, TaskResult, references
from phenogym.experiments.replicates import Row
from phenogym.experiments.runner import run_study
from phenogym.policies.loading import ZOO_PREFIX
from phenogym.reports.page import Document
from phenogym.settings import Settings, read_toml
from phenogym.storage.files import folder_name
from phenogym.workers.cluster import executing

MOST_SEEDS = 1_000
OnRun = Callable[[int, int, Row], None]


class CardSettings(Settings):
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    task_settings: dict[str, dict[str, Any]] = {}  # noqa: RUF012

    def under(self, other: "CardSettings") -> "CardSettings":
        tasks = self.task_settings | other.task_settings
        merged = {name: self.task_settings.get(name, {}) | own for name, own in tasks.items()}
        return CardSettings(settings=self.settings | other.settings, task_settings=merged)


@dataclass(frozen=True)
class Card:
    """What `benchmark` found. A score of 0 is random play, and 1 the task's reference."""

    page: Path
    """The HTML file. The other files lie beside it."""
    scores: dict[str, float]
    """The mean over the seeds, for each task that the agent has finished a run of."""
    mean: float | None
    """Over the tasks that have no pictures. None unless it has every run of each."""
    unfit: dict[str, str]
    """Why the agent cannot play each task that it cannot."""
    failures: list[str]
    """Why each run that is left out is."""
    document: Document = field(repr=False, compare=False)

    def figures(self) -> dict[str, Figure]:
        """Every picture of its page as a Matplotlib figure, by caption."""
        return self.document.figures()

    def _repr_html_(self) -> str:
        return self.document.fragment()


def benchmark(
    agent: str | type[Agent],
    budget: str = "quick",
    tasks: Sequence[str] | None = None,
    seeds: int | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    task_settings: Mapping[str, Mapping[str, Any]] | None = None,
    config: str | Path | None = None,
    presets: bool = True,
    label: str | None = None,
    beside: Iterable[str | Path] = (),
    out: str | Path | None = None,
    workers: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    callback: OnRun | None = None,
) -> Card:
    """Train an agent on each task of the standard protocol, and set its scores beside ours. Call it again to resume.

    Args:
        agent: A name, a class, or ``MODULE:CLASS``.
        budget: ``"quick"`` or ``"full"``.
        tasks: The names of those to play. By default, all but ``doom``. The card keeps any others that `out` has.
        seeds: How many to play and show, counted from 0. By default the budget's.
        settings: The agent's, for every task.
        task_settings: Further settings, by the name of their task. The card marks a task with any as tuned.
        config: A TOML file with the tables ``settings`` and ``task_settings``, which the arguments override.
        presets: Whether the agent has its presets, and its own ``benchmark_settings``.
        label: Its name on the card.
        beside: Other cards of this version and budget to show, as their folders or their ``card.json``.
        out: The folder for the runs and the card. By default ``runs/benchmark-LABEL-BUDGET``.
        workers: How many runs go on at once. With `executor`, how many workers that has.
        executor: Does the runs in place of the local pool. Its workers must see the folder `out`.
        scheduler: The address of a Dask scheduler, whose workers then do them.
        callback: Given the runs done, their total, and the latest one's task (``arm``), seed and return.

    Raises:
        InputError: A name or a setting is wrong, no task fits the agent, or `out` holds runs of other settings or
            other code. Nothing has been trained.
    """
    protocol().check_budget(budget)
    if isinstance(agent, str) and agent.startswith(ZOO_PREFIX):
        raise InputError(f"The benchmark trains an agent. To score the policy {agent}, use `phenogym evaluate`.")
    named = imported_agent(agent)
    given = CardSettings.parse({"settings": settings or {}, "task_settings": task_settings or {}}, "argument")
    given = _configured(config).under(given) if config else given
    for source, table in (
        ("task_settings", given.task_settings),
        ("benchmark_settings", named.kind.benchmark_settings),
    ):
        try:
            protocol().chosen(list(table) or None)
        except InputError as error:
            raise InputError(f"The keys of {source} are tasks. {error}") from None
    cards = [beside] if isinstance(beside, str | Path) else beside
    others = [other for path in cards for other in Results.read(path, budget).agents]
    label = AgentResult.parse({"label": label or _label(named.name, presets), "tasks": {}}, "argument").label
    out = Path(out).expanduser() if out else Path("runs", folder_name(f"benchmark-{label}-{budget}"))
    with executing(scheduler, executor, workers) as (executor, workers):
        entry = Entry(named, budget, presets, given.settings, given.task_settings)
        result = _play(entry, label, tasks, seeds, out, workers, executor, callback)
    if (out / FILE).exists():  # so that playing one task does not take the others off the card
        result = result.over(Results.read(out, budget).agents[0])
    Results(protocol=protocol().version, budget=budget, agents=(result,)).write(out / FILE)
    document = write_card(budget, [result, *others], references(budget), replays_of(result, out), out)
    return Card(
        out / PAGE,
        scores={name: score.value for name in result.tasks if (score := result.score(name))},
        mean=mean.value if (mean := result.mean()) else None,
        unfit={name: own.unfit for name, own in result.tasks.items() if own.unfit},
        failures=result.failures,
        document=document,
    )


def make_references(
    budget: str, out: Path, workers: int, executor: Executor | None = None, callback: OnRun | None = None,
    label: str | None = None, tasks: Sequence[str] | None = None,
) -> Results:  # fmt: skip
    """Train the reference agents, each in a folder of its own. `out` gains their card, whose file is what ships.

    Given a `label` or `tasks`, only those are trained. The rest is as `out` has it, or else as it ships.
    """
    protocol().check_budget(budget)
    contestants = {_label(one.agent, one.presets): one for one in protocol().references}
    if label is not None and label not in contestants:
        raise unknown("reference", label, contestants)
    wanted, entries = protocol().chosen(tasks or list(protocol().tasks)), {}
    for name, one in contestants.items():
        if label in (None, name) and (played := [task for task in one.tasks if task in wanted]):
            entry = Entry(named_agent(Blind if one.agent == "blind" else OURS + one.agent), budget, one.presets, {}, {})
            entry.study(protocol().chosen(played), 1)  # so that a missing package is met before hours of training
            entries[name] = entry, played
    if not entries:
        raise InputError(f"The reference {label} plays none of {', '.join(wanted)}. Name another task.")
    earlier = Results.read(out, budget).agents if (out / FILE).exists() else references(budget)
    known = {agent.label: agent for agent in earlier}
    for name, (entry, played) in entries.items():
        result = _play(entry, name, played, None, out / folder_name(name), workers, executor, callback)
        known[name] = result.over(known[name]) if name in known else result
        agents = tuple(known[name] for name in contestants if name in known)
        (results := Results(protocol=protocol().version, budget=budget, agents=agents)).write(out / FILE)
    write_card(budget, [], results.agents, ([], []), out)
    return results


def _configured(path: str | Path) -> CardSettings:
    if loose := (table := read_toml(path)).keys() - CardSettings.model_fields.keys():
        raise InputError(f"{path}: put {min(loose)!r:.40} under [settings], or under [task_settings.TASK].")
    return CardSettings.parse(table, "key")


def _label(name: str, presets: bool) -> str:
    return name if presets else f"{name}-untuned"


def _play(
    entry: Entry, label: str, tasks: Sequence[str] | None, seeds: int | None, out: Path, workers: int,
    executor: Executor | None, callback: OnRun | None,
) -> AgentResult:  # fmt: skip
    chosen, seeds = protocol().chosen(tasks), protocol().seeds[entry.budget] if seeds is None else seeds
    check_count("seeds", seeds, 1, MOST_SEEDS)
    study, unfit = entry.study(chosen, seeds)
    if study is None:
        name, reason = next(iter(unfit.items()))
        raise InputError(f"{label} fits none of these tasks. On {name}: {reason}")
    claim_for(entry, study, out)
    rows = run_study(study, entry.budget, out, workers, callback, executor)
    results = {
        name: TaskResult(unfit=unfit[name]) if name in unfit else entry.result(name, rows, out) for name in chosen
    }
    return AgentResult(label=label, tasks=results)
