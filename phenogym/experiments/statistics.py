"""Estimates with intervals, and tests. The aggregates are those of Agarwal et al. (2021).

A bootstrap over a few runs gives intervals that are too narrow, so no verdict on runs rests on one.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, stats

SIGNIFICANCE = 0.05
RESAMPLES = 9_999
CLOSE_RESAMPLES, CLOSE_CALL = 299_999, (0.0005, 0.035)  # for a p-value so near a verdict that sampling might decide it
AGGREGATE_RESAMPLES = 2_000
MOST_EXACT = 200  # values in a rank test; with more, the normal approximation is as good
LEAST_SEEDS = 6  # with fewer, no two runs hold the median between them with 95% confidence
ScoresByEnv = Mapping[str, Mapping[str, np.ndarray]]  # by environment, then agent; a score for each run


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def median(values: np.ndarray) -> Estimate:
    """Between the two runs that hold it with 95% confidence, whatever the distribution; or else the runs' range."""
    ordered, outside = np.sort(values), max(int(stats.binom.ppf(SIGNIFICANCE / 2, len(values), 0.5)) - 1, 0)
    return Estimate(float(np.median(values)), float(ordered[outside]), float(ordered[-1 - outside]))


def share(values: np.ndarray, confidence: float = 1 - SIGNIFICANCE) -> Estimate:
    """Of ones among zeros, with Wilson's interval, which stays wide at none or all."""
    interval = stats.binomtest(int(values.sum()), len(values)).proportion_ci(confidence, method="wilson")
    return Estimate(float(values.mean()), interval.low, interval.high)


def lead_in_shares(ours: np.ndarray, theirs: np.ndarray, confidence: float = 1 - SIGNIFICANCE) -> Estimate:
    """With Newcombe's interval."""
    a, b = share(ours, confidence), share(theirs, confidence)
    low, high = np.hypot(a.value - a.low, b.high - b.value), np.hypot(a.high - a.value, b.value - b.low)
    return Estimate(lead := a.value - b.value, lead - low, lead + high)


def p_of_lead_in_shares(ours: np.ndarray, theirs: np.ndarray, lead: float) -> float:
    """One-sided, for a true lead above `lead`: Fisher's exact test for none, or else where Newcombe's interval ends."""
    if not lead:
        table = [[int(side.sum()), int((1 - side).sum())] for side in (ours, theirs)]
        return float(stats.fisher_exact(table, "greater").pvalue)

    def beyond(p: float) -> float:
        return lead_in_shares(ours, theirs, 1 - 2 * p).low - lead

    least, most = 1e-9, 0.499
    return least if beyond(least) > 0 else 1.0 if beyond(most) <= 0 else optimize.brentq(beyond, least, most)


def p_of_lead_in_ranks(ours: np.ndarray, theirs: np.ndarray, lead: float) -> float:
    """One-sided, for a true lead above `lead`: the Mann-Whitney test, which is exact, or with ties by permutation."""
    ranks = stats.rankdata([float(f"{value:.12g}") for value in (*(ours - lead), *theirs)])
    samples, distinct = np.split(ranks, [len(ours)]), len(set(ranks))
    if distinct == 1:
        return 1.0
    if len(ranks) > MOST_EXACT or distinct == len(ranks) or min(map(len, samples)) < 2:
        method = "asymptotic" if len(ranks) > MOST_EXACT else "exact"
        return float(stats.mannwhitneyu(*samples, alternative="greater", method=method).pvalue)
    for count in (RESAMPLES, CLOSE_RESAMPLES):
        p_value = stats.permutation_test(
            samples,
            lambda own, _, axis: own.sum(axis),
            n_resamples=count,
            batch=RESAMPLES,
            alternative="greater",
            rng=0,
        ).pvalue
        if not CLOSE_CALL[0] < p_value < CLOSE_CALL[1]:
            break
    return float(p_value)


