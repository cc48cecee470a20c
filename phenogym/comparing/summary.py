"""Writes a comparison: ``comparison.html``, ``.csv`` and ``.json``."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.comparing import statistics
from phenogym.comparing.records import Record
from phenogym.envs import variants_of, without_variant_options
from phenogym.errors import PhenogymError
from phenogym.evaluation.api import EvaluationResult, finite_or_none
from phenogym.evaluation.task import Task, stored_task
from phenogym.storage import FORMAT_VERSION, write_csv, write_text
from phenogym.studies.statistics import Estimate
from phenogym.viz import video
from phenogym.viz.comparison import progress_by_group, returns_by_group
from phenogym.viz.page import Document, Picture, Section, Table

VARIANT_EPISODES, REPLAY_FRAMES, REPLAY_HEIGHT = 20, 60, 240
Evaluate = Callable[..., EvaluationResult]
Runs = Mapping[str, Sequence[Record]]  # by agent


def write_summary(
    records: Sequence[Record],
    failures: Sequence[str],
    evaluate: Evaluate,
    plan: str,
    out: Path,
    tasks: Mapping[str, Task],
) -> tuple[dict[str, Any], Document]:
    """Returns the JSON's values and the page. `tasks` has, by label, the environments that no file may name."""
    groups: dict[str, dict[str, list[Record]]] = {}
    for record in records:
        groups.setdefault(record.entry.env, {}).setdefault(record.entry.agent, []).append(record)
    scores = {env: {agent: _scores(own) for agent, own in runs.items()} for env, runs in groups.items()}
    notes = [f"Left out: {failure}" for failure in failures]
    envs = {env: _measures(runs, evaluate, notes) for env, runs in groups.items()}
    overall: dict[str, Any] = {
        "iqm": statistics.overall(scores),
        "improvement": statistics.improvements(list(scores.values())),
    }
    rows = [record.row() for record in records]
    results = _plain({"overall": overall, "envs": envs, "runs": rows, "failures": failures})
    write_text(out / "comparison.json", json.dumps({"format_version": FORMAT_VERSION} | results, indent=1) + "\n")
    write_csv(out / "comparison.csv", rows[0] if rows else (), (row.values() for row in rows))

    sections = [_section(env, runs, envs[env], notes, tasks.get(env)) for env, runs in groups.items()]
    if len(groups) > 1:
        lines = [[agent, _text(value)] for agent, value in overall["iqm"].items()]
        scaled = Table(
            "Scores scaled so that each environment's worst run is 0 and its best 1", ["agent", "IQM"], lines
        )
        sections.insert(0, Section("Over all environments", [scaled, _improvement_table(overall["improvement"])], []))
    notes.insert(
        0, "A run's score is its champion's mean test return. Brackets hold 95% bootstrap intervals over runs."
    )
    if any(len(own) < 5 for group in scores.values() for own in group.values()):
        notes.insert(1, "With fewer than five seeds such intervals are too narrow, so read them as a rough guide.")
    facts = {"Runs": str(len(records)), "Left out": str(len(failures))}
    document = Document("Comparison", facts, notes, sections, plan)
    write_text(out / "comparison.html", document.page())
    return results, document


def _scores(records: Sequence[Record]) -> np.ndarray:
    return np.array([record.score for record in records])


def _measures(runs: Runs, evaluate: Evaluate, notes: list[str]) -> dict[str, Any]:
    agents: dict[str, Any] = {}
    for agent, records in runs.items():
        rows = [record.row() for record in records]
        agents[agent] = {
            "runs": len(records),
            "mean": statistics.bootstrapped(statistics.mean, _scores(records)),
            "iqm": statistics.bootstrapped(statistics.interquartile_mean, _scores(records)),
            **{key: float(np.median([row[key] for row in rows])) for key in ("parameters", "steps", "seconds")},
            "variants": {},
        }
        try:
            agents[agent]["variants"] = _variants(records, evaluate)
        except PhenogymError as error:
            notes.append(f"{agent} was not played on the variants. {error}")
    scores = {agent: _scores(records) for agent, records in runs.items()}
    return {"agents": agents, "improvement": statistics.improvements([scores])}


def _variants(records: Sequence[Record], evaluate: Evaluate) -> dict[str, Estimate]:
    env, env_kwargs = records[0].champion.env_id, records[0].champion.env_kwargs
    if len(variants := variants_of(env)) == 1 or records[0].champion.handed:
        return {}
    options = without_variant_options(env, env_kwargs)
    means = {
        variant: [evaluate(record.champion, variant, VARIANT_EPISODES, env_kwargs=options).mean for record in records]
        for variant in variants
    }
    return {variant: statistics.bootstrapped(statistics.mean, np.array(own)) for variant, own in means.items()}


def _section(env: str, runs: Runs, measures: dict[str, Any], notes: list[str], known: Task | None) -> Section:
    time = "CPU seconds" if all(record.cpu for own in runs.values() for record in own) else "seconds"
    agents = measures["agents"]
    lines = [
        [agent, own["runs"], *map(_text, (own[key] for key in ("mean", "iqm", "parameters", "steps", "seconds")))]
        for agent, own in agents.items()
    ]
    headings = ["agent", "runs", "mean", "IQM", "parameters", "steps", time]
    tables = [Table("Test scores, and the medians of size and cost", headings, lines)]
    tables.append(_improvement_table(measures["improvement"]))
    if varied := {agent: own["variants"] for agent, own in agents.items() if own["variants"]}:
        headings = ["agent", *(variant.rpartition("/")[2] for variant in next(iter(varied.values())))]
        lines = [[agent, *map(_text, own.values())] for agent, own in varied.items()]
        tables.append(Table(f"On the variants, {VARIANT_EPISODES} episodes each", headings, lines))

    pictures = []
    for axis, name in (("steps", "environment steps"), ("seconds", time)):
        curves = {agent: [(getattr(record, axis), record.curve) for record in own] for agent, own in runs.items()}
        pictures.append(Picture.of_figure(f"Against {name}", progress_by_group(curves, name)))
    dots = returns_by_group({agent: _scores(own) for agent, own in runs.items()}, "score of each run")
    pictures.append(Picture.of_figure("Test scores", dots))
    for agent, own in runs.items():
        middle = sorted(own, key=lambda record: record.score)[(len(own) - 1) // 2]
        try:
            task = stored_task(middle.champion.env_id, middle.champion.env_kwargs, middle.champion.handed, known)
            replay = video.record(middle.champion, task, 0, REPLAY_FRAMES, REPLAY_HEIGHT)
            pictures.append(Picture(f"{agent}'s median run: return {replay.total:.4g}", "image/gif", replay.gif()))
        except Exception as error:  # an environment that cannot draw must not cost the rest
            notes.append(f"There is no replay of {agent} on {env}. {error}")
    return Section(env, tables, pictures)


def _improvement_table(chances: Mapping[str, Mapping[str, Estimate]]) -> Table:
    lines = [
        [agent, *(_text(own[other]) if other in own else "" for other in chances)] for agent, own in chances.items()
    ]
    return Table("Probability of improvement: that a run of the row beats one of the column", ["", *chances], lines)


def _text(value: float | Estimate) -> str:
    if isinstance(value, Estimate):
        return _text(value.value) + ("" if np.isnan(value.low) else f" [{_text(value.low)}, {_text(value.high)}]")
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _plain(value: Any) -> Any:
    """Fit for strict JSON."""
    if isinstance(value, Estimate):
        return {name: finite_or_none(number) for name, number in value._asdict().items()}
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value
