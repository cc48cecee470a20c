"""Writes a study's results: a Markdown page, a figure and the per-seed data."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from matplotlib.figure import Figure

from phenogym.experiments import statistics
from phenogym.experiments.declaration import COSTS, ERROR, GENES, SOLVED, Study
from phenogym.experiments.procedures import procedure_of
from phenogym.experiments.replicates import Row
from phenogym.experiments.statistics import LEAST_SEEDS, Estimate
from phenogym.experiments.verdicts import Finding, evidence_for, judge, values_of
from phenogym.reports.comparison import Curves, Panels, comparison, returns_by_size, scores_by_value, side_by_side
from phenogym.reports.page import DPI
from phenogym.reports.publishing import as_markdown, latex_table, markdown_table, save_for_print
from phenogym.storage.files import replacing, write_csv, write_text

_HEADINGS = {cost: f"{cost} until solved or stopped" for cost in COSTS if cost != "steps"} | {"return": "test return"}
_NOT_COLUMNS = ("curve", "picture", "data")


def write_summary(name: str, study: Study, budget: str, rows: Sequence[Row], out: Path) -> Path:
    """`name` is the study's, or the path of its file. Returns the path of the page."""
    stem = Path(name).stem
    columns = [key for key in dict.fromkeys(key for row in rows for key in row) if key not in _NOT_COLUMNS]
    write_csv(out / f"{stem}.csv", columns, ([row.get(key, "") for key in columns] for row in rows))
    units = {name: procedure_of(arm).unit(arm, study.budgets[budget]) for name, arm in study.arms.items()}
    points = (
        (row["arm"], row["seed"], units[row["arm"]], *point)
        for row in rows
        for point in zip(*row.get("curve", ()), strict=True)
    )
    write_csv(out / f"{stem}-curves.csv", ["arm", "seed", "unit", "progress", "return"], points)
    tables = [_group_table(study, group, rows) for group in study.groups()]
    verdicts = verdict_lines(study, rows)
    tables += [([study.heading, "measured", "verdict"], verdicts)] * bool(verdicts)
    write_text(out / f"{stem}.tex", "\n".join(latex_table(*table, _plan(study, budget)) for table in tables))

    figures = {stem: _figure(study, budget, rows)}
    if study.against:
        figures[f"{stem}-against"] = _against(study, rows)
    if pictures := {row["arm"]: row["picture"] for row in rows if "picture" in row and row["seed"] == 0}:
        figures[f"{stem}-pictures"] = side_by_side(pictures)
    for own, figure in figures.items():
        with replacing(out / f"{own}.png") as file:
            figure.savefig(file, format="png", dpi=DPI)
        save_for_print(figure, out / own)

    write_text(out / f"{stem}.md", page_of(name, study, budget, rows, verdicts))
    return out / f"{stem}.md"


def _figure(study: Study, budget: str, rows: Sequence[Row]) -> Figure:
    if study.metrics == (GENES, "return") and all(arm.trains for arm in study.arms.values()):
        agents: dict[str, list[np.ndarray]] = {}
        for name, arm in study.arms.items():
            agents.setdefault(arm.agent_name, []).append(
                np.array([values_of(rows, name, m) for m in (GENES, "return")])
            )
        return returns_by_size(agents)
    return comparison(
        {group: _plots(study, budget, arms, rows) for group, arms in study.groups().items()},
        alike={name for name, probe in study.probes.items() if probe.env and not probe.kept},
        shares={metric for metric in study.metrics if study.is_share(metric)},
    )


def _against(study: Study, rows: Sequence[Row]) -> Figure:
    metric, values = study.metrics[0], dict[str, Any]()
    lines: dict[str, dict[str, np.ndarray]] = {}
    for name, arm in study.arms.items():
        if arm.trains and study.against in arm.env_kwargs and len(own := values_of(rows, name, metric)):
            values[text := str(arm.env_kwargs[study.against])] = arm.env_kwargs[study.against]
            # Arms that differ in something else are never pooled.
            lines.setdefault(name if text in lines.get(arm.agent_name, {}) else arm.agent_name, {})[text] = own
    heading = f"{_HEADINGS.get(metric, metric)}:\neach seed, and their median"
    return scores_by_value(study.against.replace("_", " "), values, lines, heading, np.median) if lines else Figure()


