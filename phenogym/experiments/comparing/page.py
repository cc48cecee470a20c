"""Writes a comparison: its page, its data, and its figures and tables for a paper."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.envs import variants_of, without_variant_options
from phenogym.errors import PhenogymError, raise_if_interrupted
from phenogym.evaluation.results import EvaluationResult, finite_or_none
from phenogym.experiments import statistics
from phenogym.experiments.comparing.entries import Entry
from phenogym.experiments.comparing.sweep_pictures import sweep_sections
from phenogym.experiments.records import CPU_SECONDS, RunRecord
from phenogym.experiments.statistics import Estimate
from phenogym.reports import video
from phenogym.reports.comparison import progress_by_group, returns_by_group
from phenogym.reports.page import Document, Picture, Section, Table
from phenogym.reports.publishing import as_markdown, latex_table, markdown_table, save_for_print
from phenogym.storage.files import folder_name, write_csv, write_text
from phenogym.storage.migrations import FORMAT_VERSION
from phenogym.tasks.task import Task, stored_task

VARIANT_EPISODES, REPLAY_FRAMES, REPLAY_HEIGHT = 20, 60, 240
MOST_PAIRED, MOST_REPLAYS = 30, 12  # agents on an environment; and replays in a sweep
PAPER = "_paper"  # no label makes a folder of this name
BRACKETS = (
    "For one environment's mean and interquartile mean (IQM), brackets hold Student's 95% interval over runs. The "
    "others are from a bootstrap, and are only a rough guide with few seeds."
)
Evaluate = Callable[..., EvaluationResult]
Runs = Mapping[str, Sequence[RunRecord]]  # by agent


def write_summary(
    entries: Sequence[Entry],
    failures: Sequence[str],
    evaluate: Evaluate,
    plan: str,
    out: Path,
    tasks: Mapping[str, Task],
    sweep: Sequence[str],
) -> tuple[dict[str, Any], Document]:
    """Returns the JSON's values and the page. `tasks` has, by label, the environments that no file may name.

    `sweep` has the keys to plot the scores against.
    """
    groups: dict[str, dict[str, list[RunRecord]]] = {}
    for entry in entries:
        groups.setdefault(entry.env, {}).setdefault(entry.agent, []).append(entry.record)
    scores = {env: {agent: _scores(own) for agent, own in runs.items()} for env, runs in groups.items()}
    notes = [f"Left out: {failure}" for failure in failures]
    envs = {env: _measures(runs, evaluate, notes) for env, runs in groups.items()}
    overall: dict[str, Any] = {
        "iqm": statistics.overall(scores),
        "improvement": _improvements(list(scores.values())),
    }
    keys = list(dict.fromkeys(key for entry in entries for key in entry.point))
    rows = [entry.row(keys) for entry in entries]
    results = _plain({"overall": overall, "envs": envs, "runs": rows, "failures": failures})
    write_text(
        out / "comparison.json", json.dumps({"format_version": FORMAT_VERSION} | results, indent=1, default=str) + "\n"
    )
    curves = [row for entry in entries for row in entry.curve_rows(keys)]
    for name, table in (("comparison", rows), ("curves", curves)):
        write_csv(out / f"{name}.csv", table[0] if table else (), (row.values() for row in table))

    replays = max(MOST_REPLAYS // max(len(groups), 1), 1) if sweep else MOST_PAIRED
    sections = sweep_sections(entries, sweep)
    sections += [_section(env, runs, envs[env], notes, tasks.get(env), replays) for env, runs in groups.items()]
    if len(groups) > 1:
        lines = [[agent, _text(value)] for agent, value in overall["iqm"].items()]
        scaled = Table("Scaled scores: each environment's worst run is 0 and its best 1", ["agent", "IQM"], lines)
        sections.insert(0, Section("Over all environments", [scaled, *_improvement_table(overall["improvement"])], []))
    notes.insert(0, f"A run's score is its champion's mean test return. {BRACKETS}")
    facts = {"Runs": str(len(entries)), "Left out": str(len(failures))}
    document = Document("Comparison", facts, notes, sections, plan)
    write_text(out / "comparison.html", document.page())
    _write_for_paper(sections, out / PAPER)
    return results, document


def _write_for_paper(sections: Sequence[Section], folder: Path) -> None:
    for section in sections:
        own = folder / folder_name(section.title)
        for picture in section.pictures:
            if picture.drawn:
                save_for_print(picture.drawn, own / _stem(picture.caption))
        for caption, headings, lines in section.tables:
            cells = [list(map(as_markdown, line)) for line in (headings, *lines)]
            write_text(own / f"{_stem(caption)}.md", markdown_table(cells[0], cells[1:]) + "\n")
            write_text(own / f"{_stem(caption)}.tex", latex_table(headings, lines, f"{caption}. {BRACKETS}"))


def _stem(caption: str) -> str:
    return "-".join(re.findall(r"\w+", re.split("[,:]", caption)[0].lower()))[:80]


def _improvements(groups: Sequence[Mapping[str, np.ndarray]]) -> dict[str, dict[str, Estimate]]:
    return statistics.improvements(groups) if max(map(len, groups), default=0) <= MOST_PAIRED else {}


def _scores(records: Sequence[RunRecord]) -> np.ndarray:
    return np.array([record.score for record in records])


def _measures(runs: Runs, evaluate: Evaluate, notes: list[str]) -> dict[str, Any]:
    agents: dict[str, Any] = {}
    for agent, records in runs.items():
        rows = [record.measures() | {"seconds": round(float(record.seconds[-1]), 3)} for record in records]
        agents[agent] = {
            "runs": len(records),
            "mean": statistics.trimmed_mean(_scores(records)),
            "iqm": statistics.trimmed_mean(_scores(records), 0.25),
            **{key: float(np.median([row[key] for row in rows])) for key in ("parameters", "steps", "seconds")},
            "variants": {},
        }
        try:
            agents[agent]["variants"] = _variants(records, evaluate)
        except PhenogymError as error:
            notes.append(f"{agent} was not played on the variants. {error}")
    scores = {agent: _scores(records) for agent, records in runs.items()}
    return {"agents": agents, "improvement": _improvements([scores])}


def _variants(records: Sequence[RunRecord], evaluate: Evaluate) -> dict[str, Estimate]:
    env, env_kwargs = records[0].champion.env_id, records[0].champion.env_kwargs
    if len(variants := variants_of(env)) == 1 or records[0].champion.given_as_code:
        return {}
    options = without_variant_options(env, env_kwargs)
    means = {
        variant: [evaluate(record.champion, variant, VARIANT_EPISODES, env_kwargs=options).mean for record in records]
        for variant in variants
    }
    return {variant: statistics.trimmed_mean(np.array(own)) for variant, own in means.items()}


def _section(
    env: str, runs: Runs, measures: dict[str, Any], notes: list[str], known: Task | None, replays: int
) -> Section:
    time = CPU_SECONDS if all(record.cpu for own in runs.values() for record in own) else "seconds"
    agents = measures["agents"]
    lines = [
        [agent, own["runs"], *map(_text, (own[key] for key in ("mean", "iqm", "parameters", "steps", "seconds")))]
        for agent, own in agents.items()
    ]
    headings = ["agent", "runs", "mean", "IQM", "parameters", "steps", time]
    tables = [Table("Test scores, and the medians of size and cost", headings, lines)]
    tables += _improvement_table(measures["improvement"])
    if varied := {agent: own["variants"] for agent, own in agents.items() if own["variants"]}:
        headings = ["agent", *(variant.rpartition("/")[2] for variant in next(iter(varied.values())))]
        lines = [[agent, *map(_text, own.values())] for agent, own in varied.items()]
        tables.append(Table(f"On the variants, {VARIANT_EPISODES} episodes each", headings, lines))

    pictures = []
    for name in ("environment steps", time):
        curves = {agent: [_curve(record, name == time) for record in own] for agent, own in runs.items()}
        pictures.append(Picture.of_figure(f"Against {name}", progress_by_group(curves, name)))
    dots = returns_by_group({agent: _scores(own) for agent, own in runs.items()}, "score of each run")
    pictures.append(Picture.of_figure("Test scores", dots))
    best = sorted(runs, key=lambda agent: -_scores(runs[agent]).mean())[:replays]
    for agent, own in ((agent, own) for agent, own in runs.items() if agent in best):
        middle = sorted(own, key=lambda record: record.score)[(len(own) - 1) // 2]
        try:
            task = stored_task(middle.champion.env_id, middle.champion.env_kwargs, middle.champion.given_as_code, known)
            replay = video.record(middle.champion, task, 0, REPLAY_FRAMES, REPLAY_HEIGHT)
            caption = f"{agent}'s median run, which scores {middle.score:.4g}. This episode returns {replay.total:.4g}"
            pictures.append(Picture(caption, "image/gif", replay.gif()))
        except Exception as error:  # an environment that cannot draw must not cost the rest
            raise_if_interrupted(error)
            notes.append(f"There is no replay of {agent} on {env}. {error}")
    return Section(env, tables, pictures)


def _curve(record: RunRecord, in_seconds: bool) -> tuple[np.ndarray, np.ndarray]:
    progress = record.seconds if in_seconds else np.array(record.column("steps"), float)
    return progress, np.array(record.column("champion"), float)


def _improvement_table(chances: Mapping[str, Mapping[str, Estimate]]) -> list[Table]:
    lines = [
        [agent, *(_text(own[other]) if other in own else "" for other in chances)] for agent, own in chances.items()
    ]
    caption = "Probability of improvement: that a run of the row beats one of the column"
    return [Table(caption, ["", *chances], lines)] if chances else []


def _text(value: float | Estimate) -> str:
    if isinstance(value, Estimate):
        largest = max(abs(number) for number in (*value, 0.01) if np.isfinite(number))
        middle, low, high = (f"{number:z,.{max(2 - int(np.log10(largest) // 1), 0)}f}" for number in value)
        return middle if np.isnan(value.low) else f"{middle} [{low}, {high}]"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _plain(value: Any) -> Any:
    """Fit for strict JSON."""
    if isinstance(value, Estimate):
        return {name: finite_or_none(number) for name, number in value._asdict().items()}
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value
