import csv
from itertools import combinations

import numpy as np
import pytest

from phenogym.experiments import statistics
from phenogym.experiments.declaration import Study, load_study, study_names
from phenogym.experiments.study_page import verdict_lines, verdict_table
from phenogym.experiments.verdicts import judge
from tests.conftest import ROOT


def rows_of(metric, **arms):
    return [{"arm": arm, "solved": 1, metric: value} for arm, values in arms.items() for value in values]


def findings(rows, *claims, agent="neat"):
    table = {"title": "", "arms": {name: {"agent": agent} for name in "ab"}, "budgets": {"one": {"seeds": 1}}}
    claims = [{"text": "", "arm": "a"} | claim for claim in claims]
    return judge(Study.parse(table | {"claims": claims, "probes": {"bars": {"kept": True}}}), rows)


def finding(rows, agent="neat", **claim):
    return findings(rows, claim, agent=agent)[0]


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [(19, 9, "reproduced"), (9, 19, "not reproduced"), (20, 20, "not reproduced"), (16, 10, "inconclusive")],
)
def test_verdicts_on_shares(ours, theirs, verdict):
    rows = rows_of("solved", a=[1] * ours + [0] * (20 - ours), b=[1] * theirs + [0] * (20 - theirs))
    assert finding(rows, metric="solved", beats="b", gap=0.5).verdict == verdict


def test_intervals_match_worked_examples():
    # 56/70 − 48/80, worked from the Wilson intervals (0.6918, 0.8770) and (0.4905, 0.7004).
    lead = finding(rows_of("solved", a=[1] * 56 + [0] * 14, b=[1] * 48 + [0] * 32), metric="solved", beats="b").evidence
    assert lead.estimate == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert (lead.above(0.0524), lead.below(0.3339)) == pytest.approx((0.025, 0.025), abs=1e-4)
    assert statistics.median(np.arange(101)) == pytest.approx(
        (50, 40, 60), abs=1.5
    )  # the order statistics that bound it


@pytest.mark.parametrize("metric", ["return", "evaluations", "steps", "parameters"])
def test_more_return_is_better_and_more_cost_is_worse(metric):
    verdict = finding(rows_of(metric, a=range(20, 30), b=range(10)), metric=metric, beats="b").verdict
    assert verdict == ("reproduced" if metric == "return" else "not reproduced")


def test_three_runs_each_cannot_decide_even_when_tied():
    found = finding(rows_of("return", a=[500] * 3, b=[200] * 3), beats="b")
    assert found.verdict == "inconclusive" and found.p_value == pytest.approx(0.1)


@pytest.mark.parametrize("seed", range(8))
def test_the_rank_test_matches_a_count_of_all_splits(seed):
    values = np.random.default_rng(seed).integers(4 if seed % 2 else 1000, size=9).astype(float)

    def wins(ours):
        return np.sign(np.subtract.outer(values[list(ours)], np.delete(values, ours))).sum()

    expected = np.mean([wins(ours) >= wins(range(4)) for ours in combinations(range(9), 4)])
    assert statistics.p_of_lead_in_ranks(values[:4], values[4:], 0) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["generations", "evaluations", "steps"])
def test_unsolved_runs_rank_last(metric):
    stopped = [row | {"solved": 0} for row in rows_of(metric, a=range(10, 16), b=range(100, 106))]
    neither = finding(stopped, metric=metric, beats="b")
    assert (neither.verdict, neither.p_value, neither.evidence.estimate.value) == ("inconclusive", 1, 0)
    slow = finding(stopped[:6] + rows_of(metric, b=range(100, 106)), metric=metric, beats="b")
    assert slow.verdict == "not reproduced" and slow.evidence.estimate.value < 0


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("metric", ["return", "error"])
def test_failed_runs_rank_last(metric, failure):
    assert finding(rows_of(metric, a=[failure] * 5, b=range(5)), metric=metric, beats="b").verdict == "not reproduced"


