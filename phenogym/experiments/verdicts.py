"""The verdict on each of a study's claims, by the rules in ``docs/results/README.md``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from phenogym.experiments import statistics
from phenogym.experiments.declaration import COSTS, LESS_IS_BETTER, SOLVED, Claim, Study
from phenogym.experiments.procedures import procedure_of
from phenogym.experiments.replicates import Row
from phenogym.experiments.statistics import RESAMPLES, SIGNIFICANCE, Estimate
from phenogym.search.base import rankable

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE, NOT_TESTED = "reproduced", "not reproduced", "inconclusive", "not tested"
LEAST_EFFECT, LEAST_EPISODES = 0.05, 20


class Evidence(NamedTuple):
    """What the rows say of a level, or of one arm's lead over another."""

    estimate: Estimate
    test: str
    above: Callable[[float], float]
    below: Callable[[float], float]
    """One-sided p-values, for the truth lying above and below a value."""


@dataclass(frozen=True)
class Finding:
    claim: Claim
    verdict: str
    evidence: Evidence | None = None
    p_value: float = np.nan
    """Two-sided, for the side that the rows favour."""
    corrected: float = np.nan
    claims: int = 1
    """How many were tested on its question."""


def values_of(rows: Sequence[Row], arm: str, metric: str) -> np.ndarray:
    return np.array([row[metric] for row in rows if row["arm"] == arm and metric in row], float)


def judge(study: Study, rows: Sequence[Row]) -> list[Finding]:
    """A finding for each claim. Those on one question are corrected together."""
    findings = [_untested(study, claim, rows) for claim in study.claims]
    for question in {claim.question for claim in study.claims}:
        claims = {n: claim for n, claim in enumerate(study.claims) if claim.question == question and not findings[n]}
        evidence = [evidence_for(study, claim, rows) for claim in claims.values()]
        sides = [_sides(*pair) for pair in zip(claims.values(), evidence, strict=True)]
        corrected = statistics.holm([min(pair) for pair in sides])
        for (n, claim), own, (holds, fails), p in zip(claims.items(), evidence, sides, corrected, strict=True):
            verdict = INCONCLUSIVE if p >= SIGNIFICANCE else REPRODUCED if holds < fails else NOT_REPRODUCED
            if (
                verdict == INCONCLUSIVE
                and claim.gap is not None
                and 2 * own.below(claim.gap) * len(claims) < SIGNIFICANCE
            ):
                verdict = NOT_REPRODUCED
            findings[n] = Finding(claim, verdict, own, float(min(holds, fails)), float(p), len(claims))
    return [finding for finding in findings if finding]


def evidence_for(study: Study, claim: Claim, rows: Sequence[Row]) -> Evidence:
    arms, metric = _arms(claim), claim.metric
    samples = [values_of(rows, arm, metric) for arm in arms]
    are_episodes = all(procedure_of(study.arms[arm]).rows_are_episodes for arm in arms)
    if are_episodes and metric in study.probes and study.probes[metric].kept:
        return _kept(samples, [values_of(rows, arm, "return") for arm in arms])
    if metric == SOLVED:
        return _lead_in_shares(*samples) if claim.beats else _share(*samples)
    if not claim.beats:
        return _level(samples[0])
    shown = ranked = [rankable(-sample if metric in LESS_IS_BETTER else sample) for sample in samples]
    if metric in COSTS:  # a run that was stopped would have taken longer than any: how much longer, nobody knows
        solved, longest = [values_of(rows, arm, SOLVED) > 0 for arm in arms], np.concatenate(ranked).min()
        shown, ranked = (
            [np.where(own, sample, last) for own, sample in zip(solved, ranked, strict=True)]
            for last in (longest, -np.inf)
        )
    ours, theirs = ranked
    estimate = statistics.bootstrapped(
        lambda a, b: np.median(a, axis=-1) - np.median(b, axis=-1), *shown, count=RESAMPLES
    )
    return _lead(estimate, "Mann-Whitney", statistics.p_of_lead_in_ranks, ours, theirs)


