"""Several bound kernels in one call from Python.

Numba unpacks every array of every call, which takes ten times as long as a small network's step. Within compiled code,
an array is a few machine words. So those are written down once, and one kernel hands them to each of the others.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic

from phenogym.compiled import RESULTS, Call, lean_kernel

WORDS = 80  # that each kernel is passed. On every 64-bit platform, a function ignores those beyond its own
_WORD = ir.IntType(64)


class Chain:
    """`run` calls each kernel on the lane that `lane` holds."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self.lane, self._calls, self._scratch = np.zeros(1, np.int64), calls, np.zeros(2, np.int64)
        self._plan = np.zeros((len(calls) + 1, 1 + WORDS), np.int64)  # a row of zeros ends it
        self.run: Callable[[], Any] = self._in_turn
        if config.DISABLE_JIT:
            return
        for row, (code, arguments) in zip(self._plan, calls, strict=False):
            words = [word for one in (self.lane, *arguments) for word in _words(one)]
            address, count = _entry(code)
            if count != 2 + len(words) or count > WORDS:
                return
            result = self._scratch.ctypes.data  # where it leaves what it returns, and then any error
            row[: 1 + count] = address, result, result + 8, *words
        self.run = partial(_compiled_run(), self._plan.ctypes.data)

    def _in_turn(self) -> None:
        for code, arguments in self._calls:
            code(self.lane, *arguments)


def _words(argument: Any) -> tuple[Any, ...]:
    """An array has no owner here, since the chain keeps it alive."""
    if isinstance(argument, np.ndarray):
        return 0, 0, argument.size, argument.itemsize, argument.ctypes.data, *argument.shape, *argument.strides
    return (argument,)


@cache
def _entry(code: Any) -> tuple[int, int]:
    """A kernel's address, and how many words it takes; 0 if it takes anything else."""
    compiled = RESULTS[code]
    kind = compiled.target_context.call_conv.get_function_type(compiled.signature.return_type, compiled.signature.args)
    are_words = all(one == _WORD or isinstance(one, ir.PointerType) for one in kind.args)
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), len(kind.args) * are_words


@cache
def _compiled_run() -> Callable[[int], None]:
    compiler: Any = _run
    return compiler.compile((types.int64,))


@lean_kernel
def _run(row: int) -> None:
    while _call(row):
        row += 8 * (1 + WORDS)


@intrinsic
def _call(_: Any, row: Any) -> Any:
    """Says whether that row had a kernel."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.inttoptr(values[0], _WORD.as_pointer())
        address = builder.load(first)
        with builder.if_then(is_kernel := builder.icmp_unsigned("!=", address, _WORD(0))):
            function = builder.inttoptr(address, ir.FunctionType(ir.IntType(32), [_WORD] * WORDS).as_pointer())
            builder.call(function, [builder.load(builder.gep(first, [_WORD(1 + place)])) for place in range(WORDS)])
        return is_kernel

    return types.boolean(types.int64), generate
