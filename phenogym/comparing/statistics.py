"""The measures of Agarwal et al. (2021).

A bootstrap over a few runs gives intervals that are too narrow, so only Student's are said to be of 95%.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
from scipy import stats

from phenogym.studies.statistics import Estimate

RESAMPLES = 2_000
Scores = Mapping[str, Mapping[str, np.ndarray]]  # by environment, then agent; a score for each run


def bootstrapped(statistic: Callable[..., Any], *samples: np.ndarray) -> Estimate:
    """`statistic` takes the samples, with the runs along their last axis. One run gives no interval."""
    value = float(statistic(*samples))
    if min(map(len, samples)) < 2:
        return Estimate(value, np.nan, np.nan)
    rng = np.random.default_rng(0)
    resampled = statistic(*(rng.choice(sample, (RESAMPLES, len(sample))) for sample in samples))
    return Estimate(value, *np.quantile(resampled, (0.025, 0.975)).tolist())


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


def overall(scores: Scores) -> dict[str, Estimate]:
    """The interquartile mean of each agent that has every environment. There, the worst run is 0 and the best 1."""
    scaled: dict[str, list[np.ndarray]] = {}
    for group in scores.values():
        everyone = np.concatenate(list(group.values()))
        for agent, own in group.items():
            scaled.setdefault(agent, []).append((own - everyone.min()) / (np.ptp(everyone) or 1))
    return {agent: bootstrapped(interquartile_mean, *own) for agent, own in scaled.items() if len(own) == len(scores)}
