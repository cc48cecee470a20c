"""Writes a study's results: a Markdown page, a figure and the per-seed data."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from matplotlib.figure import Figure

from phenogym.storage import replacing, write_csv, write_text
from phenogym.studies.cells import Row
from phenogym.studies.declaration import COSTS, ERROR, GENES, KEPT, KEPT_EARLY, SOLVED, Study
from phenogym.studies.statistics import LEAST_SEEDS, Estimate, Finding, estimate, judge, judge_kept, values_of
from phenogym.viz.comparison import TRIALS, Curves, Panels, comparison, returns_by_size, side_by_side
from phenogym.viz.page import DPI
from phenogym.viz.publishing import as_markdown, latex_table, markdown_table, save_for_print

_HEADINGS = {cost: f"{cost} until solved or stopped" for cost in COSTS} | {"return": "test return"}
_NOT_COLUMNS = ("curve", "picture", "data")


def write_summary(name: str, study: Study, budget: str, rows: Sequence[Row], out: Path) -> Path:
    """`name` is the study's, or the path of its file. Returns the path of the page."""
    stem = Path(name).stem
    columns = [key for key in dict.fromkeys(key for row in rows for key in row) if key not in _NOT_COLUMNS]
    write_csv(out / f"{stem}.csv", columns, ([row.get(key, "") for key in columns] for row in rows))
    units = {arm: _axis(study, budget, arms) for arms in study.groups().values() for arm in arms}
    points = (
        (row["arm"], row["seed"], units[row["arm"]], *point)
        for row in rows
        for point in zip(*row.get("curve", ()), strict=True)
    )
    write_csv(out / f"{stem}-curves.csv", ["arm", "seed", "unit", "progress", "return"], points)
    tables = [_group_table(study, group, rows) for group in study.groups()]
    tables += [([study.heading, "measured", "verdict"], _verdicts(study, rows))] * bool(study.claims)
    write_text(out / f"{stem}.tex", "\n".join(latex_table(*table, _plan(study, budget)) for table in tables))

    figures = {stem: _figure(study, budget, rows)}
    if pictures := {row["arm"]: row["picture"] for row in rows if "picture" in row and row["seed"] == 0}:
        figures[f"{stem}-pictures"] = side_by_side(pictures)
    for own, figure in figures.items():
        with replacing(out / f"{own}.png") as file:
            figure.savefig(file, format="png", dpi=DPI)
        save_for_print(figure, out / own)

    write_text(out / f"{stem}.md", page_of(name, study, budget, rows))
    return out / f"{stem}.md"


def _figure(study: Study, budget: str, rows: Sequence[Row]) -> Figure:
    if study.metrics == (GENES, "return") and all(arm.trains for arm in study.arms.values()):
        agents: dict[str, list[np.ndarray]] = {}
        for name, arm in study.arms.items():
            agents.setdefault(arm.agent, []).append(np.array([values_of(rows, name, m) for m in (GENES, "return")]))
        return returns_by_size(agents)
    return comparison(
        {group: _plots(study, budget, arms, rows) for group, arms in study.groups().items()},
        alike={name for name, probe in study.probes.items() if probe.env and not probe.kept},
        shares={metric for metric in study.metrics if _is_share(study, metric)},
    )


