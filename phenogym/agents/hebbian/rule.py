"""The learning rule."""

import numpy as np

from phenogym.compiled import inline
from phenogym.compiled.maths import clamp
from phenogym.compiled.simd import absolute, if_greater

NEGLIGIBLE = 1e-20  # a decaying weight is dropped here, before it turns subnormal, which is slow


@inline
def learned(
    weight: np.float32, rate: np.float32, decay: np.float32, source: np.float32, target: np.float32, limit: float
) -> np.float32:
    """The weight after Δw = α·oᵢ·oⱼ − β·w, held within ±`limit`."""
    weight = clamp(weight + rate * source * target - decay * weight, -limit, limit)
    return if_greater(absolute(weight), NEGLIGIBLE, weight, 0.0)