def _metrics(study: Study, arms: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """Those that were measured of any of the arms. An error says all that its return does."""
    own = {name: study.arms[name] for name in arms}
    measured = {key for row in rows if (arm := own.get(row["arm"])) for key in row if procedure_of(arm).shows(arm, key)}
    return [metric for metric in study.metrics if metric in measured and not (metric == "return" and ERROR in measured)]


def _plots(study: Study, budget: str, arms: Sequence[str], rows: Sequence[Row]) -> tuple[str, Curves, Panels]:
    own = {name: (procedure_of(study.arms[name]), study.arms[name]) for name in arms}
    units = {name: procedure.unit(arm, study.budgets[budget]) for name, (procedure, arm) in own.items()}
    axis = next((units[name] for name, (procedure, arm) in own.items() if procedure.makes_progress(arm)), None) or ""
    drawn = [name for name in arms if units[name] == axis]
    curves = {arm: [row["curve"] for row in rows if row["arm"] == arm] for arm in drawn}
    return (
        axis or "generation",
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
        return [
            [
                arm,
                *(
                    _cell(own, arm, metric, procedure_of(declared).rows_are_episodes, study.is_share(metric))
                    for metric in metrics
                ),
            ]
        ]
    return [
        [name, *(_median(values_of(some, arm, metric), study.is_share(metric)) for metric in metrics)]
        for name, some in [
            *((f"{arm}, seed {row['seed']}", [row]) for row in own),
            *[(f"{arm}, median", own)] * (len(own) > 1),
        ]
    ]


def _plan(study: Study, budget: str) -> str:
    plan = study.budgets[budget]
    if study.plan:
        episodes = plan.episodes or plan.seeds
        known = plan.settings | {"last": plan.seeds - 1, "episodes": episodes, "last_episode": episodes - 1}
        known |= {"trials": plan.trials, "seeds": plan.seeds}
        return re.sub(r"\{(\w+)\}", lambda name: _grouped(known.get(name[1], name[0])), study.plan.strip())
    settings = _spelled(plan.settings)
    exceptions = "".join(f" For {as_markdown(group)}: {_spelled(own)}." for group, own in plan.by_group.items() if own)
    spread = (
        "95% intervals"
        if plan.seeds >= LEAST_SEEDS
        else "95% intervals for shares, and the range of the runs for medians"
    )
    return (
        f"Seeds 0 to {plan.seeds - 1} of each arm{f' on `{study.env}`' if study.env else ''}"
        f"{f', with {settings}' if settings else ''}.{exceptions}\nFigures are shares or medians, with {spread}."
    )


def _spelled(settings: dict[str, Any]) -> str:
    return ", ".join(f"`{key} = {str(value).lower().removesuffix('.0')}`" for key, value in settings.items())


def _grouped(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


def verdict_lines(study: Study, rows: Sequence[Row]) -> list[list[str]]:
    """Each claim, what was measured, and the verdict."""
    return [[finding.claim.text, _measured(study, finding, rows), finding.verdict] for finding in judge(study, rows)]


def verdict_table(study: Study, lines: Sequence[Sequence[str]]) -> str:
    cells = [[*map(as_markdown, line[:2]), f"**{as_markdown(line[2])}**"] for line in lines]
    return markdown_table([as_markdown(study.heading), "measured", "verdict"], cells)


def page_of(name: str, study: Study, budget: str, rows: Sequence[Row], verdicts: Sequence[Sequence[str]]) -> str:
    stem = quote(Path(name).stem)
    data = [f"{as_markdown(text)}." for text in dict.fromkeys(row["data"] for row in rows if "data" in row)]
    figures = [
        *[f"![Each agent against {as_markdown(study.against)}]({stem}-against.png)"] * bool(study.against),
        f"![The result of each arm and seed]({stem}.png)",
        *[f"![What seed 0 of each arm learned]({stem}-pictures.png)"] * any("picture" in row for row in rows),
    ]
    parts = [
        f"# {as_markdown(study.title)}",
        *[verdict_table(study, verdicts)] * bool(verdicts),
        figures[0],
        "## The runs",
        f"```sh\n{shlex.join(['phenogym', 'study', name, '--budget', budget])}\n```",
        "\n".join([_plan(study, budget), *data, f"[{stem}.csv]({stem}.csv) has every seed."]),
        *(_markdown(*_group_table(study, group, rows)) for group in study.groups()),
        *figures[1:],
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
    text = _format((statistics.share if metric == SOLVED else statistics.median)(values), is_share)
    return f"{values.sum():.0f} of {len(values)}: {text}" if metric == SOLVED else text


def _number(value: Any, is_share: bool) -> str:
    return f"{value:z.0%}" if is_share else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _format(result: Estimate, is_share: bool) -> str:
    value, low, high = (_number(x, is_share) for x in result)
    if low == high and result.low < result.high < 100 and not is_share:
        value, low, high = (f"{x:.4g}" for x in result)
    return value if not result.low < result.high else f"{value} ({low} to {high})"


def _measured(study: Study, finding: Finding, rows: Sequence[Row]) -> str:
    claim, evidence = finding.claim, finding.evidence
    if not evidence or np.isnan(evidence.estimate.value):
        return "n/a"
    text = f"{claim.metric}: {_format(evidence.estimate, study.is_share(claim.metric))}"
    text = f"{claim.arm}'s lead in {text}" if claim.beats else text
    if not np.isnan(finding.p_value):
        text += f"; {evidence.test} p = {finding.p_value:.2g}"
        text += f", or {finding.corrected:.2g} as one of {finding.claims} claims" * (
            finding.corrected > finding.p_value
        )
    if claim.metric in COSTS and claim.beats:  # since unsolved runs rank last, these may be what decides it
        solved = (values_of(rows, arm, SOLVED) for arm in (claim.arm, claim.beats))
        text += ". Solved: " + " and ".join(f"{own.sum():.0f} of {len(own)}" for own in solved)
    if claim.metric == SOLVED and claim.beats:  # where most runs succeed, how soon they do says more than whether
        sooner = evidence_for(study, claim.model_copy(update={"metric": "evaluations"}), rows)
        text += f". Its lead in evaluations: {_format(sooner.estimate, False)}"
    return text
