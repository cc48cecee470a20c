"""Estimates with 95% intervals, and the verdict on a claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from phenogym.studies.declaration import COSTS, ERROR, SOLVED, Claim

SIGNIFICANCE = 0.05
RESAMPLES, LEAST_EPISODES, LEAST_SEEDS = 10_000, 20, 6
REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"
NOT_TESTED, LEAST_EFFECT = "not tested", 0.05


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Finding:
    claim: Claim
    verdict: str
    estimate: Estimate
    """The arm's lead over the other, or its own median."""
    p_value: float | None


def values_of(rows: Sequence[dict[str, Any]], arm: str, metric: str) -> np.ndarray:
    return np.array([row[metric] for row in rows if row["arm"] == arm and metric in row], float)


def estimate(values: np.ndarray, metric: str) -> Estimate:
    """The share solved with Wilson's interval, which stays wide at 0 or all.

    Otherwise the median, between the two runs that hold it with 95% confidence, whatever the distribution. With fewer
    than `LEAST_SEEDS`, no two do, and those are the lowest and the highest.
    """
    if metric == SOLVED:
        interval = stats.binomtest(int(values.sum()), len(values)).proportion_ci(method="wilson")
        return Estimate(float(values.mean()), interval.low, interval.high)
    ordered, outside = np.sort(values), max(int(stats.binom.ppf(SIGNIFICANCE / 2, len(values), 0.5)) - 1, 0)
    return Estimate(float(np.median(values)), float(ordered[outside]), float(ordered[-1 - outside]))


def judge(claim: Claim, rows: Sequence[dict[str, Any]]) -> Finding:
    """A comparison is reproduced if the arm is significantly ahead. It is not if the arm is significantly behind,
    or if the interval of its lead lies below the published gap. A level is judged by the interval of the median."""
    ours = values_of(rows, claim.arm, claim.metric)
    if not (len(ours) and len(values_of(rows, claim.beats or claim.arm, claim.metric))):
        return Finding(claim, f"{NOT_TESTED}: an arm has no {claim.metric}", Estimate(np.nan, np.nan, np.nan), None)
    if claim.beats is None:
        assert claim.at_least is not None
        level = estimate(ours, claim.metric)
        holds, fails = (
            len(ours) >= LEAST_SEEDS and side for side in (level.low >= claim.at_least, level.high < claim.at_least)
        )
        return Finding(claim, _verdict(holds, fails), level, None)
    lead, p_value, ahead = _compare(ours, values_of(rows, claim.beats, claim.metric), claim.metric)
    if claim.needs_effect and not (kept := kept_under(claim.needs_effect, rows)) <= 1 - LEAST_EFFECT:
        return Finding(claim, f"{NOT_TESTED}: a healthy champion keeps {kept:.0%}", lead, p_value)
    if claim.within:
        can_tell = len(ours) >= LEAST_SEEDS
        verdict = _verdict(can_tell and lead.low > -claim.within, can_tell and lead.high < -claim.within)
        return Finding(claim, verdict, lead, None)
    significant = p_value < SIGNIFICANCE
    too_small = claim.gap is not None and lead.high < claim.gap
    return Finding(claim, _verdict(significant and ahead, significant or too_small), lead, p_value)


def kept_under(probe: str, rows: Sequence[dict[str, Any]]) -> float:
    """NaN if no run has that share."""
    return float(np.median([row[probe] for row in rows if probe in row] or np.nan))


def judge_kept(claim: Claim, rows: Sequence[dict[str, Any]]) -> Finding:
    """For pretrained policies, whose rows are episodes: by the interval of the mean return's share that is kept."""
    rng = np.random.default_rng(0)
    value, resampled = _kept(rows, claim.arm, claim.metric, rng)
    if claim.beats:
        theirs, their_resampled = _kept(rows, claim.beats, claim.metric, rng)
        value, resampled = value - theirs, resampled - their_resampled
    result, bar = _with_interval(value, resampled), claim.at_least or 0
    can_tell = len(values_of(rows, claim.arm, claim.metric)) >= LEAST_EPISODES
    return Finding(claim, _verdict(can_tell and result.low > bar, can_tell and result.high < bar), result, None)


def _kept(rows: Sequence[dict[str, Any]], arm: str, metric: str, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """Seeds are resampled for the plain task too, since its mean is as uncertain."""
    shares, plain = values_of(rows, arm, metric), values_of(rows, arm, "return")
    seeds = rng.integers(len(plain), size=(RESAMPLES, len(plain)))
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(shares.mean()), shares[seeds].mean(axis=1) * plain.mean() / plain[seeds].mean(axis=1)


def _verdict(holds: bool, fails: bool) -> str:
    return REPRODUCED if holds else NOT_REPRODUCED if fails else INCONCLUSIVE


def _compare(ours: np.ndarray, theirs: np.ndarray, metric: str) -> tuple[Estimate, float, bool]:
    """Our lead, a two-sided p-value, and whether we are ahead. More is better, but for costs and errors."""
    if metric == SOLVED:
        a, b = estimate(ours, metric), estimate(theirs, metric)
        lead = a.value - b.value  # with Newcombe's interval
        low, high = np.hypot(a.value - a.low, b.high - b.value), np.hypot(a.high - a.value, b.value - b.low)
        table = [[int(side.sum()), int((1 - side).sum())] for side in (ours, theirs)]
        return Estimate(lead, lead - low, lead + high), stats.fisher_exact(table).pvalue, lead > 0
    if metric in (*COSTS, ERROR):
        ours, theirs = -ours, -theirs
    rng = np.random.default_rng(0)
    leads = _resampled_medians(ours, rng) - _resampled_medians(theirs, rng)
    test = stats.mannwhitneyu(ours, theirs)
    ahead = test.statistic > len(ours) * len(theirs) / 2
    return _with_interval(np.median(ours) - np.median(theirs), leads), float(np.nan_to_num(test.pvalue, nan=1)), ahead


def _resampled_medians(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.median(rng.choice(values, (RESAMPLES, len(values))), axis=1)


def _with_interval(value: Any, resampled: np.ndarray) -> Estimate:
    """With no interpolation, which a failed run's -inf would turn into NaN."""
    return Estimate(float(value), *np.quantile(resampled, (0.025, 0.975), method="nearest").tolist())