def p_of_count(count: int, trials: int, chance: float) -> float:
    """One-sided, for a true chance above `chance`: the binomial test."""
    return float(stats.binomtest(count, trials, float(np.clip(chance, 0, 1)), "greater").pvalue)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Corrected so that the chance of any false finding among them is what it would be for one (Holm 1979)."""
    order, corrected = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def resampled(
    statistic: Callable[..., Any], *samples: np.ndarray, count: int = RESAMPLES, paired: bool = False
) -> np.ndarray:
    """The bootstrap's distribution. `statistic` takes the samples, with the runs along their last axis."""
    with warnings.catch_warnings(action="ignore"):  # of infinite scores, and of samples that are all alike
        return stats.bootstrap(
            samples,
            lambda *drawn, axis: statistic(*drawn),
            n_resamples=count,
            paired=paired,
            method="percentile",
            rng=0,
        ).bootstrap_distribution


def with_interval(value: Any, distribution: np.ndarray) -> Estimate:
    """With no interpolation, which a failed run's minus infinity would turn into NaN."""
    ends = np.nanquantile(distribution, (SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2), method="nearest")
    return Estimate(float(value), *ends.tolist())


def bootstrapped(statistic: Callable[..., Any], *samples: np.ndarray, count: int = AGGREGATE_RESAMPLES) -> Estimate:
    """One run gives no interval."""
    with np.errstate(invalid="ignore"):
        value = float(statistic(*samples))
    if min(map(len, samples)) < 2 or np.isnan(value):
        return Estimate(value, np.nan, np.nan)
    return with_interval(value, resampled(statistic, *samples, count=count))


def trimmed_mean(sample: np.ndarray, share: float = 0.0) -> Estimate:
    """With `share` cut from each end, and Student's 95% interval; when trimmed, that of Tukey and McLaughlin (1963)."""
    value, cut = float(stats.trim_mean(sample, share)), int(share * len(sample))
    if (kept := len(sample) - 2 * cut) < 2:
        return Estimate(value, np.nan, np.nan)
    winsorised = sample.clip(*np.sort(sample)[[cut, -1 - cut]])
    error = np.sqrt(winsorised.var() * len(sample) / (kept * (kept - 1)))
    return Estimate(value, *(value + error * stats.t.ppf((0.025, 0.975), kept - 1)).tolist())


def interquartile_mean(*samples: np.ndarray) -> Any:
    return stats.trim_mean(np.concatenate(samples, axis=-1), 0.25, axis=-1)


def improvement(*samples: np.ndarray) -> Any:
    """The chance that a run of one agent beats a run of another; a tie is half. Samples alternate between the two."""
    pairs = zip(samples[::2], samples[1::2], strict=True)
    lower = (stats.rankdata(np.concatenate(pair, axis=-1), axis=-1)[..., : pair[0].shape[-1]] for pair in pairs)
    chances = [
        (ranks.mean(axis=-1) - (ranks.shape[-1] + 1) / 2) / theirs.shape[-1]
        for ranks, theirs in zip(lower, samples[1::2], strict=True)
    ]
    return np.mean(chances, axis=0)


def improvements(groups: Sequence[Mapping[str, np.ndarray]]) -> dict[str, dict[str, Estimate]]:
    """For each agent over each other, on the environments that both have."""
    result: dict[str, dict[str, Estimate]] = {}
    for one, other in permutations(dict.fromkeys(agent for group in groups for agent in group), 2):
        if samples := [group[agent] for group in groups if {one, other} <= group.keys() for agent in (one, other)]:
            result.setdefault(one, {})[other] = bootstrapped(improvement, *samples)
    return result


def overall(scores: ScoresByEnv) -> dict[str, Estimate]:
    """The interquartile mean of each agent that has every environment. There, the worst run is 0 and the best 1."""
    scaled: dict[str, list[np.ndarray]] = {}
    for group in scores.values():
        everyone = np.concatenate(list(group.values()))
        for agent, own in group.items():
            scaled.setdefault(agent, []).append((own - everyone.min()) / (np.ptp(everyone) or 1))
    return {agent: bootstrapped(interquartile_mean, *own) for agent, own in scaled.items() if len(own) == len(scores)}
