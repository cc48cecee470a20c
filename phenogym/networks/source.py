"""Networks as Python source: a line for each node or layer, with nothing but NumPy."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from phenogym.compiled.maths import STEEPNESS
from phenogym.errors import InputError
from phenogym.networks.tracing import Trace

MOST_WEIGHTS, LINE, INDENT = 1_000_000, 120, "    "
FUNCTIONS = {
    "sigmoid": f"(1 + np.tanh({STEEPNESS / 2} * x)) / 2", "logistic": "(1 + np.tanh(x / 2)) / 2",
    "gaussian": "2 * np.exp(-6.25 * x * x) - 1", "sine": "np.sin(2 * x)", "cosine": "np.cos(2 * x)",
    "ramp": "np.clip(x, 0, 1)", "step": "np.where(x > 0, 1.0, -1.0)", "relu": "np.maximum(x, 0)",
    "neat-python/sigmoid": "(1 + np.tanh(2.5 * x)) / 2", "neat-python/tanh": "np.tanh(2.5 * x)",
    "neat-python/sin": "np.sin(5 * np.clip(x, -12, 12))", "neat-python/gauss": "np.exp(-5 * x * x)",
    "neat-python/clamped": "np.clip(x, -1, 1)",
}  # fmt: skip
_READY = {"linear": "", "abs": "abs", "tanh": "np.tanh"}
_OPERATORS = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/"}
_CALLS = {"Tanh": "np.tanh", "Log": "np.log", "Clip": "np.clip"}


class Source(Trace):
    """A value is the text of an expression, for one observation. One that is 1 wide is a bare number."""

    def __init__(self) -> None:
        self._tables: list[str] = []
        self._functions: dict[str, str] = {}
        self._lines: list[str] = []
        self._wrapped: dict[str, str] = {}  # the bare number in an array of one
        self._widths: dict[str, int] = {}
        self._kept, self._remembered, self._takes_mask = {}, 0, False

    def inputs(self, mean: np.ndarray, deviation: np.ndarray, limit: float, names: Sequence[str]) -> str:
        if names:
            self._tables.append(f"COLUMNS = {list(names)!r}")
            self._lines.append('if hasattr(observation, "keys"):')
            self._lines.append(f"{INDENT}named = {{str(name): value for name, value in observation.items()}}")
            self._lines.append(f"{INDENT}observation = [named[name] for name in COLUMNS]")
        self._lines += [
            f"x = np.array(observation, object).astype(float).reshape({len(mean)})",
            "if np.isnan(x).any():",
        ]
        self._lines.append(f'{INDENT}raise ValueError("A value is missing.")')
        if mean.any() or (deviation != 1).any() or limit < np.inf:
            scaled = f"(x - {self._table('MEAN', mean)}) / {self._table('DEVIATION', deviation.astype(np.float32))}"
            self._lines.append(f"x = np.clip({scaled}, {-limit:g}, {limit:g})" if limit < np.inf else f"x = {scaled}")
        return self._value("x" if len(mean) > 1 else "x[0]", len(mean))

    def apply(self, operation: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        parts, widths = (
            [self._text(one) for one in inputs],
            [self._widths.get(one, 1) for one in inputs if type(one) is str],
        )
        if operation == "Concat":
            return parts[0] if len(parts) == 1 else self._value(f"np.hstack([{', '.join(parts)}])", sum(widths))
        if operation in _OPERATORS:
            return self._value(f"({parts[0]} {_OPERATORS[operation]} {parts[1]})", max(widths))
        return self._assigned(f"{_CALLS[operation]}({', '.join(map(_bare, parts))})", max(widths))

    def dense(self, inputs: list[str], weights: np.ndarray, bias: Any = 0.0) -> str:
        weights, bias, inputs = (
            np.asarray(weights, np.float32),
            np.asarray(bias, np.float32),
            [*filter(self._widths.get, inputs)],
        )
        if weights.size > MOST_WEIGHTS:
            raise InputError(
                f"A layer has {weights.size:,} weights; the limit for source is {MOST_WEIGHTS:,}. Use ONNX."
            )
        if not weights.shape[1]:
            return self._value("0", 0)
        if weights.shape[1] > 1:
            rows, number = self.apply("Concat", *inputs) if inputs else "[]", len(self._lines)
            product = f"np.dot([{rows}]," if len(weights) == 1 else f"np.dot({rows},"
            offset = f" + {self._table(f'B{number}', bias)}" if bias.any() else ""
            total = (
                f"{product} {self._table(f'W{number}', weights)}){offset}"
                if inputs
                else f"np.zeros({weights.shape[1]}){offset}"
            )
            return self._assigned(total, weights.shape[1])
        sources = [
            f"{one}[{place}]" if self._widths[one] > 1 else one for one in inputs for place in range(self._widths[one])
        ]
        terms = [
            f"{weight} * {source}"
            for weight, source in zip(map(str, weights[:, 0]), sources, strict=True)
            if float(weight)
        ]
        terms += [str(bias.ravel()[0])] * bool(bias.any() or not terms)
        return self._value(f"({' + '.join(terms).replace('+ -', '- ')})", 1)

    def sigmoid(self, x: str, steepness: float = 1.0) -> str:
        if steepness == STEEPNESS:
            return self.function("sigmoid", x)
        return self.function("logistic", x if steepness == 1 else self.apply("Mul", x, steepness))

    def function(self, name: str, x: str) -> str:
        if name in FUNCTIONS:
            self._functions[call := re.sub(r"\W", "_", name)] = FUNCTIONS[name]
        elif name in _READY:
            call = _READY[name]
        else:
            raise InputError(
                f"The activation {name!r} is your own code, so it cannot be written. Keep the policy file."
            )
        return self._assigned(f"{call}({_bare(x)})" if call else x, self._widths[x])

    def rescaled(self, x: str, scale: Any, shift: Any) -> str:
        x = x if np.all(np.equal(scale, 1)) else self.apply("Mul", x, scale)
        return self.apply("Add", x, shift) if np.any(shift) else x

    def clipped(self, x: str, low: Any, high: Any) -> str:
        return self.apply("Clip", x, low, high)

    def recall(self, width: int) -> str:
        start, self._remembered = self._remembered, self._remembered + width
        name = self._value(f"state[{start}]" if width == 1 else f"state[{start}:{self._remembered}]", width)
        self._kept[name] = name
        return name

    def choice(self, scores: str, labels: Sequence[Any]) -> str:
        if isinstance(labels, range):
            self._takes_mask = True
            return (
                f"np.where(action_mask, np.float32({_bare(scores)}), -np.inf).argmax()"
                + f" + {labels.start}" * bool(labels.start)
            )
        self._tables.append(f"CLASSES = {list(labels)!r}")
        return f"CLASSES[np.argmax({_bare(scores)})]"

    def shaped(self, x: str, shape: tuple[int, ...]) -> str:
        x = self._text(x)
        self._wrapped[f"np.array([{_bare(x)}])"] = x
        own = (self._widths[x],) * (self._widths[x] > 1)
        if shape == own:
            return x
        return self._value(
            f"np.array([{_bare(x)}])" if shape == (1,) else f"np.reshape({_bare(x)}, {shape})", self._widths[x]
        )

    def text(self, title: str, action: str, is_table: bool) -> str:
        """`title` may hold a user's text, so it is written as a literal."""
        lines = [*self._lines, f"return {_bare(action)}"]
        blocks = [f"def {name}(x):\n{INDENT}return {body}" for name, body in self._functions.items()]
        if self._kept:
            lines[-1:] = [
                f"action = {_bare(action)}",
                f"state[:] = np.hstack([{', '.join(self._kept.values())}])",
                "return action",
            ]
            self._tables.append(f"state = np.zeros({self._remembered})")
            blocks.append(f'def reset(seed=None):\n{INDENT}"""Call this before each episode."""\n{INDENT}state[:] = 0')
        body = "\n".join(_wrapped(INDENT + line) for line in lines)
        blocks.append(f"def act(observation{', action_mask=True' * self._takes_mask}):\n{body}")
        if is_table:
            first = f'{INDENT}rows = rows.to_dict("records") if hasattr(rows, "columns") else rows\n'
            if not any(table.startswith("COLUMNS") for table in self._tables):
                first = f"{INDENT}rows = np.array(rows, object)\n"
            first += f"{INDENT}reset()\n" * bool(self._kept)
            blocks.append(f"def predict(rows):\n{first}{INDENT}return np.array([act(row) for row in rows])")
        head = "\n\n".join(
            [repr(f"{title}, written by phenogym."), "import numpy as np", *filter(None, ["\n".join(self._tables)])]
        )
        return "\n\n\n".join([head, *blocks]) + "\n"

    def _value(self, text: str, width: int) -> str:
        self._widths[text] = width
        return text

    def _assigned(self, text: str, width: int) -> str:
        name = f"n{sum(line.startswith('n') for line in self._lines) + 1}"
        self._lines.append(f"{name} = {_bare(text)}")
        return self._value(name, width)

    def _text(self, value: Any) -> str:
        if isinstance(value, str):
            return self._wrapped.get(value, value)
        array = np.asarray(value, float)
        return repr(array.flat[0].item()) if (array == array.flat[0]).all() else f"np.array({array.tolist()})"

    def _table(self, name: str, array: np.ndarray) -> str:
        text = np.array2string(array, LINE, separator=", ", threshold=array.size, prefix=INDENT, formatter={"all": str})
        self._tables.append(
            f"{name} = np.array({text})" if "\n" not in text else f"{name} = np.array(\n{INDENT}{text}\n)"
        )
        return name


def _bare(text: str) -> str:
    """An expression that begins with a bracket ends with its partner."""
    return text[1:-1] if text.startswith("(") else text


def _wrapped(line: str) -> str:
    if len(line) <= LINE:
        return line
    head, expression = re.split(r"(?<== )|(?<=return )", line, maxsplit=1)
    inside = textwrap.fill(
        expression, LINE, initial_indent=2 * INDENT, subsequent_indent=2 * INDENT, break_on_hyphens=False
    )
    return f"{head}(\n{inside}\n{INDENT})"
