"""The activation functions that a node's gene can name: ours, and those that users register."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Self

import cloudpickle
import numba
import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from phenogym.errors import NAME, InputError, unknown
from phenogym.interface import Span
from phenogym.settings import listed

FUNCTIONS = ("sigmoid", "gaussian", "sine", "abs", "linear", "ramp", "step", "tanh", "relu", "cosine")
# A kernel knows a function by one of these codes, and a user's by the address of its machine code.
SIGMOID, GAUSSIAN, SINE, ABS, LINEAR, RAMP, STEP, TANH, RELU, COSINE = range(len(FUNCTIONS))
SIGNED_SIGMOID, WIDE_SIGMOID, WIDE_GAUSSIAN, WIDE_SINE, WIDE_COSINE = range(len(FUNCTIONS), len(FUNCTIONS) + 5)
NEAT_PYTHONS = tuple(f"neat-python/{name}" for name in ("sigmoid", "tanh", "sin", "gauss", "clamped"))
"""Those of its functions that differ from ours."""
STEEP_SIGMOID, STEEP_TANH, STEEP_SINE, UNIT_GAUSSIAN, CLAMPED = range(WIDE_COSINE + 1, WIDE_COSINE + 6)
_UNSIGNED = ("sigmoid", "ramp", "relu", "abs", "neat-python/sigmoid", "neat-python/gauss")
_WIDE = {"sigmoid": WIDE_SIGMOID, "gaussian": WIDE_GAUSSIAN, "sine": WIDE_SINE, "cosine": WIDE_COSINE}


class _Registered(NamedTuple):
    function: Callable[[float], float]
    digest: str


_registered: dict[str, _Registered] = {}
_compiled: dict[str, Any] = {}  # by digest, so that a worker compiles each once


def register_activation(name: str, function: Callable[[float], float]) -> None:
    """Make a function available to NEAT's setting ``activations`` and to a CPPN's ``functions``, in this process.

    Workers are sent it. A stored file holds only its name, so register it again before loading one.

    Args:
        name: Letters, digits and dashes.
        function: From one float to another. Numba compiles it, so it may use arithmetic, `math` and NumPy.

    Raises:
        InputError: The name is one of ours, or the function cannot be compiled.
    """
    if not (isinstance(name, str) and NAME.fullmatch(name)) or name in FUNCTIONS:
        raise InputError(f"An activation cannot be called {name!r}. Use letters and digits, and none of our names.")
    try:
        registered = _Registered(function, hashlib.sha256(cloudpickle.dumps(function)).hexdigest())
        _address(registered)
    except Exception as error:
        cause = next((line for line in str(error).splitlines()[1:] if line.strip()), repr(error))
        raise InputError(
            f"The activation {name!r} cannot be compiled: {cause:.200}\nGive a function of one float that uses only "
            "arithmetic, math and NumPy."
        ) from error
    _registered[name] = registered


def _address(registered: _Registered) -> int:
    if registered.digest not in _compiled:
        given = registered.function
        function = numba.njit(error_model="numpy")(given) if inspect.isfunction(given) else given
        _compiled[registered.digest] = numba.cfunc("float32(float32)", error_model="numpy")(lambda x: function(x))
    return int(_compiled[registered.digest].address)


def _known(name: str) -> str:
    if name not in (names := [*FUNCTIONS, *NEAT_PYTHONS, *_registered]):
        known = unknown("function", name, names)
        raise ValueError(f"{known} One of your own needs phenogym.register_activation first.")
    return name


FunctionName = Annotated[str, AfterValidator(_known)]
FunctionNames = Annotated[tuple[FunctionName, ...], Field(min_length=1, max_length=32), BeforeValidator(listed)]


@dataclass(frozen=True)
class NodeFunctions:
    """The functions that a kind of genome can have. A hidden node's gene is an index into `names`."""

    names: tuple[str, ...] = ("sigmoid",)
    output: str = "sigmoid"
    signed: bool = False
    """Whether the sigmoid runs from -1 to 1, as in a CPPN, and not from 0 to 1."""
    own: dict[str, _Registered] = field(default_factory=dict)
    wide: bool = False
    """Whether the sigmoid, the Gaussian, the sine and the cosine take their argument unscaled, as Picbreeder's do."""

    @classmethod
    def named(cls, names: Sequence[str], output: str = "sigmoid", signed: bool = False) -> Self:
        own = {name: _registered[name] for name in (*names, output) if name in _registered}
        return cls(tuple(names), output, signed, own)

    @property
    def output_span(self) -> Span:
        """Of a network that acts."""
        is_open = self.output in ("linear", "relu", "abs", *self.own)
        return Span(0.0 if self.output in _UNSIGNED else -1.0, is_open)

    def codes(self) -> np.ndarray:
        """Of each of `names`, and last of the outputs' function. They hold only in this process."""
        return np.array([self._code(name) for name in (*self.names, self.output)], np.uint64)

    def _code(self, name: str) -> int:
        if name in self.own:
            return _address(self.own[name])
        if self.wide and name in _WIDE:
            return _WIDE[name]
        if name in NEAT_PYTHONS:
            return STEEP_SIGMOID + NEAT_PYTHONS.index(name)
        return SIGNED_SIGMOID if self.signed and name == "sigmoid" else FUNCTIONS.index(name)