def test_claims_on_one_question_are_corrected_together():
    rows, claim = rows_of("return", a=range(10, 14), b=range(4)), {"beats": "b"}
    assert [one.verdict for one in findings(rows, claim, claim)] == ["inconclusive"] * 2
    assert [one.verdict for one in findings(rows, claim, claim | {"question": "another"})] == ["reproduced"] * 2
    assert findings(rows, claim, claim | {"metric": "missing"})[0].verdict == "reproduced"
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_luck_decides_few_studies():
    rng, decided = np.random.default_rng(0), 0
    for _ in range(100):
        rows = [{"arm": arm} | dict(zip("uvwx", rng.normal(size=4), strict=True)) for arm in "ab" * 10]
        decided += any(
            one.verdict != "inconclusive" for one in findings(rows, *({"metric": m, "at_least": 0} for m in "uvwx"))
        )
    assert decided <= 5


@pytest.mark.parametrize(("level", "verdict"), [(1, "reproduced"), (10, "inconclusive"), (19, "not reproduced")])
def test_verdicts_on_levels(level, verdict):
    assert finding(rows_of("m", a=range(21)), metric="m", at_least=level).verdict == verdict
    assert finding(rows_of("m", a=range(2, 7)), metric="m", at_least=level).verdict == "inconclusive"


def test_a_better_player_is_not_taken_for_a_more_robust_one():
    luck = np.random.default_rng(0).normal(1, 0.1, (4, 100))
    rows = [
        {"arm": arm, "return": score * plain, "bars": kept * barred / luck[place].mean()}
        for arm, score, kept, place in (("a", 900, 0.6, 0), ("b", 300, 0.95, 2))
        for plain, barred in luck[place : place + 2].T
    ]
    found = finding(rows, "zoo:any", metric="bars", beats="b")
    assert found.verdict == "not reproduced" and found.evidence.estimate.low < -0.35 < found.evidence.estimate.high
    levels = [finding(rows, "zoo:any", metric="bars", arm="b", at_least=bar) for bar in (0.85, 0.95)]
    assert [one.verdict for one in levels] == ["reproduced", "inconclusive"]


def test_a_claim_is_not_tested_where_its_treatment_does_nothing_or_a_run_lacks_the_measure():
    rows = rows_of("return", a=range(20, 30), b=range(10))
    verdicts = [
        finding([*rows, {"arm": "c", "bars": kept}], beats="b", needs_effect="bars").verdict for kept in (0.99, 0.5)
    ]
    assert verdicts == ["not tested: a healthy champion keeps 99%", "reproduced"]
    assert finding([*rows, {"arm": "b"}], beats="b").verdict == "not tested: a run has no return"


@pytest.mark.parametrize("arms", ["ab", "ba"])
@pytest.mark.parametrize(("margin", "verdict"), [(20, "reproduced"), (10, "inconclusive"), (2, "not reproduced")])
def test_within_has_two_sides(arms, margin, verdict):
    rows = rows_of("error", a=range(10, 20), b=range(10))
    assert finding(rows, metric="error", arm=arms[0], beats=arms[1], within=margin).verdict == verdict


@pytest.mark.parametrize(("level", "verdict"), [(9, "reproduced"), (5, "inconclusive"), (-1, "not reproduced")])
def test_at_most_counts_a_run_on_its_level(level, verdict):
    assert finding(rows_of("return", a=[9] * 5 + list(range(5))), at_most=level).verdict == verdict


def published_rows(name):
    lines = csv.DictReader((ROOT / f"docs/results/{name}.csv").read_text(encoding="utf-8").splitlines())
    return [
        {key: text if key in ("arm", "cell") else float(text) for key, text in line.items() if text} for line in lines
    ]


@pytest.mark.parametrize("name", study_names())
def test_the_published_verdicts_follow_from_the_published_data(name):
    study, page = load_study(name), (ROOT / f"docs/results/{name}.md").read_text(encoding="utf-8")
    assert verdict_table(study, verdict_lines(study, published_rows(name))) in page
