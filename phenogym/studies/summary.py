"""Writes a study's results: a Markdown page, a figure and the per-seed data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from phenogym.storage import replacing, write_csv, write_text
from phenogym.studies.cells import Row
from phenogym.studies.declaration import COSTS, GENES, KEPT, KEPT_EARLY, SOLVED, Study
from phenogym.studies.statistics import Estimate, Finding, estimate, judge, judge_kept, values_of
from phenogym.viz.comparison import TRIALS, Curves, Panels, comparison, returns_by_size
from phenogym.viz.page import DPI

_HEADINGS = {cost: f"{cost} until solved or stopped" for cost in COSTS} | {"return": "test return"}


def write_summary(name: str, study: Study, budget: str, rows: Sequence[Row], out: Path) -> Path:
    """Returns the path of the page."""
    columns = [key for key in dict.fromkeys(key for row in rows for key in row) if key != "curve"]
    write_csv(out / f"{name}.csv", columns, ([row.get(key, "") for key in columns] for row in rows))

    with replacing(out / f"{name}.png") as file:
        _figure(study, budget, rows).savefig(file, format="png", dpi=DPI)

    page = out / f"{name}.md"
    write_text(page, _page(name, study, budget, rows))
    return page


def _figure(study: Study, budget: str, rows: Sequence[Row]) -> Figure:
    if GENES in study.metrics:
        agents: dict[str, list[np.ndarray]] = {}
        for name, arm in study.arms.items():
            agents.setdefault(arm.agent, []).append(np.array([values_of(rows, name, m) for m in (GENES, "return")]))
        return returns_by_size(agents)
    return comparison(
        {group: _plots(study, budget, arms, rows) for group, arms in study.groups().items()},
        alike={name for name, probe in study.probes.items() if probe.env and not probe.kept},
        shares={metric for metric in study.metrics if _is_share(study, metric)},
    )


def _metrics(study: Study, arms: Sequence[str]) -> list[str]:
    """Those that apply to any of the arms."""
    limited = {name: probe.arms for name, probe in study.probes.items() if probe.arms is not None}
    limited |= dict.fromkeys((KEPT, KEPT_EARLY), tuple(name for name, arm in study.arms.items() if arm.after))
    if all(study.arms[arm].recovery == "unchanged" for arm in arms):
        limited[KEPT_EARLY] = ()
    return [metric for metric in study.metrics if set(limited.get(metric, arms)) & set(arms)]


def _plots(study: Study, budget: str, arms: Sequence[str], rows: Sequence[Row]) -> tuple[str, Curves, Panels]:
    settings = study.budgets[budget].settings_of(study.arms[arms[0]])
    axis = "CPU seconds" if "seconds" in settings else "steps" if "steps" in settings else "generation"
    drawn = [arm for arm in arms if study.arms[arm].trains]
    if not drawn and any(study.arms[arm].recovery != "unchanged" for arm in arms):
        axis, drawn = TRIALS, list(arms)
    curves = {arm: [row["curve"] for row in rows if row["arm"] == arm] for arm in drawn}
    return (
        axis,
        curves,
        {
            _HEADINGS.get(metric, metric): {arm: values_of(rows, arm, metric) for arm in arms}
            for metric in _metrics(study, arms)
            if metric not in (SOLVED, "steps")
        },
    )


def _group_table(study: Study, group: str, rows: Sequence[Row]) -> str:
    arms = study.groups()[group]
    metrics = _metrics(study, arms)
    lines = [line for arm in arms for line in _lines(study, arm, metrics, rows)]
    lines += [[name, *(line.get(m, "n/a") for m in metrics)] for name, line in study.published.get(group, {}).items()]
    return _table([group or "arm", *(_HEADINGS.get(metric, metric) for metric in metrics)], lines)


def _lines(study: Study, arm: str, metrics: Sequence[str], rows: Sequence[Row]) -> list[list[str]]:
    """A few runs say more one by one than their interval does."""
    own, declared = [row for row in rows if row["arm"] == arm], study.arms[arm]
    if not (study.lists_seeds and declared.trains):
        return [[arm, *(_cell(own, arm, metric, declared.pretrained, _is_share(study, metric)) for metric in metrics)]]
    return [
        [name, *(_number(np.median(values_of(some, arm, metric)), _is_share(study, metric)) for metric in metrics)]
        for name, some in [*((f"{arm}, seed {row['seed']}", [row]) for row in own), (f"**{arm}, median**", own)]
    ]


def _is_share(study: Study, metric: str) -> bool:
    return metric in (SOLVED, KEPT, KEPT_EARLY) or (metric in study.probes and study.probes[metric].kept)


def _plan(study: Study, budget: str) -> str:
    plan = study.budgets[budget]
    if study.plan:
        episodes = plan.episodes or plan.seeds
        return study.plan.strip().format(
            last=plan.seeds - 1, episodes=episodes, last_episode=episodes - 1, trials=plan.trials, **plan.settings
        )
    settings = ", ".join(f"`{key} = {str(value).lower()}`" for key, value in plan.settings.items())
    return (
        f"Seeds 0 to {plan.seeds - 1} of each arm{f' on `{study.env}`' if study.env else ''}, with {settings}.\n"
        "Figures are shares or medians, with 95% intervals."
    )


def _page(name: str, study: Study, budget: str, rows: Sequence[Row]) -> str:
    tables = "\n\n".join(_group_table(study, group, rows) for group in study.groups())
    findings = [
        (judge_kept if study.arms[claim.arm].pretrained and _is_share(study, claim.metric) else judge)(claim, rows)
        for claim in study.claims
    ]
    claims = [
        [finding.claim.text, _evidence(finding, rows, _is_share(study, finding.claim.metric)), f"**{finding.verdict}**"]
        for finding in findings
    ]
    return f"""# {study.title}

```sh
phenogym study {name} --budget {budget}
```

{_table([study.heading, "measured", "verdict"], claims)}

{_plan(study, budget)}
[{name}.csv]({name}.csv) has every seed.

{tables}

![The result of each arm and seed]({name}.png)

## Method

{study.method.strip()}
"""


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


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
