"""The softmax of every patch's query over all keys, summed over the queries.

The work array has a column for each distinct patch, padded to whole vectors with copies whose count is 0.
"""

import math
from typing import Any

import numpy as np

from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.maths import scaled_exp2
from phenogym.compiled.simd import WIDTH, if_greater, largest_of, load, muladd, splat, store, total_of

DIMENSIONS = 4  # of a query, and of a key
VOTERS = 4  # whose shares are added to the votes in one pass
# Its rows: the queries, the keys, how many patches each column stands for, the votes, and the voters' shares.
QUERIES, KEYS, COUNT, VOTES, SHARES = 0, 4, 8, 9, 10
ROWS = SHARES + VOTERS
# Scores are in doublings.
MODERATE = 50.0  # scores within this of zero cannot overflow
FLOOR = -40 * math.log2(math.e)  # where they are not, none counts as more than this far below its voter's highest


@lean_kernel
def vote(work: np.ndarray, distinct: int, scale: float) -> None:
    """Fill the row `VOTES`, up to a common factor. A score is `scale` times the product of a query and a key.

    A softmax is the same whatever is added to all its scores. So the keys are centred, which usually leaves every score
    moderate. Only otherwise does each voter need a pass to find its highest score, and measure the rest from that.
    """
    doublings, most, unanimous = np.float32(scale * math.log2(math.e)), 0.0, True
    for dimension in range(DIMENSIONS):
        (least_query, most_query), (least_key, most_key) = (
            _range(work, QUERIES + dimension, distinct),
            _range(work, KEYS + dimension, distinct),
        )
        most += doublings * max(most_query, -least_query) * (most_key - least_key) / 2
        unanimous &= least_query == most_query
        for column in range(0, distinct, WIDTH):
            query, key = (QUERIES + dimension) * work.shape[1] + column, (KEYS + dimension) * work.shape[1] + column
            store(work, query, load(work, query) * doublings)
            store(work, key, load(work, key) - (least_key + most_key) / 2)
    voters = 1 if unanimous else distinct  # if all ask the same question, one can answer for all
    if most < MODERATE:
        _count(work, distinct, voters, False)
    else:
        _count(work, distinct, voters, True)


@inline
def _count(work: np.ndarray, distinct: int, voters: int, from_highest: bool) -> None:
    pitch = work.shape[1]
    for column in range(0, distinct, WIDTH):
        store(work, VOTES * pitch + column, splat(0.0))
    for first in range(0, voters, VOTERS):
        weight_0, weight_1 = _share_out(work, distinct, first, SHARES, from_highest)
        weight_2, weight_3 = _share_out(work, distinct, first + 2, SHARES + 2, from_highest)
        for column in range(0, distinct, WIDTH):
            at, votes = SHARES * pitch + column, load(work, VOTES * pitch + column)
            votes = muladd(load(work, at + pitch), weight_1, muladd(load(work, at), weight_0, votes))
            votes = muladd(load(work, at + 3 * pitch), weight_3, muladd(load(work, at + 2 * pitch), weight_2, votes))
            store(work, VOTES * pitch + column, votes)


@inline
def _share_out(work: np.ndarray, distinct: int, voter: int, row: int, from_highest: bool) -> tuple[Any, Any]:
    """Write two voters' shares to two rows. Returns what those must be multiplied by, to add up to their counts."""
    pitch, one, other = work.shape[1], _query(work, voter), _query(work, voter + 1)
    one_highest = other_highest = np.float32(0)
    if from_highest:
        one_highest, other_highest = _highest(work, distinct, one), _highest(work, distinct, other)
    one_total = other_total = splat(0.0)
    for column in range(0, distinct, WIDTH):
        keys, counts = _keys(work, column), load(work, COUNT * pitch + column)
        one_score, other_score = _score(one, keys), _score(other, keys)
        if from_highest:
            one_score, other_score = _floored(one_score - one_highest), _floored(other_score - other_highest)
        one_share, other_share = scaled_exp2(one_score), scaled_exp2(other_score)
        store(work, row * pitch + column, one_share)
        store(work, (row + 1) * pitch + column, other_share)
        one_total, other_total = muladd(one_share, counts, one_total), muladd(other_share, counts, other_total)
    return work[COUNT, voter] / total_of(one_total), work[COUNT, voter + 1] / total_of(other_total)


@inline
def _query(work: np.ndarray, voter: int) -> tuple[Any, ...]:
    at = np.uint64(voter)
    return work[QUERIES, at], work[QUERIES + 1, at], work[QUERIES + 2, at], work[QUERIES + 3, at]


@inline
def _keys(work: np.ndarray, column: int) -> tuple[Any, ...]:
    pitch, at = work.shape[1], KEYS * work.shape[1] + column
    return load(work, at), load(work, at + pitch), load(work, at + 2 * pitch), load(work, at + 3 * pitch)


@inline
def _score(query: tuple[Any, ...], key: tuple[Any, ...]) -> Any:
    return muladd(key[3], query[3], muladd(key[2], query[2], muladd(key[1], query[1], key[0] * query[0])))


@inline
def _floored(scores: Any) -> Any:
    return if_greater(scores, FLOOR, scores, FLOOR)


@inline
def _highest(work: np.ndarray, distinct: int, query: tuple[Any, ...]) -> Any:
    highest = splat(-np.inf)
    for column in range(0, distinct, WIDTH):
        scores = _score(query, _keys(work, column))
        highest = if_greater(scores, highest, scores, highest)
    return largest_of(highest)


@inline
def _range(work: np.ndarray, row: int, distinct: int) -> tuple[Any, Any]:
    least, most = splat(np.inf), splat(-np.inf)
    for column in range(0, distinct, WIDTH):
        values = load(work, row * work.shape[1] + column)
        least, most = if_greater(least, values, values, least), if_greater(values, most, values, most)
    return -largest_of(-least), largest_of(most)
