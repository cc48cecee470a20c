"""A predictor of cases that is learned from histories.

A week's growth, as a logarithm, is the region's own, less an effect for each level of the last three weeks and for the
cases so far, plus a surprise that fades. No effect is negative, so stricter never predicts more cases. The regions'
own growth and the surprises are fitted too, since governments tighten where and when cases rise. Without those,
interventions would seem to cause cases.
"""

import base64
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phenogym.compiled import lean_kernel
from phenogym.envs.pandemic.interventions import COUNT, FEW, HIGHEST, LOOKBACK, PEOPLE, WEEK, Start
from phenogym.envs.pandemic.oxford import MOST_REGIONS, History
from phenogym.errors import InputError, unknown

INLINE = "data:application/x-phenogym-predictor;base64,"
STARTS, LEAST_WEEKS, ROUNDS = 512, 8, 10
MOST_PERSISTENCE, MOST_GROWTH = 0.95, 3.0  # in a week
RECOVERY = 30.0  # days; no more than the people who have not been a case can become one in this time
GROWTH, SURPRISE, TOTAL = range(3)
START = np.dtype(
    [
        ("region", "S80"),
        ("date", "S10"),
        ("cases", "<f4", LOOKBACK),
        ("levels", "u1", (LOOKBACK, COUNT)),
        ("state", "<f4", 3),
    ]
)
_NUMBERS = COUNT + 2  # the interventions' effects, that of the cases so far, and the surprise's persistence


@dataclass(frozen=True)
class Predictor:
    numbers: np.ndarray
    starts: np.ndarray
    """Days of the histories, spread evenly over each region's."""
    state_size = TOTAL + 1

    @classmethod
    def fitted(cls, histories: Sequence[History]) -> Self:
        """By non-negative least squares, with the method of Cochrane and Orcutt for the surprises."""
        from scipy.optimize import nnls  # which is slow to import

        usable = [(one, rows) for one in histories if len(one.cases) > LOOKBACK + WEEK for rows in [_rows(one)]]
        usable = [(one, rows) for one, rows in usable if len(_pairs(rows)[0]) >= LEAST_WEEKS * WEEK]
        if not usable:
            raise InputError(
                f"No region has {LEAST_WEEKS + 5} weeks with at least {FEW} cases a day for each 100,000 people. "
                "Give a longer history."
            )
        now, before = (np.concatenate(side) for side in zip(*(_pairs(rows) for _, rows in usable), strict=True))
        persistence = 0.0
        for _ in range(ROUNDS):
            news = now - persistence * before
            effects, _ = nnls(-news[:, :-1], news[:, -1])
            surprises, earlier = (rows @ np.append(effects, 1) for rows in (now, before))
            persistence = np.clip(surprises @ earlier / (earlier @ earlier or 1), 0, MOST_PERSISTENCE)
        if not effects[:COUNT].any():
            raise InputError("In this history no intervention is followed by fewer cases. Give more regions or days.")
        each = max(STARTS // len(usable), 1)
        starts = [start for one, rows in usable for start in _starts(one, rows, effects, each)]
        return cls(np.append(effects, persistence), np.array(starts, START))

    def as_text(self) -> str:
        """Which a run stores, so that it does not depend on the user's file."""
        return (
            INLINE
            + base64.b64encode(zlib.compress(self.numbers.astype("<f8").tobytes() + self.starts.tobytes())).decode()
        )

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            data = zlib.decompressobj().decompress(
                base64.b64decode(text.removeprefix(INLINE)), MOST_REGIONS * 2 * START.itemsize
            )
            numbers, starts = np.frombuffer(data, "<f8", _NUMBERS), np.frombuffer(data, START, offset=8 * _NUMBERS)
            if not (
                len(starts) and (starts["levels"] <= HIGHEST).all() and numbers.min() >= 0 <= starts["cases"].min()
            ):
                raise ValueError
        except (ValueError, zlib.error):
            raise InputError("The stored predictor is damaged. Give its CSV file as data again.") from None
        return cls(numbers, starts)

    def only(self, region: str) -> Self:
        names = np.char.decode(self.starts["region"], errors="ignore")
        if region not in names:
            raise InputError(
                f"{unknown('region', region, names.tolist())} One with too few weeks of cases is left out."
            )
        return replace(self, starts=self.starts[names == region])

    def start(self, rng: np.random.Generator) -> Start:
        one = self.starts[rng.integers(len(self.starts))]
        name = b"%s, from %s" % (one["region"], one["date"])
        return Start(name.decode(errors="ignore"), one["cases"], one["levels"], one["state"])

    def advance(self, *arrays: np.ndarray) -> None:
        _advance(self.numbers, *arrays)


def _rows(history: History) -> np.ndarray:
    """For each day from the 21st: the mean levels up to it, the share of people who were cases, and the week's growth.

    The growth is NaN while there were too few cases to tell it.
    """
    cases, logarithms = history.cases, np.log(history.cases + FEW)
    levels = sliding_window_view(history.levels, LOOKBACK, axis=0).mean(axis=2)
    growth = np.where(cases[:-WEEK] >= FEW, logarithms[WEEK:] - logarithms[:-WEEK], np.nan).clip(
        -MOST_GROWTH, MOST_GROWTH
    )
    return np.column_stack([levels, cases.cumsum()[-len(levels) :] / PEOPLE, growth[-len(levels) :]])


def _pairs(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and those of a week before, each less the region's mean."""
    known = np.isfinite(rows[WEEK:, -1] + rows[:-WEEK, -1])
    now, before = (some[known] - some[known].sum(axis=0) / max(known.sum(), 1) for some in (rows[WEEK:], rows[:-WEEK]))
    return now, before


def _starts(history: History, rows: np.ndarray, effects: np.ndarray, count: int) -> list[tuple[object, ...]]:
    unexplained = rows @ np.append(effects, 1)
    known, own = np.flatnonzero(np.isfinite(unexplained)), np.nanmean(unexplained)
    chosen = np.unique(known[np.linspace(len(known) - 1, 0, count).round().astype(int)])
    return [
        (
            history.name.encode(),
            str(history.first_day + timedelta(day + LOOKBACK)).encode(),
            history.cases[day : day + LOOKBACK],
            history.levels[day : day + LOOKBACK],
            (own, unexplained[day] - own, rows[day, COUNT]),
        )
        for day in chosen.tolist()
    ]


@lean_kernel
def _advance(
    numbers: np.ndarray, lanes: np.ndarray, first: np.ndarray, last: np.ndarray, states: np.ndarray,
    streams: np.ndarray, levels: np.ndarray, cases: np.ndarray,
) -> None:  # fmt: skip
    fading = numbers[COUNT + 1] ** (1 / WEEK)
    for lane in lanes:
        state, stopped = states[lane], 0.0
        for day in range(first[lane] - LOOKBACK, first[lane]):
            for measure in range(COUNT):
                stopped += numbers[measure] * levels[lane, day, measure]
        for day in range(first[lane], last[lane]):
            for measure in range(COUNT):
                stopped += numbers[measure] * (
                    float(levels[lane, day, measure]) - levels[lane, day - LOOKBACK, measure]
                )
            state[SURPRISE] *= fading
            growth = state[GROWTH] + state[SURPRISE] - stopped / LOOKBACK - numbers[COUNT] * state[TOTAL]
            predicted = (cases[lane, day - 1] + FEW) * math.exp(growth / WEEK) - FEW
            cases[lane, day] = max(min(predicted, PEOPLE * (1 - state[TOTAL]) / RECOVERY), 0.0)
            state[TOTAL] += cases[lane, day] / PEOPLE
