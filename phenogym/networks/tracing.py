"""Networks as ONNX graphs. Tensors are (batch, width), and known by their names."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium import Space, spaces

from phenogym.compiled.maths import STEEPNESS
from phenogym.errors import InputError, require

OPSET, IR_VERSION = 17, 8


class Trace:
    """A graph from ``observation`` and ``state`` to ``action`` and ``next_state``."""

    def __init__(self) -> None:
        self._onnx = require("onnx", "Export to ONNX", "onnx")
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._kept: dict[str, str] = {}
        self._remembered = 0
        self._action: tuple[np.ndarray, tuple[int, ...]]  # something of its dtype, and its shape

    def apply(self, operation: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Inputs that are not names are constants: int64 if they are whole numbers, else float32."""
        name = name or f"{operation}{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operation, list(map(self._named, inputs)), [name], **attributes))
        return name

    def dense(self, inputs: list[str], weights: np.ndarray, bias: Any = 0.0) -> str:
        """`weights` has a row for each column of the inputs."""
        return self.apply("Add", self.apply("MatMul", self.apply("Concat", *inputs, axis=1), weights), bias)

    def sigmoid(self, x: str, steepness: float = 1.0) -> str:
        """Spelled out, since runtimes approximate their own."""
        return self.apply("Reciprocal", self.apply("Add", self.apply("Exp", self.apply("Mul", x, -steepness)), 1.0))

    def function(self, name: str, x: str) -> str:
        """The activation of a node of a NEAT network."""
        forms = {
            "sigmoid": lambda: self.sigmoid(x, STEEPNESS),
            "gaussian": lambda: self.rescaled(
                self.apply("Exp", self.rescaled(self.apply("Mul", x, x), -6.25, 0.0)), 2.0, -1.0
            ),
            "sine": lambda: self.apply("Sin", self.apply("Add", x, x)),
            "cosine": lambda: self.apply("Cos", self.apply("Add", x, x)),
            "abs": lambda: self.apply("Abs", x),
            "linear": lambda: x,
            "ramp": lambda: self.apply("Clip", x, 0.0, 1.0),
            "step": lambda: self.apply("Where", self.apply("Greater", x, 0.0), 1.0, -1.0),
            "tanh": lambda: self.apply("Tanh", x),
            "relu": lambda: self.apply("Relu", x),
            "neat-python/sigmoid": lambda: self.sigmoid(x, 5.0),
            "neat-python/tanh": lambda: self.apply("Tanh", self.apply("Mul", x, 2.5)),
            "neat-python/sin": lambda: self.apply("Sin", self.apply("Mul", self.apply("Clip", x, -12.0, 12.0), 5.0)),
            "neat-python/gauss": lambda: self.apply("Exp", self.apply("Mul", self.apply("Mul", x, x), -5.0)),
            "neat-python/clamped": lambda: self.apply("Clip", x, -1.0, 1.0),
        }
        if name not in forms:
            raise InputError(f"The activation {name!r} is your own code, so it has no ONNX form. Keep the policy file.")
        return forms[name]()

    def rescaled(self, x: str, scale: Any, shift: Any) -> str:
        return self.apply("Add", self.apply("Mul", x, scale), shift)

    def columns(self, x: str, start: int, stop: int) -> str:
        return self.apply("Slice", x, [start], [stop], [1])

    def recall(self, width: int) -> str:
        """A part of the state, which is zero at the start of an episode. `keep` must give its next value."""
        self._remembered += width
        name = self.columns("state", self._remembered - width, self._remembered)
        self._kept[name] = name
        return name

    def keep(self, recalled: str, value: str) -> None:
        self._kept[recalled] = value

    def encode(self, space: Space, origin: np.ndarray | None) -> str:
        """As `ObservationCodec` does."""
        types, flat = self._onnx.TensorProto, self.apply("Reshape", "observation", [0, -1])
        if origin is not None:
            flat = self.apply("Sub", self.apply("Cast", flat, to=types.DOUBLE), self._constant(origin))
        flat = self.apply("Cast", flat, to=types.FLOAT)
        return self.apply("Div", flat, 255.0) if isinstance(space, spaces.Box) and space.dtype == np.uint8 else flat

    def clipped(self, x: str, low: Any, high: Any) -> str:
        largest = np.finfo(np.float32).max
        return self.apply("Min", self.apply("Max", x, np.clip(low, -largest, None)), np.clip(high, None, largest))

    def choice(self, scores: str, labels: Sequence[Any]) -> str:
        """The label of the largest score."""
        known = np.array(labels)
        self._action = known.astype(object) if known.dtype.kind == "U" else known, ()
        return self.apply("Gather", self._constant(self._action[0]), self.apply("ArgMax", scores, axis=1, keepdims=0))

    def shaped(self, x: str, shape: tuple[int, ...]) -> str:
        self._action = np.zeros(0, np.float32), shape
        return self.apply("Reshape", x, [-1, *shape])

    def model(self, observations: Any, action: str) -> bytes:
        helper = self._onnx.helper

        def declared(name: str, dtype: Any, *shape: int) -> Any:
            return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), ("n", *shape))

        inputs = [declared("observation", observations.dtype, *observations.shape)]
        outputs = [declared(self.apply("Identity", action, name="action"), self._action[0].dtype, *self._action[1])]
        if self._kept:
            self.apply("Concat", *self._kept.values(), axis=1, name="next_state")
            inputs.append(declared("state", "f4", self._remembered))
            outputs.append(declared("next_state", "f4", self._remembered))
        graph = helper.make_graph(self._nodes, "policy", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, producer_name="phenogym", opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def _named(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        return self._constant(array.astype(np.int64 if array.dtype.kind in "iu" else np.float32))

    def _constant(self, array: np.ndarray) -> str:
        self._constants.append(self._onnx.numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


@runtime_checkable
class Traceable(Protocol):
    def trace(self, graph: Trace, inputs: str) -> str:
        """Add the first of the networks to `graph`, and return its outputs."""


def traced(networks: object, graph: Trace, inputs: str) -> str:
    if not isinstance(networks, Traceable):
        raise InputError(
            "This kind of policy cannot be exported. Those of neat, neat-recurrent, linear, mlp, rnn, lstm, "
            "dct, hypernetwork and the HyperNEAT family with fixed weights can. Keep the policy file, which "
            "phenogym.load_policy plays."
        )
    return networks.trace(graph, inputs)
