"""The measures of Agarwal et al. (2021), with 95% intervals from a bootstrap over each environment's runs."""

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


def mean(sample: np.ndarray) -> Any:
    return sample.mean(axis=-1)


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
