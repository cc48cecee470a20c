"""Formulas in plain NumPy, which a kernel applies to a vector of lanes at once.

A formula is run once, when a kernel that calls it is compiled. Its arguments are records, arrays of records and
numbers. Reading a record's field gives `Term`s, in a NumPy array of the field's shape, and arithmetic on those writes
the machine code. So ``link.U = IA @ link.S`` needs no loop and makes no array, and a product with 0 or 1 costs nothing.
Products are fused into the sums that use them, and all lanes go through the same instructions, so none depends on its
place. Each number is computed just before it is stored, and not before, since AVX2 has only 16 registers.
"""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from phenogym.compiled.simd import REGISTER, aligned_zeros

LANES = REGISTER
Products = tuple[tuple[Any, Any], ...]
Loads = dict[tuple[Any, str, int], list["Term"]]
"""The terms that still stand for what is in memory, by the kind of record, its field and the place in that."""
_INT = ir.IntType(32)
_FLOATS = {32: ir.FloatType(), 64: ir.DoubleType()}


def in_lanes(kind: type, **shapes: tuple[int, ...]) -> np.dtype:
    """A record whose fields have those shapes in each lane. Any other record's fields are the same for all lanes."""
    return np.dtype([(name, kind, (*shape, LANES)) for name, shape in shapes.items()])


