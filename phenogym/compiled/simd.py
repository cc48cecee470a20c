"""A vector of 16 float32 values for Numba kernels.

LLVM's loop vectoriser does badly on the short loops of small networks, so those kernels spell their vectors
out. LLVM splits a vector to suit the CPU. Arithmetic takes any mix of vectors and scalars and works in float32;
with scalars alone it gives a scalar, rounded exactly as each element of a vector would be.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
# These are the features that Numba compiles for, and keys its cache by. For a generic CPU they are an empty text.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER = WIDTH if "+avx512f" in _FEATURES else 8
"""The width for kernels that hold so many vectors at once that they cannot afford two registers for each."""
WORD = 8
"""Bytes that `load_word` reads."""
ROUNDING = 1.5 * 2**23
"""Adding this rounds a small float32 to a whole number."""
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(name=f"float32x{width}")
        self.width = width


_VECTOR, _REGISTER, _EIGHT = _VectorType(WIDTH), _VectorType(REGISTER), _VectorType(8)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.VectorType(ir.FloatType(), numba_type.width))


def padded(count: Any) -> Any:
    """`count` rounded up to whole vectors."""
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32, starting on a line of the cache. A vector that straddles two lines takes twice as long to move."""
    spare = np.zeros(math.prod(shape) + WIDTH, np.float32)
    start = -spare.ctypes.data // spare.itemsize % WIDTH
    return spare[start : start + math.prod(shape)].reshape(shape)


def _broadcast(builder: Any, scalar: Any, width: int = WIDTH) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(ir.FloatType(), width), None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, width), None))


def _vector_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _VectorType)), None)


def _elementwise(emit: Callable[..., Any], *operands: Any) -> Any:
    """The signature and code of an intrinsic that applies `emit` to operands of one common type."""
    vector = _vector_among(*operands)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def convert(value: Any, kind: Any) -> Any:
            if kind == vector:
                return value
            scalar = context.cast(builder, value, kind, types.float32)
            return _broadcast(builder, scalar, vector.width) if vector else scalar

        return emit(builder, *map(convert, values, signature.args))

    return (vector or types.float32)(*operands), generate


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{kind.count}f32" if isinstance(kind, ir.VectorType) else "f32"
        signature = ir.FunctionType(kind, [kind] * len(values))
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), values)

    return emit


def _overload_operator(function: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _elementwise(lambda builder, a, b: getattr(builder, instruction)(a, b), a, b)

    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if _vector_among(a, b) else None)


_overload_operator(operator.add, "fadd")
_overload_operator(operator.iadd, "fadd")
_overload_operator(operator.sub, "fsub")
_overload_operator(operator.mul, "fmul")
_overload_operator(operator.truediv, "fdiv")


@intrinsic
def _negate(_: Any, a: Any) -> Any:
    return _elementwise(lambda builder, a: builder.fneg(a), a)


overload(operator.neg)(lambda a: (lambda a: _negate(a)) if _vector_among(a) else None)


@intrinsic
def muladd(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, fused where the CPU can."""
    return _elementwise(_llvm("fmuladd"), a, b, c)


@intrinsic
def absolute(_: Any, a: Any) -> Any:
    return _elementwise(_llvm("fabs"), a)


@intrinsic
def nearest_integer(_: Any, a: Any) -> Any:
    return _elementwise(_llvm("rint"), a)


@intrinsic
def square_root(_: Any, a: Any) -> Any:
    return _elementwise(_llvm("sqrt"), a)


@intrinsic
def if_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``then if a > b else otherwise``."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)

    return _elementwise(emit, a, b, then, otherwise)


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """``2 ** exponent`` for whole numbers from -126 to 127, written straight into the exponent bits."""

    def emit(builder: Any, value: Any) -> Any:
        integers = ir.VectorType(_INT, WIDTH) if value.type == _FLOATS else _INT
        biased = builder.add(builder.fptosi(value, integers), ir.Constant(integers, 127))
        return builder.bitcast(builder.shl(biased, ir.Constant(integers, 23)), value.type)

    return _elementwise(emit, exponent)


@intrinsic
def doubled(_: Any, x: Any, times: Any) -> Any:
    """``x * 2 ** n``, where `times` is ``n + ROUNDING``, whose last bits are those of n. The result must be normal."""

    def emit(builder: Any, x: Any, times: Any) -> Any:
        integers = ir.VectorType(_INT, x.type.count) if isinstance(x.type, ir.VectorType) else _INT
        exponent = builder.shl(builder.bitcast(times, integers), ir.Constant(integers, 23))
        return builder.bitcast(builder.add(builder.bitcast(x, integers), exponent), x.type)

    return _elementwise(emit, x, times)


@intrinsic
def call_each(_: Any, address: Any, x: Any) -> Any:
    """The C function from float32 to float32 at that address, of a scalar or of each element of a vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = builder.inttoptr(values[0], ir.FunctionType(ir.FloatType(), [ir.FloatType()]).as_pointer())
        result = values[1]
        if not _vector_among(x):
            return builder.call(function, [result])
        for index in map(_INT, range(x.width)):
            result = builder.insert_element(
                result, builder.call(function, [builder.extract_element(result, index)]), index
            )
        return result

    return (x(address, x), generate) if x == types.float32 or _vector_among(x) else None


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(builder, context.cast(builder, values[0], scalar, types.float32))

    return _VECTOR(scalar), generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())


