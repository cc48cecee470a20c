"""Formulas in plain NumPy, which a kernel applies to a vector of lanes at once.

A formula is run once, when a kernel that calls it is compiled. Its arguments are records, arrays of records and
numbers. Reading a record's field gives `Term`s, in a NumPy array of the field's shape, and arithmetic on those writes
the machine code. So ``link.U = IA @ link.S`` needs no loop and makes no array, and a product with 0 or 1 costs nothing.
Products are fused into the sums that use them, and all lanes go through the same instructions, so none depends on its
place.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from phenogym.compiled.simd import REGISTER, aligned_zeros

LANES = REGISTER
_INT = ir.IntType(32)
_FLOATS = {32: ir.FloatType(), 64: ir.DoubleType()}


def in_lanes(kind: type, **shapes: tuple[int, ...]) -> np.dtype:
    """A record whose fields have those shapes in each lane. Any other record's fields are the same for all lanes."""
    return np.dtype([(name, kind, (*shape, LANES)) for name, shape in shapes.items()])


def records(count: int, dtype: np.dtype) -> np.ndarray:
    """Zeroed records of `in_lanes`, each vector on a line of the cache."""
    return aligned_zeros(count * dtype.itemsize // 4).view(dtype)


class Term:
    """A number in each lane; or, from a comparison, a truth."""

    def __init__(self, builder: Any, value: Any, products: tuple[tuple[Any, Any], ...] = ()) -> None:
        """A sum of `products` is added to another term one by one, so that each is a single fused instruction."""
        self.builder, self.value, self.products = builder, value, products

    @property
    def is_double(self) -> bool:
        return isinstance(self.value.type.element, ir.DoubleType)

    def like(self, other: Any) -> Any:
        """The machine's value for a term or a constant."""
        return other.value if isinstance(other, Term) else ir.Constant(self.value.type, [float(other)] * LANES)

    def _call(self, name: str, *arguments: Any) -> Any:
        kind = self.value.type
        full_name = f"llvm.{name}.v{LANES}f{64 if self.is_double else 32}"
        signature = ir.FunctionType(kind, [kind] * len(arguments))
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, signature, full_name), arguments)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented  # NumPy then takes its elements one by one
        if _is(other, 0):
            return self
        base, added = (self, other) if isinstance(other, Term) and other.products else (other, self)
        total = self.like(base) if added.products else self.builder.fadd(self.like(base), added.value)
        for factors in added.products:
            total = self._call("fmuladd", *factors, total)
        earlier = getattr(base, "products", ())
        return Term(self.builder, total, earlier + added.products if earlier else ())

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        if _is(other, 0) or _is(other, 1):
            return self if other else 0
        factors = self.value, self.like(other)
        return Term(self.builder, self.builder.fmul(*factors), (factors,))

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> "Term":
        return Term(self.builder, self.builder.fdiv(self.value, self.like(other)))

    def __rtruediv__(self, other: Any) -> "Term":
        return Term(self.builder, self.builder.fdiv(self.like(other), self.value))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Term":
        negated = tuple((self.builder.fneg(a), b) for a, b in self.products)
        return Term(self.builder, self.builder.fneg(self.value), negated)

    def __gt__(self, other: Any) -> "Term":
        return Term(self.builder, self.builder.fcmp_ordered(">", self.value, self.like(other)))

    def __lt__(self, other: Any) -> "Term":
        return Term(self.builder, self.builder.fcmp_ordered("<", self.value, self.like(other)))

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot branch on its lanes. Use where.")

    def __abs__(self) -> "Term":
        return Term(self.builder, self._call("fabs", self.value))

    def sqrt(self) -> "Term":
        return Term(self.builder, self._call("sqrt", self.value))

    def rint(self) -> "Term":
        return Term(self.builder, self._call("rint", self.value))


def _is(value: Any, number: int) -> bool:
    return not isinstance(value, Term | np.ndarray) and value == number