def _metrics(study: Study, arms: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """Those that were measured of any of the arms. With no trials, there is no early share to give."""
    measured = {key for row in rows if row["arm"] in arms for key in row}
    measured -= {KEPT_EARLY} if all(study.arms[arm].recovery == "unchanged" for arm in arms) else set()
    measured -= {"return"} if ERROR in measured or study.arms[arms[0]].experiment else set()
    return [metric for metric in study.metrics if metric in measured]


def _axis(study: Study, budget: str, arms: Sequence[str]) -> str:
    own = [study.arms[arm] for arm in arms]
    if not any(arm.trains for arm in own) and any(arm.recovery != "unchanged" for arm in own):
        return TRIALS
    settings = study.budgets[budget].settings_of(own[0])
    return "CPU seconds" if "seconds" in settings else "steps" if "steps" in settings else "generation"


def _plots(study: Study, budget: str, arms: Sequence[str], rows: Sequence[Row]) -> tuple[str, Curves, Panels]:
    axis = _axis(study, budget, arms)
    drawn = [arm for arm in arms if study.arms[arm].trains or (axis == TRIALS and study.arms[arm].after)]
    curves = {arm: [row["curve"] for row in rows if row["arm"] == arm] for arm in drawn}
    return (
        axis,
        curves,
        {
            _HEADINGS.get(metric, metric): {arm: values_of(rows, arm, metric) for arm in arms}
            for metric in _metrics(study, arms, rows)
            if metric not in (SOLVED, "steps") and not metric.endswith(f" {GENES}")
        },
    )


def _group_table(study: Study, group: str, rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    arms = study.groups()[group]
    metrics = _metrics(study, arms, rows)
    lines = [line for arm in arms for line in _lines(study, arm, metrics, rows)]
    lines += [[name, *(line.get(m, "n/a") for m in metrics)] for name, line in study.published.get(group, {}).items()]
    return [group or "arm", *(_HEADINGS.get(metric, metric) for metric in metrics)], lines


def _lines(study: Study, arm: str, metrics: Sequence[str], rows: Sequence[Row]) -> list[list[str]]:
    """A few runs say more one by one than their interval does."""
    own, declared = [row for row in rows if row["arm"] == arm], study.arms[arm]
    if not (study.lists_seeds and declared.trains):
        return [[arm, *(_cell(own, arm, metric, declared.pretrained, _is_share(study, metric)) for metric in metrics)]]
    return [
        [name, *(_median(values_of(some, arm, metric), _is_share(study, metric)) for metric in metrics)]
        for name, some in [
            *((f"{arm}, seed {row['seed']}", [row]) for row in own),
            *[(f"{arm}, median", own)] * (len(own) > 1),
        ]
    ]


def _is_share(study: Study, metric: str) -> bool:
    return metric in (SOLVED, KEPT, KEPT_EARLY) or (metric in study.probes and study.probes[metric].is_share)


def _plan(study: Study, budget: str) -> str:
    plan = study.budgets[budget]
    if study.plan:
        episodes = plan.episodes or plan.seeds
        known = plan.settings | {"last": plan.seeds - 1, "episodes": episodes, "last_episode": episodes - 1}
        known |= {"trials": plan.trials, "seeds": plan.seeds}
        return re.sub(r"\{(\w+)\}", lambda name: _grouped(known.get(name[1], name[0])), study.plan.strip())
    settings = ", ".join(f"`{key} = {str(value).lower()}`" for key, value in plan.settings.items())
    spread = (
        "95% intervals"
        if plan.seeds >= LEAST_SEEDS
        else "95% intervals for shares, and the range of the runs for medians"
    )
    return (
        f"Seeds 0 to {plan.seeds - 1} of each arm{f' on `{study.env}`' if study.env else ''}"
        f"{f', with {settings}' if settings else ''}.\nFigures are shares or medians, with {spread}."
    )


def _grouped(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


def _verdicts(study: Study, rows: Sequence[Row]) -> list[list[str]]:
    lines = []
    for claim in study.claims:
        is_share = _is_share(study, claim.metric)
        is_kept = claim.metric in study.probes and study.probes[claim.metric].kept
        are_episodes = study.arms[claim.arm].pretrained and len(values_of(rows, claim.arm, claim.metric))
        finding = (judge_kept if is_kept and are_episodes else judge)(claim, rows)
        evidence = "n/a" if np.isnan(finding.estimate.value) else _evidence(finding, rows, is_share)
        lines.append([claim.text, evidence, finding.verdict])
    return lines


def page_of(name: str, study: Study, budget: str, rows: Sequence[Row]) -> str:
    stem = quote(Path(name).stem)
    claims = [[*map(as_markdown, line[:2]), f"**{as_markdown(line[2])}**"] for line in _verdicts(study, rows)]
    data = [f"{as_markdown(text)}." for text in dict.fromkeys(row["data"] for row in rows if "data" in row)]
    parts = [
        f"# {as_markdown(study.title)}",
        f"```sh\n{shlex.join(['phenogym', 'study', name, '--budget', budget])}\n```",
        *[markdown_table([as_markdown(study.heading), "measured", "verdict"], claims)] * bool(claims),
        "\n".join([_plan(study, budget), *data, f"[{stem}.csv]({stem}.csv) has every seed."]),
        *(_markdown(*_group_table(study, group, rows)) for group in study.groups()),
        f"![The result of each arm and seed]({stem}.png)",
        *[f"![What seed 0 of each arm learned]({stem}-pictures.png)"] * any("picture" in row for row in rows),
        *["## Method", study.method.strip()] * bool(study.method),
    ]
    return "\n\n".join(parts) + "\n"


def _markdown(headings: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return markdown_table(list(map(as_markdown, headings)), [list(map(as_markdown, line)) for line in lines])


def _median(values: np.ndarray, is_share: bool) -> str:
    return _number(np.median(values), is_share) if len(values) else "n/a"


def _cell(rows: Sequence[Row], arm: str, metric: str, as_mean: bool, is_share: bool) -> str:
    values = values_of(rows, arm, metric)
    if not len(values):
        return "n/a"
    if as_mean:
        return f"{_number(values.mean(), is_share)} ± {_number(values.std() / len(values) ** 0.5, is_share)}"
    text = _format(estimate(values, metric), is_share)
    return f"{values.sum():.0f} of {len(values)}: {text}" if metric == SOLVED else text


def _number(value: Any, is_share: bool) -> str:
    return f"{value:z.0%}" if is_share else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _format(result: Estimate, is_share: bool) -> str:
    value, low, high = (_number(x, is_share) for x in result)
    return value if result.low == result.high else f"{value} ({low} to {high})"


def _evidence(finding: Finding, rows: Sequence[Row], is_share: bool = False) -> str:
    claim, text = finding.claim, _format(finding.estimate, is_share)
    if finding.p_value is None:
        return f"{claim.arm}'s lead in {claim.metric}: {text}" if claim.beats else f"{claim.metric}: {text}"
    test = "Fisher" if claim.metric == SOLVED else "Mann-Whitney"
    text = f"{claim.arm}'s lead in {claim.metric}: {text}; {test} p = {finding.p_value:.2g}"
    if claim.metric == SOLVED:  # where most runs succeed, how soon they do says more than whether
        text += ". " + _evidence(judge(claim.model_copy(update={"metric": "evaluations"}), rows), rows)
    return text
