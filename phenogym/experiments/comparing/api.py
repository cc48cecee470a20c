"""`compare` and `compare_runs`."""

import json
import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w
from matplotlib.figure import Figure

from phenogym.agents import named_agent, register_agent
from phenogym.agents.base import Agent
from phenogym.errors import InputError
from phenogym.evaluation.api import evaluate
from phenogym.evaluation.identity import is_close, this_machine
from phenogym.experiments.comparing.entries import Entry, find_runs, labelled_entries
from phenogym.experiments.comparing.page import PAPER, Evaluate, write_summary
from phenogym.experiments.comparing.plan import BUDGET, Plan
from phenogym.experiments.comparing.sweeps import flattened, labelled
from phenogym.experiments.records import RunRecord
from phenogym.experiments.replicates import FAILED, Row, folder_of
from phenogym.experiments.runner import run_study
from phenogym.reports.page import Document
from phenogym.runs.champions import REPLAYED
from phenogym.settings import as_lists, overlaid, read_toml, tagged
from phenogym.storage.files import check_vacant, unused_path
from phenogym.tasks.task import EnvLike, Task
from phenogym.workers.cluster import executing

FILES = ("comparison.html", "comparison.csv", "comparison.json", "curves.csv", PAPER)
OVERSHOOT = 1.5


@dataclass(frozen=True)
class Comparison:
    """What `compare` found."""

    page: Path
    """The HTML file. The other files lie beside it."""
    failures: list[str]
    """Why each run that is left out is."""
    results: dict[str, Any] = field(repr=False)
    """What the JSON file holds."""
    document: Document | None = field(default=None, repr=False, compare=False)

    @property
    def runs(self) -> list[dict[str, Any]]:
        """A row for each run, as in ``comparison.csv``. `pandas.DataFrame` takes them as they are."""
        return list(self.results["runs"])

    def figures(self) -> dict[str, Figure]:
        """Every picture of its page as a Matplotlib figure, by environment and caption."""
        return self.document.figures() if self.document else {}

    def _repr_html_(self) -> str | None:
        return self.document.fragment() if self.document else None


def compare(
    agents: Sequence[str | type[Agent] | Mapping[str, Any]] | None = None,
    envs: Sequence[EnvLike | Mapping[str, Any]] | None = None,
    *,
    seeds: int | None = None,
    steps: float | None = None,
    seconds: float | None = None,
    generations: int | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    out: str | Path = "runs/comparison",
    workers: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    callback: Callable[[int, int, Row], None] | None = None,
) -> Comparison:
    """Train every agent on every environment from several seeds, on an equal budget. Call it again to resume.

    Args:
        agents: Names, classes, or tables with the keys ``agent``, ``label`` and ``settings``.
        envs: Ids, classes or functions, or tables with the keys ``env``, ``label``, ``env_kwargs`` and ``wrappers``.
        seeds: How many, counted from 0; 3 if not given.
        steps: The environment steps that each run may take.
        seconds: Or its CPU time.
        generations: Or its generations, which is fair only where they cost the same.
        sweep: The values of each setting or option to vary, as ``{"population": [50, 150]}``. Every combination is
            run. A key is a setting if any agent has it, and else an option; ``env.KEY`` is always an option.
        settings: For every agent.
        config: A TOML file with any of the above, which the arguments override.
        out: The folder for the runs and the page.
        workers: How many runs go on at once. With `executor`, how many workers that has.
        executor: Does the runs in place of the local pool. Its workers must see the folder `out`.
        scheduler: The address of a Dask scheduler, whose workers then do them.
        callback: Given the runs done, their total, and the latest one's arm, seed and return.

    Raises:
        InputError: A name or a setting is wrong, or `out` holds runs of other settings or other code. Nothing has
            been trained.
    """
    values = {} if config is None else read_toml(config)
    if settings and isinstance(values.get("settings"), dict):
        settings = values["settings"] | dict(settings)
    if isinstance(sweep, Mapping) and isinstance(values.get("sweep"), dict):
        sweep = flattened(values["sweep"]) | dict(sweep)
    listed = _named(agents) if isinstance(agents, list | tuple) else agents
    given = {"agents": listed, "envs": envs, "seeds": seeds, "steps": steps, "seconds": seconds, "settings": settings}
    given |= {"generations": generations, "sweep": sweep}
    plan = Plan.parse(overlaid(values, {name: value for name, value in given.items() if value is not None}), "key")
    for planned in plan.envs if envs is None else ():
        if isinstance(planned.env, str) and ":" in planned.env:
            module, _, name = planned.env.partition(":")
            raise InputError(f'{config} cannot import a module. Write "{name}" there, and add --import {module}.')
    study, out = plan.study(), Path(out).expanduser()
    with executing(scheduler, executor, workers) as (executor, workers):
        rows = run_study(study, BUDGET, out, workers, callback, executor, plan.tasks())
        entries, tasks, failures = [], {}, list[str]()
        for row in rows:
            own = plan.pairings[row["arm"]]
            if FAILED in row:
                failures.append(f"{'/'.join(own.labels)}, seed {row['seed']}: {row[FAILED]}")
            elif record := _scored(folder_of(out, row["arm"], row["seed"]), failures):
                env = labelled(own.labels[0], _changed_by_curriculum(record, own.task))
                entries.append(
                    Entry(env, own.labels[1], (own.env.name, own.agent.name), own.options | own.settings, record)
                )
                tasks[env] = own.task
        if plan.steps and (most := max((row.get("steps", 0) for row in rows), default=0)) > OVERSHOOT * plan.steps:
            logging.getLogger("phenogym").warning(
                "A run took %s steps on a budget of %s, since a generation is always finished. So the runs' costs are "
                "not equal. Give more steps, or smaller populations.", f"{most:,}", f"{plan.steps:,}",
            )  # fmt: skip
        arms = {name: arm.model_dump(exclude_defaults=True) for name, arm in study.arms.items()}
        text = tomli_w.dumps({"seeds": plan.seeds, **plan.budget, **tagged(json.loads(json.dumps(arms, default=str)))})
        play = partial(evaluate, workers=workers, executor=executor)
        return _summarise(entries, failures, play, text, out, tasks, list(plan.sweep))


