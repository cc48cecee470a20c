"""Float32 functions that take a scalar or a `simd` vector, with no call into the C library."""

import math
from typing import Any

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.simd import ROUNDING, absolute, doubled, if_greater, muladd, nearest_integer, power_of_two

_ONE = np.float32(1)
_LOG2_E = np.float32(math.log2(math.e))
_TURNS_PER_RADIAN = np.float32(1 / math.tau)
_TAU = np.float32(math.tau)
_LN_2 = np.float32(math.log(2))
_ROUNDING = np.float32(ROUNDING)
EXP2_SCALE = 1 / 0.0095713088
# A near-minimax fit of 2 ** x from -0.5 to 0.5, divided by its last coefficient, which saves a multiplication.
_EXP2 = tuple(EXP2_SCALE * term for term in (0.99999926, 0.69312148, 0.24024722, 0.05591963))
STEEPNESS = 4.9  # NEAT's sigmoid is nearly linear between -0.5 and 0.5


@inline
def clamp(x: Any, low: Any, high: Any) -> Any:
    """NaN becomes `low`, so that everything built on this is finite."""
    x = if_greater(x, low, x, low)
    return if_greater(high, x, x, high)


@inline
def exp(x: Any) -> Any:
    """Accurate to a few parts in a million. Arguments are held to ±40, which keeps products from going subnormal."""
    doublings = clamp(x, -40.0, 40.0) * _LOG2_E
    whole = nearest_integer(doublings)
    r = (doublings - whole) * _LN_2
    series = muladd(muladd(muladd(r, 1 / 720, 1 / 120), r, 1 / 24), r, 1 / 6)
    series = muladd(muladd(muladd(series, r, 0.5), r, 1.0), r, 1.0)
    return series * power_of_two(whole)


@inline
def scaled_exp2(x: Any) -> Any:
    """``EXP2_SCALE * 2 ** x`` within three parts in a million, for x from -120 to 120. Nothing checks that range."""
    rounded = x + _ROUNDING
    r = x - (rounded - _ROUNDING)
    return doubled(muladd(muladd(muladd(r + np.float32(_EXP2[3]), r, _EXP2[2]), r, _EXP2[1]), r, _EXP2[0]), rounded)


@inline
def sine(x: Any) -> Any:
    turns = clamp(x, -1e6, 1e6) * _TURNS_PER_RADIAN
    turns = turns - nearest_integer(turns)
    mirrored = if_greater(turns, 0.0, 0.5, -0.5) - turns
    r = if_greater(absolute(turns), 0.25, mirrored, turns) * _TAU
    square = r * r
    series = muladd(muladd(muladd(square, -1 / 39916800, 1 / 362880), square, -1 / 5040), square, 1 / 120)
    return muladd(muladd(series, square, -1 / 6), square, 1.0) * r


@inline
def logistic(x: Any) -> Any:
    return _ONE / (_ONE + exp(x * -_ONE))


@inline
def tanh(x: Any) -> Any:
    return muladd(logistic(x + x), 2.0, -1.0)


@inline
def sigmoid(x: Any) -> Any:
    """NEAT's steepened sigmoid, from 0 to 1."""
    return _ONE / (_ONE + exp(x * np.float32(-STEEPNESS)))


@inline
def signed_sigmoid(x: Any) -> Any:
    """The steepened sigmoid, stretched to run from -1 to 1."""
    return muladd(sigmoid(x), 2.0, -1.0)
