"""Intelligent trial and error (Cully, Clune, Tarapore and Mouret 2015): find what still works, in a few trials."""

import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from phenogym.errors import InputError, check_count

MOST_TRIALS = 1_000


class Attempt(NamedTuple):
    place: int
    """In the repertoire."""
    policy: Any
    expected: float
    """What it was predicted to score, from the trials before it."""
    score: float


class Adaptation(NamedTuple):
    best: Attempt
    attempts: list[Attempt]
    """In the order that they were made."""


def trial_and_error(
    repertoire: Any,
    trial: Callable[[Any], float],
    *,
    trials: int = 20,
    good_enough: float | None = 0.9,
    length: float = 0.4,
    noise: float = 0.001,
    exploration: float = 0.05,
) -> Adaptation:
    """Search a repertoire for the policy that does best after a change, such as damage to a robot.

    A Gaussian process starts from each policy's old fitness, and learns from every trial how policies that behave
    alike have changed. The next trial is of the one with the highest prediction, with a bonus for doubt.

    Args:
        repertoire: A run or a population under MAP-Elites; or any (policy, fitness, behaviour) for each entry.
            Descriptors that do not lie from 0 to 1 are scaled to that.
        trial: Tries one policy under the new conditions, and returns its score. NaN counts as the worst so far.
        trials: The most to make.
        good_enough: Stop once a trial has scored this share of the best prediction; None to make them all.
        length: The distance between behaviours over which a trial is informative: that of a Matérn 5/2 kernel.
        noise: The variance of a trial's score. Like the prior's, which is 1, it is in units of the best old fitness.
        exploration: The bonus, for each standard deviation of a prediction.

    Raises:
        InputError: The repertoire is empty or has no behaviours, or an argument is out of range.
    """
    check_count("trials", trials, 1, MOST_TRIALS)
    for name, value in {"length": length, "noise": noise, "exploration": exploration}.items():
        if not (isinstance(value, Real) and 0 <= value < math.inf and (value or name == "exploration")):
            raise InputError(f"Bad {name} = {value!r}: use a number above 0.")
    policies, prior, places = _entries(repertoire)
    unit = np.abs(prior).max() or 1.0
    expected, doubt, attempts = prior, np.ones(len(prior)), list[Attempt]()
    while len(attempts) < trials:
        place = int(np.argmax(expected + exploration * unit * doubt))
        attempts.append(Attempt(place, policies[place], float(expected[place]), float(trial(policies[place]))))
        tried, scores = [one.place for one in attempts], np.array([one.score for one in attempts])
        scores = np.where(np.isfinite(scores), scores, scores[np.isfinite(scores)].min(initial=prior.min() - unit))
        alike = _matern(np.linalg.norm(places[tried, None] - places, axis=2) / length)  # (trials, entries)
        weights = np.linalg.solve(alike[:, tried] + noise * np.eye(len(tried)), alike)
        expected = prior + (scores - prior[tried]) @ weights
        doubt = np.sqrt((1 - (weights * alike).sum(axis=0)).clip(0))
        if good_enough is not None and scores.max() >= expected.max() - (1 - good_enough) * abs(expected.max()):
            break
    return Adaptation(attempts[int(scores.argmax())], attempts)


def _matern(distance: np.ndarray) -> np.ndarray:
    scaled = math.sqrt(5) * distance
    return (1 + scaled + scaled**2 / 3) * np.exp(-scaled)


def _entries(repertoire: Any) -> tuple[list[Any], np.ndarray, np.ndarray]:
    entries: Iterable[Any] = getattr(repertoire, "elites", repertoire)
    try:
        policies, fitness, behaviours = zip(*((one[0], one[1], one[-1]) for one in entries), strict=True)
        prior, places = np.array(fitness, float), np.array(behaviours, float).reshape(len(policies), -1)
        is_sound = prior.ndim == 1 and np.isfinite(prior).all() and np.isfinite(places).all()
    except (TypeError, ValueError, IndexError):
        is_sound = False
    if not is_sound:
        raise InputError(
            "This is no repertoire. Give a run or a population with map_elites = true, or for each entry a policy, a "
            "finite fitness and a behaviour."
        )
    if places.min() < 0 or places.max() > 1:
        places = (places - places.min(axis=0)) / np.where(np.ptp(places, axis=0), np.ptp(places, axis=0), 1)
    return list(policies), prior, places
