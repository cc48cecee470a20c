"""The softmax of every patch's query over all keys, summed over the queries.

The work array has a column for each distinct patch, padded to whole vectors with copies whose count is 0.
"""

import math
from typing import Any

import numpy as np

from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.maths import exp2
from phenogym.compiled.simd import WIDTH, if_greater, largest_of, load, muladd, splat, store, total_of

VOTERS = 4  # whose shares are added to the votes in one pass
# Its rows: four of queries, four of keys, how many patches each column stands for, the votes, and the voters' shares.
QUERIES, KEYS, COUNT, VOTES, SHARES = 0, 4, 8, 9, 10
ROWS = SHARES + VOTERS
# Scores are in doublings. A share is no less than this many below the reference that it is measured from.
CAREFUL_FLOOR, QUICK_FLOOR = -40 * math.log2(math.e), -110.0
LEAST_TOTAL = 2.0**-50  # of a voter's shares; with less, the quick floor would be above the careful one


@lean_kernel
def vote(work: np.ndarray, distinct: int, scale: float, careful: bool) -> bool:
    """Fill the row `VOTES`. A score is `scale` times the product of a query and a key. Returns whether that worked.

    A softmax measures each score from the voter's highest, so that nothing overflows. Finding that one takes a pass of
    its own, so unless `careful`, a bound from the keys' extremes stands in. That fails if the bound is far too high.
    """
    pitch, doublings = work.shape[1], np.float32(scale * math.log2(math.e))
    lowest, highest = _extremes(work, distinct, np.float32(-1)), _extremes(work, distinct, np.float32(1))
    floor = np.float32(CAREFUL_FLOOR if careful else QUICK_FLOOR)
    for column in range(0, distinct, WIDTH):
        store(work, VOTES * pitch + column, splat(0.0))
    w0 = w1 = w2 = w3 = np.float32(0)
    for first in range(0, distinct, VOTERS):
        for place in range(VOTERS):
            voter = np.uint64(first + place)
            query = (
                work[QUERIES, voter] * doublings, work[QUERIES + 1, voter] * doublings,
                work[QUERIES + 2, voter] * doublings, work[QUERIES + 3, voter] * doublings,
            )  # fmt: skip
            reference = _peak(work, distinct, query) if careful else _bound(query, lowest, highest)
            totals = splat(0.0)
            for column in range(0, distinct, WIDTH):
                shares = exp2(_score(query, _keys(work, column)) - reference, floor)
                store(work, (SHARES + place) * pitch + column, shares)
                totals = muladd(shares, load(work, COUNT * pitch + column), totals)
            total = total_of(totals)
            if not (careful or total > LEAST_TOTAL):
                return False
            w0, w1, w2, w3 = w1, w2, w3, work[COUNT, voter] / total  # the weights of the last four voters
        for column in range(0, distinct, WIDTH):
            at = SHARES * pitch + column
            votes = muladd(load(work, at + pitch), w1, muladd(load(work, at), w0, load(work, VOTES * pitch + column)))
            votes = muladd(load(work, at + 3 * pitch), w3, muladd(load(work, at + 2 * pitch), w2, votes))
            store(work, VOTES * pitch + column, votes)
    return True


@inline
def _keys(work: np.ndarray, column: int) -> tuple[Any, ...]:
    pitch, at = work.shape[1], KEYS * work.shape[1] + column
    return load(work, at), load(work, at + pitch), load(work, at + 2 * pitch), load(work, at + 3 * pitch)


@inline
def _score(query: tuple[Any, ...], key: tuple[Any, ...]) -> Any:
    return muladd(key[3], query[3], muladd(key[2], query[2], muladd(key[1], query[1], key[0] * query[0])))


@inline
def _peak(work: np.ndarray, distinct: int, query: tuple[Any, ...]) -> Any:
    highest = splat(-np.inf)
    for column in range(0, distinct, WIDTH):
        scores = _score(query, _keys(work, column))
        highest = if_greater(scores, highest, scores, highest)
    return largest_of(highest)


@inline
def _bound(query: tuple[Any, ...], lowest: tuple[Any, ...], highest: tuple[Any, ...]) -> Any:
    """The score of the best key that the extremes allow. It is rounded as the others are, so none is above it."""
    best = (
        if_greater(query[0], 0.0, highest[0], lowest[0]), if_greater(query[1], 0.0, highest[1], lowest[1]),
        if_greater(query[2], 0.0, highest[2], lowest[2]), if_greater(query[3], 0.0, highest[3], lowest[3]),
    )  # fmt: skip
    return _score(query, best)


@inline
def _extremes(work: np.ndarray, distinct: int, sign: np.float32) -> tuple[Any, ...]:
    """The highest key along each dimension; with a `sign` of −1, the lowest."""
    zero = np.float32(0)
    return (
        sign * _peak(work, distinct, (sign, zero, zero, zero)), sign * _peak(work, distinct, (zero, sign, zero, zero)),
        sign * _peak(work, distinct, (zero, zero, sign, zero)), sign * _peak(work, distinct, (zero, zero, zero, sign)),
    )  # fmt: skip
