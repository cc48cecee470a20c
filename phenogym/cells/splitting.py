"""Which sequences train, validate and test. Windows that slide along a series must not be dealt out at random."""

import numpy as np

from phenogym.columns import held_out
from phenogym.errors import InputError

HELD_OUT, MOST_HELD_OUT = 0.15, 1_000  # for validation, and again for the test
SAMPLED = 100  # pairs of neighbours that are looked at
NEARLY_ALL, BEYOND_CHANCE = 0.8, 0.3  # not all, since several series may follow each other


def split(inputs: np.ndarray) -> list[np.ndarray]:
    """The rows of `inputs`, which is (sequences, steps, inputs), for the test, validation and training.

    Overlapping windows are split in order, with gaps, so that no step is in two parts.
    """
    test, validation, train = held_out(len(inputs), HELD_OUT, MOST_HELD_OUT)
    if not (stride := _stride(inputs)):
        return [test, validation, train]
    rows, held, gap = np.arange(len(inputs)), len(test), inputs.shape[1] // abs(stride)
    if len(train) - 2 * gap < held:
        raise InputError(
            f"These {len(inputs):,} sequences overlap so much that none can be held out from the others. "
            "Give a longer series, or shorter windows."
        )
    rows = rows[:: np.sign(stride)]
    return [rows[-held:], rows[-2 * held - gap : -held - gap], rows[: -2 * (held + gap)]]


def _stride(inputs: np.ndarray) -> int:
    """The steps by which each sequence is the one before it, moved on; negative if back, and 0 if it is not."""
    rng = np.random.default_rng(0)
    first = rng.permutation(len(inputs) - 1)[:SAMPLED]
    one, other = inputs[first], inputs[first + 1]
    for sign, early, late in ((1, one, other), (-1, other, one)):
        strangers = np.roll(late, 1, axis=0)
        begins_here = (early == late[:, :1]).all(axis=2).mean(axis=0) >= NEARLY_ALL
        for shift in np.flatnonzero(begins_here[1:]) + 1:
            near, far = ((early[:, shift:] == rows[:, :-shift]).all(axis=(1, 2)).mean() for rows in (late, strangers))
            if near >= max(NEARLY_ALL, far + BEYOND_CHANCE):
                return sign * int(shift)
    return 0
