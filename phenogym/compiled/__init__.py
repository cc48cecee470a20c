"""What all Numba kernels share.

No kernel uses ``fastmath``: it lets a loop's vector body and scalar tail round differently, which would make
a lane's result depend on its place in the batch, and so a run on its number of workers.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import njit

# Kernels cast arguments to int64, since Numba compiles a helper again for each type or constant that it is given.
Int = int | np.integer
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use and cache on disk. The cache misses edits to a callee in another file."""
    return njit(cache=True, nogil=True, error_model="numpy")(function)


def inline(function: F) -> F:
    """Compile a helper into the kernels that call it. It cannot be called from Python."""
    return njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
