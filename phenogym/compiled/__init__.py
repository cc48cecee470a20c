"""What all Numba kernels share.

No kernel uses ``fastmath``: it lets a loop's vector body and scalar tail round differently, which would make
a lane's result depend on its place in the batch, and so a run on its number of workers.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba import njit, typeof

# Kernels cast arguments to int64, since Numba compiles a helper again for each type or constant that it is given.
Int = int | np.integer
F = TypeVar("F", bound=Callable[..., Any])
_code: dict[tuple[Any, ...], Callable[..., Any]] = {}
RESULTS: dict[Callable[..., Any], Any] = {}
"""What Numba knows of the code of each `Call`."""


class Call(NamedTuple):
    """A kernel's machine code, and its arguments after the first, which is the lanes: contiguous int64."""

    code: Callable[..., Any]
    arguments: tuple[Any, ...]


class Bound(NamedTuple):
    """Kernels that are bound to their arguments, in order, and the array that they leave their result in."""

    calls: list[Call]
    outputs: np.ndarray


def kernel(function: F) -> F:
    """Compile on first use and cache on disk. The cache misses edits to a callee in another file."""
    return _cached(function)


def lean_kernel(function: F) -> F:
    """A kernel that makes no array. So it need not count references, which would take longer than a small network."""
    return _cached(function, _nrt=False)


def _cached(function: F, **options: Any) -> F:
    compiled: Any = njit(nogil=True, error_model="numpy", **options)(function)
    if compiled is not function:  # Numba may be off
        with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
            compiled.enable_caching()
    return compiled


def inline(function: F) -> F:
    """Compile a helper into the kernels that call it. It cannot be called from Python."""
    return njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def bound(function: Any, *arguments: Any) -> Call:
    """A kernel with its arguments. Their types are looked at now, which spares each call most of its cost."""
    key = (
        function,
        *((one.dtype, one.ndim, one.flags.num) if type(one) is np.ndarray else type(one) for one in arguments),
    )
    if key not in _code:
        signature = tuple(map(typeof, (np.arange(1), *arguments)))
        _code[key] = function.compile(signature) if hasattr(function, "compile") else function  # Numba may be off
        RESULTS[_code[key]] = getattr(function, "overloads", {}).get(signature)
    return Call(_code[key], arguments)