def compare_runs(folders: Iterable[str | Path], *, out: str | Path | None = None, workers: int = 1) -> Comparison:
    """Compare runs that exist. Their budgets need not be equal. Runs are pooled only where their objectives agree.

    Args:
        folders: Each is a run, or holds some.
        out: A new or empty folder for the page. By default, a new one under ``runs/``.
        workers: Processes that play the champions on their environment's variants.

    Raises:
        InputError: A folder holds no run, or `out` is taken.
    """
    runs, failures = find_runs([folders] if isinstance(folders, str | Path) else folders), list[str]()
    out = Path(out).expanduser() if out else unused_path(Path("runs"), "comparison-of-runs")
    check_vacant(out, FILES)
    records = [record for run in runs if (record := _scored(run, failures))]
    entries = labelled_entries([record for record in records if _is_of_its_plug_in(record, failures)])
    return _summarise(entries, failures, partial(evaluate, workers=workers), "", out, {}, [])


def _named(agents: Sequence[Any]) -> list[Any]:
    """With classes replaced by their names. Classes that share a name are numbered."""
    tables = [entry if isinstance(entry, Mapping) else {"agent": entry} for entry in agents]
    names: dict[type, str] = {}
    for kind in (table.get("agent") for table in tables):
        if isinstance(kind, type) and kind not in names:
            namesakes = sum(other.__name__ == kind.__name__ for other in names)
            number = f"{kind.__name__.lower()}-{namesakes + 1}"
            names[kind] = register_agent(kind, number) if namesakes else named_agent(kind).shortest_name
    return [
        {**table, "agent": names[table["agent"]]} if isinstance(table.get("agent"), type) else table for table in tables
    ]


def _scored(folder: Path, failures: list[str]) -> RunRecord | None:
    """Or else the reason is added to `failures`."""
    try:
        record = RunRecord.read(folder)
    except InputError as error:
        failures.append(str(error))
        return None
    if not math.isfinite(record.score):
        failures.append(f"Test episodes of {folder} returned NaN or infinity, so it has no score.")
        return None
    return record


def _changed_by_curriculum(record: RunRecord, task: Task) -> dict[str, Any]:
    """A run is tested on its last stage, and so cannot be ranked with those on the environment as it was given."""
    tested, given = as_lists(record.identity.options), as_lists(task.options)
    return {
        key: value for key, value in tested.items() if record.config.training.curriculum and given.get(key) != value
    }


def _is_of_its_plug_in(record: RunRecord, failures: list[str]) -> bool:
    """Only a name tells one plug-in from another, so its champion must score what it did with the class at hand."""
    config, then = record.config, record.identity
    if not config.agent.is_plugin or then.given_as_code or then.machine != this_machine():
        return True
    seeds = min(len(record.returns), REPLAYED)
    first, again = (evaluate(record.champion, config.env, seeds, env_kwargs=then.options).returns for _ in range(2))
    if is_close(record.returns[:seeds], first) or not is_close(first, again):
        return True
    failures.append(
        f"The champion of {record.folder} no longer scores what it did, so {config.agent.name} has changed."
    )
    return False


def _summarise(
    entries: list[Entry], failures: list[str], evaluate: Evaluate, plan: str, out: Path, tasks: Mapping[str, Task],
    sweep: list[str],
) -> Comparison:  # fmt: skip
    distinct: dict[tuple[str, str, int], Entry] = {}
    for entry in entries:
        first = distinct.setdefault((entry.env, entry.agent, entry.record.config.training.seed), entry)
        if first is not entry:
            failures.append(f"{entry.record.folder} repeats the seed and settings of {first.record.folder}.")
    summary = write_summary(list(distinct.values()), failures, evaluate, plan, out, tasks, sweep)
    return Comparison(out / FILES[0], failures, *summary)
