import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from scipy import stats

from phenogym.compiled import maths, simd, streams


@pytest.mark.parametrize(
    ("function", "reference", "tolerance"),
    [
        (maths.exp, np.exp, {"rtol": 5e-6}),
        (maths.sine, np.sin, {"atol": 5e-6}),
        (maths.sigmoid, lambda x: 1 / (1 + np.exp(-4.9 * x)), {"atol": 3e-7}),
        (maths.signed_sigmoid, lambda x: np.tanh(2.45 * x), {"atol": 5e-7}),
    ],
)
def test_functions_match_numpy_and_round_alike_as_scalars_and_vectors(function, reference, tolerance):
    @numba.njit
    def apply(x):
        scalars, vectors = np.empty_like(x), np.empty_like(x)
        for index in range(len(x)):
            scalars[index] = function(x[index])
        for index in range(0, len(x), simd.WIDTH):
            simd.store(vectors, index, function(simd.load(x, index)))
        return scalars, vectors

    x = np.linspace(-30, 30, 16_000, dtype=np.float32)
    scalars, vectors = apply(x)
    np.testing.assert_allclose(scalars, reference(x.astype(float)), **tolerance)
    np.testing.assert_array_equal(scalars, vectors)
    assert np.isfinite(apply(np.array([np.nan, np.inf, -np.inf, 3e38] * 4, np.float32))).all()


def test_streams_are_splitmix64_and_normal():
    @numba.njit
    def draw(state):
        return [streams.next_bits(state, 0) for _ in range(2)], [streams.next_normal(state, 0) for _ in range(5_000)]

    bits, normals = draw(np.zeros(1, np.uint64))
    assert bits == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]  # the generator's known first outputs from state 0
    assert stats.kstest(normals, "norm").pvalue > 0.01


def test_the_width_of_a_register_follows_the_cpu_that_is_compiled_for_and_not_the_host():
    """Numba keys its cache by the first, so hosts that share a cache must agree."""
    code = (
        "import numba.core.codegen as codegen; codegen.get_host_cpu_features = lambda: '+avx2,+avx512f'\n"
        "from phenogym.compiled.simd import REGISTER; print(REGISTER)"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    assert subprocess.check_output([sys.executable, "-c", code], env=generic, text=True).strip() == "8"
