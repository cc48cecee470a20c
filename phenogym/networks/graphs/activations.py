"""The activation functions of a graph's nodes, as kernels compute them."""

from typing import Any

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.maths import clamp, exp, logistic, sigmoid, signed_sigmoid, sine, tanh
from phenogym.compiled.simd import absolute, call_each, if_greater, muladd
from phenogym.genomes.graphs.functions import (
    ABS,
    CLAMPED,
    COSINE,
    GAUSSIAN,
    LINEAR,
    RAMP,
    RELU,
    SIGMOID,
    SIGNED_SIGMOID,
    SINE,
    STEEP_SIGMOID,
    STEEP_SINE,
    STEEP_TANH,
    STEP,
    TANH,
    UNIT_GAUSSIAN,
    WIDE_COSINE,
    WIDE_GAUSSIAN,
    WIDE_SIGMOID,
    WIDE_SINE,
)

_QUARTER_TURN = np.float32(np.pi / 2)


@inline
def apply(code: int, x: Any) -> Any:
    """The Gaussian, the sine and the signed sigmoid are Risi and Stanley's."""
    if code == SIGMOID:
        return sigmoid(x)
    if code == SIGNED_SIGMOID:
        return signed_sigmoid(x)
    if code == GAUSSIAN:
        return muladd(exp(x * x * np.float32(-6.25)), 2.0, -1.0)
    if code == SINE:
        return sine(x + x)
    if code == ABS:
        return absolute(x)
    if code == LINEAR:
        return x
    if code == RAMP:
        return clamp(x, 0.0, 1.0)
    if code == STEP:
        return if_greater(x, 0.0, 1.0, -1.0)
    if code == TANH:
        return tanh(x)
    if code == RELU:
        return if_greater(x, 0.0, x, 0.0)
    if code == WIDE_SIGMOID:
        return muladd(logistic(x), 2.0, -1.0)
    if code == WIDE_GAUSSIAN:
        return muladd(exp(x * x * np.float32(-1)), 2.0, -1.0)
    if code <= WIDE_COSINE:
        angle = x + x if code == COSINE else x
        return sine(angle if code == WIDE_SINE else angle + _QUARTER_TURN)
    return _seldom(code, x)


@inline
def _seldom(code: int, x: Any) -> Any:
    if code == STEEP_SIGMOID:
        return logistic(x * np.float32(5))
    if code == STEEP_TANH:
        return tanh(x * np.float32(2.5))
    if code == STEEP_SINE:
        return sine(clamp(x * np.float32(5), -60.0, 60.0))
    if code == UNIT_GAUSSIAN:
        return exp(x * x * np.float32(-5))
    return clamp(x, -1.0, 1.0) if code == CLAMPED else call_each(code, x)