def _arms(claim: Claim) -> list[str]:
    return [claim.arm, claim.beats] if claim.beats else [claim.arm]


def _untested(study: Study, claim: Claim, rows: Sequence[Row]) -> Finding | None:
    """Runs that lack a measure are not a random few, so the rest cannot stand for the arm."""
    for arm in _arms(claim):
        own = [claim.metric in row for row in rows if row["arm"] == arm]
        if not (own and all(own)):
            return Finding(claim, f"{NOT_TESTED}: {'a run' if any(own) else 'an arm'} has no {claim.metric}")
    if claim.needs_effect:
        kept = np.median([row[claim.needs_effect] for row in rows if claim.needs_effect in row] or np.nan)
        if not kept <= 1 - LEAST_EFFECT:
            return Finding(
                claim, f"{NOT_TESTED}: a healthy champion keeps {kept:.0%}", evidence_for(study, claim, rows)
            )
    return None


def _sides(claim: Claim, evidence: Evidence) -> tuple[float, float]:
    """Two-sided p-values: that the claim holds, and that it fails."""
    if margin := claim.within:
        holds = max(evidence.above(-margin), evidence.below(margin))
        fails = min(evidence.below(-margin), evidence.above(margin))
    elif claim.at_most is not None:
        level = np.nextafter(claim.at_most, np.inf)  # so that a run on the level meets the claim
        holds, fails = evidence.below(level), evidence.above(level)
    else:
        holds, fails = evidence.above(claim.at_least or 0), evidence.below(claim.at_least or 0)
    return min(2 * holds, 1), min(2 * fails, 1)


def _lead(estimate: Estimate, test: str, p_of: Callable[..., float], ours: np.ndarray, theirs: np.ndarray) -> Evidence:
    return Evidence(estimate, test, lambda lead: p_of(ours, theirs, lead), lambda lead: p_of(theirs, ours, -lead))


def _lead_in_shares(ours: np.ndarray, theirs: np.ndarray) -> Evidence:
    return _lead(statistics.lead_in_shares(ours, theirs), "Fisher", statistics.p_of_lead_in_shares, ours, theirs)


def _share(values: np.ndarray) -> Evidence:
    ones, count = int(values.sum()), len(values)
    return Evidence(
        statistics.share(values),
        "binomial test",
        lambda level: statistics.p_of_count(ones, count, level),
        lambda level: statistics.p_of_count(count - ones, count, 1 - level),
    )


def _level(values: np.ndarray) -> Evidence:
    values = rankable(values)
    return Evidence(
        statistics.median(values),
        "sign test",
        lambda level: statistics.p_of_count(int((values >= level).sum()), len(values), 0.5),
        lambda level: statistics.p_of_count(int((values < level).sum()), len(values), 0.5),
    )


def _kept(shares: Sequence[np.ndarray], plain: Sequence[np.ndarray]) -> Evidence:
    """Of one policy's mean return, or the lead of one over another. The plain task's mean is as uncertain."""

    def kept(*samples: np.ndarray) -> Any:
        means = [sample.mean(axis=-1) for sample in samples]
        ratios = [means[n] * plain[n].mean() / means[len(shares) + n] for n in range(len(shares))]
        return ratios[0] - sum(ratios[1:])

    value = shares[0].mean() - sum(own.mean() for own in shares[1:])
    if len(shares[0]) < LEAST_EPISODES:
        return Evidence(Estimate(value, np.nan, np.nan), "bootstrap", lambda _: 1.0, lambda _: 1.0)
    drawn = statistics.resampled(kept, *shares, *plain, paired=True)
    return Evidence(
        statistics.with_interval(value, drawn),
        "bootstrap",
        lambda level: (1 + np.sum(~(drawn > level))) / (1 + len(drawn)),
        lambda level: (1 + np.sum(~(drawn < level))) / (1 + len(drawn)),
    )