def _is_float_buffer(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 16 values from a flat offset into a contiguous float32 array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_VECTOR(array, offset), generate) if _is_float_buffer(array) else None


def _load_as(kind: _VectorType, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.get_value_type(kind).as_pointer()
        return builder.load(builder.bitcast(_address(context, builder, signature, values), pointer), align=4)

    return (kind(array, offset), generate) if _is_float_buffer(array) else None


@intrinsic
def load_register(_: Any, array: Any, offset: Any) -> Any:
    """`load`, of `REGISTER` values. Vectors of two widths do not mix."""
    return _load_as(_REGISTER, array, offset)


@intrinsic
def load_eight(_: Any, array: Any, offset: Any) -> Any:
    """`load`, of eight values."""
    return _load_as(_EIGHT, array, offset)


@intrinsic
def load_bytes(_: Any, array: Any, offset: Any) -> Any:
    """`load`, from a uint8 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        octets = ir.VectorType(ir.IntType(8), WIDTH)
        address = builder.bitcast(_address(context, builder, signature, values), octets.as_pointer())
        return builder.uitofp(builder.load(address, align=1), _FLOATS)

    return (_VECTOR(array, offset), generate) if array.dtype == types.uint8 and array.layout == "C" else None


@intrinsic
def gather(_: Any, array: Any, places: Any, offset: Any) -> Any:
    """The values at `offset` past flat `places`, which are whole numbers as a float32 or a vector. None is checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.bitcast(
            _address(context, builder, types.void(array, offset), values[::2]), ir.FloatType().as_pointer()
        )
        if not _vector_among(places):
            return builder.load(builder.gep(start, [builder.fptosi(values[1], _INT)]))
        result, whole = values[1], builder.fptosi(values[1], ir.VectorType(_INT, places.width))
        for index in map(_INT, range(places.width)):
            value = builder.load(builder.gep(start, [builder.extract_element(whole, index)]))
            result = builder.insert_element(result, value, index)
        return result

    fits = _is_float_buffer(array) and (places == types.float32 or _vector_among(places))
    return (places(array, places, offset), generate) if fits else None


@intrinsic
def load_word(_: Any, array: Any, offset: Any) -> Any:
    """Eight bytes from any offset into a uint8 array, as one uint64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, values), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return (types.uint64(array, offset), generate) if array.dtype == types.uint8 and array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), values[2].type.as_pointer())
        builder.store(values[2], address, align=4)

    return (types.void(array, offset, vector), generate) if _is_float_buffer(array) and _vector_among(vector) else None


@intrinsic
def zeros_like(_: Any, vector: Any) -> Any:
    return vector(vector), lambda context, *_: ir.Constant(context.get_value_type(vector), None)


@intrinsic
def ramp(_: Any) -> Any:
    """0, 1, ... 15."""
    return _VECTOR(), lambda *_: ir.Constant(_FLOATS, [float(index) for index in range(WIDTH)])


@intrinsic
def register_ramp(_: Any) -> Any:
    """`ramp`, of `REGISTER` values."""
    values = [float(index) for index in range(REGISTER)]
    return _REGISTER(), lambda context, *_: ir.Constant(context.get_value_type(_REGISTER), values)


def _pick(builder: Any, a: Any, b: Any, places: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(places)), list(places)))


def _reduction(vector: Any, combine: Callable[..., Any]) -> Any:
    """Folds the vector in halves, so the order of operations is fixed."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, half = values[0], vector.width // 2
        while half:
            low, high = (_pick(builder, value, value, range(start, start + half)) for start in (0, half))
            value, half = combine(builder, low, high), half // 2
        return builder.extract_element(value, _INT(0))

    return types.float32(vector), generate


@intrinsic
def total_of(_: Any, vector: Any) -> Any:
    return _reduction(vector, lambda builder, a, b: builder.fadd(a, b))


@intrinsic
def largest_of(_: Any, vector: Any) -> Any:
    return _reduction(vector, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def any_above(_: Any, vector: Any, limit: Any) -> Any:
    def emit(builder: Any, vector: Any, limit: Any) -> Any:
        bits = ir.IntType(vector.type.count)
        return builder.icmp_unsigned("!=", builder.bitcast(builder.fcmp_ordered(">", vector, limit), bits), bits(0))

    return types.boolean(vector, limit), _elementwise(emit, vector, limit)[1]


@intrinsic
def store_rgb(_: Any, array: Any, offset: Any, red: Any, green: Any, blue: Any) -> Any:
    """Write vectors as interleaved pixels into a contiguous uint8 array. Values in [0, 256) are truncated."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        words = ir.VectorType(_INT, red.width)
        r, g, b = (builder.fptosi(value, words) for value in values[2:])
        packed = builder.or_(r, builder.or_(builder.shl(g, words(8)), builder.shl(b, words(16))))
        octets = builder.bitcast(packed, ir.VectorType(ir.IntType(8), 4 * red.width))  # little-endian
        pixels = _pick(builder, octets, octets, [place for place in range(4 * red.width) if place % 4 != 3])
        address = builder.bitcast(_address(context, builder, signature, values), pixels.type.as_pointer())
        builder.store(pixels, address, align=1)

    fits = array.dtype == types.uint8 and array.layout == "C"
    return (types.void(array, offset, red, green, blue), generate) if fits else None