def records(count: int, dtype: np.dtype) -> np.ndarray:
    """Zeroed records of `in_lanes`, each vector on a line of the cache."""
    return aligned_zeros(count * dtype.itemsize // 4).view(dtype)


class Term:
    """A number in each lane; or, from a comparison, a truth. Its code is written when its value is first needed."""

    def __init__(self, builder: Any, kind: Any, write: Callable[[], Any], products: Products = ()) -> None:
        """A sum of `products` is added to another term one by one, so that each is a single fused instruction."""
        self.builder, self.kind, self.write, self.products = builder, kind, write, products
        self.held: Any = None

    def value(self) -> Any:
        self.held = self.write() if self.held is None else self.held
        return self.held

    @property
    def is_double(self) -> bool:
        return isinstance(self.kind.element, ir.DoubleType)

    def _then(self, operation: Callable[..., Any], *operands: Any, products: Products = ()) -> "Term":
        def write() -> Any:
            return operation(*(_machine_value(one, self.kind) for one in operands))

        return Term(self.builder, self.kind, write, products)

    def _call(self, name: str, *operands: Any) -> "Term":
        *others, last = operands
        full_name = f"llvm.{name}.v{LANES}f{64 if self.is_double else 32}"
        signature = ir.FunctionType(self.kind, [self.kind] * len(operands))
        function = cgutils.get_or_insert_function(self.builder.module, signature, full_name)
        # A sum so far is written before the factors that join it, so that they need no register in the meantime.
        return self._then(lambda last, *others: self.builder.call(function, [*others, last]), last, *others)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented  # NumPy then takes its elements one by one
        if _is(other, 0):
            return self
        base, added = (self, other) if isinstance(other, Term) and other.products else (other, self)
        total = base if added.products else self._then(self.builder.fadd, base, added)
        for factors in added.products:
            total = self._call("fmuladd", *factors, total)
        earlier = getattr(base, "products", ())
        total.products = earlier + added.products if earlier else ()
        return total

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        if _is(other, 0) or _is(other, 1):
            return self if other else 0
        return self._then(self.builder.fmul, self, other, products=((self, other),))

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> "Term":
        return self._then(self.builder.fdiv, self, other)

    def __rtruediv__(self, other: Any) -> "Term":
        return self._then(self.builder.fdiv, other, self)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Term":
        negated = tuple((-a, b) for a, b in self.products)
        return _Cheap(self.builder, self.kind, lambda: self.builder.fneg(self.value()), negated)

    def __gt__(self, other: Any) -> "Term":
        return self._then(functools.partial(self.builder.fcmp_ordered, ">"), self, other)

    def __lt__(self, other: Any) -> "Term":
        return self._then(functools.partial(self.builder.fcmp_ordered, "<"), self, other)

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot branch on its lanes. Use where.")

    def __abs__(self) -> "Term":
        return self._call("fabs", self)

    def sqrt(self) -> "Term":
        return self._call("sqrt", self)

    def rint(self) -> "Term":
        return self._call("rint", self)


class _Cheap(Term):
    """A load or a negation, which is written at each use. It is then part of an instruction, and needs no register."""

    def value(self) -> Any:
        return self.write() if self.held is None else self.held


def _is(value: Any, number: int) -> bool:
    return not isinstance(value, Term | np.ndarray) and value == number


def _machine_value(one: Any, kind: Any) -> Any:
    return one.value() if isinstance(one, Term) else ir.Constant(kind, [float(one)] * LANES)


def where(truth: Term, then: Any, otherwise: Any) -> Any:
    """`numpy.where`, for one truth in each lane."""
    return np.frompyfunc(lambda a, b: truth._then(truth.builder.select, truth, a, b), 2, 1)(then, otherwise)


def larger(a: Term, b: Any) -> Term:
    return where(a > b, a, b)


def smaller(a: Term, b: Any) -> Term:
    return where(a < b, a, b)


class _Record:
    """Reading a field loads it, and assigning to it stores it. A field of whole numbers can only serve as an index."""

    def __init__(self, builder: Any, address: Any, kind: Any, loads: Loads) -> None:
        address = builder.bitcast(address, ir.IntType(8).as_pointer())
        vars(self).update(_builder=builder, _address=address, _kind=kind, _loads=loads)

    def __getattr__(self, name: str) -> Any:
        builder, kind = self._builder, self._kind.typeof(name)
        if isinstance(kind, types.Record):
            return _Record(builder, builder.gep(self._address, [_INT(self._kind.offset(name))]), kind, self._loads)
        places = self._places(name)
        places.flat[:] = [self._load(place, name, index) for index, place in enumerate(places.flat)]
        return places[()]

    def _load(self, place: Any, name: str, index: int) -> Any:
        builder, kind = self._builder, place.type.pointee
        if not isinstance(kind, ir.VectorType):
            return _for_all_lanes(builder, kind, lambda: builder.load(place, align=4))
        term = _Cheap(builder, kind, lambda: builder.load(place, align=4))
        self._loads[self._kind, name, index].append(term)
        return term

    def __setattr__(self, name: str, values: Any) -> None:
        places = self._places(name)
        for index, (place, value) in enumerate(
            zip(places.flat, np.broadcast_to(values, places.shape).flat, strict=True)
        ):
            stored = _machine_value(value, place.type.pointee)
            for term in self._loads.pop((self._kind, name, index), ()):  # any of these may be of this very record
                term.held = term.value()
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
    def __init__(self, builder: Any, first: Any, kind: Any, loads: Loads) -> None:
        self._builder, self._first, self._kind, self._loads = builder, first, kind, loads

    def __getitem__(self, index: Any) -> _Record:
        index = _INT(index) if isinstance(index, int) else index
        return _Record(self._builder, self._builder.gep(self._first, [index]), self._kind, self._loads)


def _for_all_lanes(builder: Any, scalar: Any, read: Callable[[], Any]) -> Any:
    if isinstance(scalar, ir.IntType):
        return read()
    kind = ir.VectorType(scalar, LANES)

    def spread() -> Any:
        first = builder.insert_element(ir.Constant(kind, None), read(), _INT(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, LANES), None))

    return Term(builder, kind, spread)


def formula(function: Callable[..., Any]) -> Any:
    """Let kernels call `function`, whose floats must all have one precision. Indices are not checked.

    If it returns a truth, the call says whether that holds in any lane.
    """

    @functools.wraps(function)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loads: Loads = defaultdict(list)

        def traced(value: Any, kind: Any) -> Any:
            if isinstance(kind, types.Array):
                return _Records(builder, context.make_array(kind)(context, builder, value).data, kind.dtype, loads)
            is_record = isinstance(kind, types.Record)
            return (
                _Record(builder, value, kind, loads)
                if is_record
                else _for_all_lanes(builder, value.type, lambda: value)
            )

        truth = function(*map(traced, cgutils.unpack_tuple(builder, values[0]), signature.args[0]))
        if truth is None:
            return cgutils.false_bit
        return builder.icmp_unsigned("!=", builder.bitcast(truth.value(), ir.IntType(LANES)), ir.IntType(LANES)(0))

    def typed(_: Any, *arguments: Any) -> Any:
        return types.boolean(types.StarArgTuple.from_types(arguments)), generate

    typed.__name__ = typed.__qualname__ = function.__name__
    return intrinsic(typed)