def where(truth: Term, then: Any, otherwise: Any) -> Any:
    """`numpy.where`, for one truth in each lane."""
    compared = Term(truth.builder, truth.value.operands[0])

    def choose(a: Any, b: Any) -> Term:
        return Term(truth.builder, truth.builder.select(truth.value, compared.like(a), compared.like(b)))

    return np.frompyfunc(choose, 2, 1)(then, otherwise)


def larger(a: Term, b: Any) -> Term:
    return where(a > b, a, b)


def smaller(a: Term, b: Any) -> Term:
    return where(a < b, a, b)


class _Record:
    """Reading a field loads it, and assigning to it stores it. A field of whole numbers can only serve as an index."""

    def __init__(self, builder: Any, address: Any, kind: Any) -> None:
        vars(self).update(_builder=builder, _address=builder.bitcast(address, ir.IntType(8).as_pointer()), _kind=kind)

    def __getattr__(self, name: str) -> Any:
        builder, kind = self._builder, self._kind.typeof(name)
        if isinstance(kind, types.Record):
            return _Record(builder, builder.gep(self._address, [_INT(self._kind.offset(name))]), kind)
        return np.frompyfunc(lambda place: _value(builder, builder.load(place, align=4)), 1, 1)(self._places(name))

    def __setattr__(self, name: str, values: Any) -> None:
        places = self._places(name)
        for place, value in zip(places.flat, np.broadcast_to(values, places.shape).flat, strict=True):
            stored = value.value if isinstance(value, Term) else place.type.pointee([float(value)] * LANES)
            self._builder.store(stored, place, align=4)

    def _places(self, name: str) -> np.ndarray:
        builder, field = self._builder, self._kind.typeof(name)
        number, shape = (field.dtype, field.shape) if isinstance(field, types.NestedArray) else (field, ())
        kind = _FLOATS[number.bitwidth] if isinstance(number, types.Float) else ir.IntType(number.bitwidth)
        if isinstance(number, types.Float) and shape[-1:] == (LANES,):
            kind, shape = ir.VectorType(kind, LANES), shape[:-1]
        first = builder.bitcast(builder.gep(self._address, [_INT(self._kind.offset(name))]), kind.as_pointer())
        places = np.empty(shape, object)
        places.flat[:] = [builder.gep(first, [_INT(index)]) for index in range(places.size)]
        return places


class _Records:
    def __init__(self, builder: Any, first: Any, kind: Any) -> None:
        self._builder, self._first, self._kind = builder, first, kind

    def __getitem__(self, index: Any) -> _Record:
        index = _INT(index) if isinstance(index, int) else index
        return _Record(self._builder, self._builder.gep(self._first, [index]), self._kind)


def _value(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.IntType):
        return value
    if not isinstance(value.type, ir.VectorType):
        first = builder.insert_element(ir.Constant(ir.VectorType(value.type, LANES), None), value, _INT(0))
        value = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, LANES), None))
    return Term(builder, value)


def formula(function: Callable[..., Any]) -> Any:
    """Let kernels call `function`, whose floats must all have one precision. Indices are not checked.

    If it returns a truth, the call says whether that holds in any lane.
    """

    @functools.wraps(function)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def traced(value: Any, kind: Any) -> Any:
            if isinstance(kind, types.Array):
                return _Records(builder, context.make_array(kind)(context, builder, value).data, kind.dtype)
            return _Record(builder, value, kind) if isinstance(kind, types.Record) else _value(builder, value)

        truth = function(*map(traced, cgutils.unpack_tuple(builder, values[0]), signature.args[0]))
        if truth is None:
            return cgutils.false_bit
        return builder.icmp_unsigned("!=", builder.bitcast(truth.value, ir.IntType(LANES)), ir.IntType(LANES)(0))

    def typed(_: Any, *arguments: Any) -> Any:
        return types.boolean(types.StarArgTuple.from_types(arguments)), generate

    typed.__name__ = typed.__qualname__ = function.__name__
    return intrinsic(typed)
