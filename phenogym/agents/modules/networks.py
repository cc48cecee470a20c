"""A module under the weights of each genome."""

import copy
import hashlib
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch.nn.parameter import is_lazy

from phenogym.errors import InputError
from phenogym.networks.base import SweepingNetworks

TRIALS = 32


class Template:
    """The user's module as it was made. Only copies of it ever run."""

    def __init__(self, make_module: Callable[[int, int], Any], inputs: int, outputs: int) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            module = make_module(inputs, outputs)
            if not isinstance(module, torch.nn.Module):
                raise InputError(f"make_module returned {module!r:.60}. Have it return a torch.nn.Module.")
            self._module, self.outputs = copy.deepcopy(module).cpu().eval(), outputs
            if any(map(is_lazy, self._module.parameters())):
                self._module(torch.zeros(1, inputs))
            other = make_module(inputs, outputs)
        parameters = _evolved(self._module)
        if not parameters:
            raise InputError("The module has no parameters that require gradients, so there is nothing to evolve.")
        self.dtype = parameters[0].dtype
        self.weights = torch.nn.utils.parameters_to_vector(parameters).detach().float().numpy()
        others = list(inspect.signature(module.forward).parameters.values())[1:2]
        self.takes_state = bool(others)
        self.needs_state = any(one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD for one in others)
        self.signature = hashlib.sha256(re.sub(r" at 0x\w+", "", repr(self._module)).encode()).hexdigest()[:16]
        pairs = [pair for pair in zip(parameters, _evolved(other), strict=False) if not is_lazy(pair[1])]
        self.is_trained = all(torch.equal(one, two.cpu()) for one, two in pairs) and any(
            len(one.unique()) > 1 for one, _ in pairs
        )
        """Whether its weights are given, and are no draw of PyTorch's generator."""
        self.remembers = self._tried(inputs)
        self.is_unit = self._is_unit(inputs)
        """Whether its outputs always lie from 0 to 1."""

    def _tried(self, inputs: int) -> bool:
        """Whether it has a memory. It runs with weights of which none is 0, which might hide that."""
        weights = self.weights + np.float32(0.1) * np.cos(np.arange(len(self.weights), dtype=np.float32))
        rows = np.cos(np.arange(2 * inputs, dtype=np.float32)).reshape(2, 1, inputs)
        try:
            with _quietly():
                one, again = (Episode(self, weights) for _ in range(2))
                first, _, later = one(rows[0]), one(rows[1]), one(rows[0])
                is_repeatable = np.array_equal(first, again(rows[0]), equal_nan=True)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The module fails on a tensor of (1, {inputs}): {error!r:.300}. Mend it.") from error
        self.takes_tables = self._takes_tables(weights, rows[:, 0])
        """Whether it answers several rows at once as it does one at a time."""
        if not is_repeatable:
            raise InputError("The module draws random numbers, so no score of it could be repeated. Remove that noise.")
        return one.state is not None or hasattr(self._module, "reset") or not np.array_equal(first, later, True)

    def _takes_tables(self, weights: np.ndarray, rows: np.ndarray) -> bool:
        with _quietly(), suppress(Exception):
            apart = [Episode(self, weights)(row[None])[0] for row in rows]
            return np.allclose(Episode(self, weights)(rows), apart, rtol=1e-4, atol=1e-6)
        return False

    def _is_unit(self, inputs: int) -> bool:
        rng = np.random.default_rng(0)
        draws = [
            [rng.normal(0, 3, shape).astype(np.float32) for shape in (len(self.weights), (1, inputs))]
            for _ in range(TRIALS)
        ]
        with _quietly():
            outputs = np.array([Episode(self, weights)(row) for weights, row in draws])
        if not np.ptp(outputs, axis=0).any():
            raise InputError("The module's outputs never change, as under a Softmax of one output. Leave that out.")
        return bool(outputs.min() >= 0 and outputs.max() <= 1)

    def with_weights(self, weights: np.ndarray) -> Any:
        module, values = copy.deepcopy(self._module), torch.tensor(weights)
        parameters = _evolved(module)
        for parameter, own in zip(parameters, values.split([one.numel() for one in parameters]), strict=True):
            parameter.data.copy_(own.view_as(parameter))
        return module


class Episode:
    def __init__(self, template: Template, weights: np.ndarray) -> None:
        self._template, self._module, self.state = template, template.with_weights(weights), None
        if hasattr(self._module, "reset"):
            self._module.reset()

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        template = self._template
        inputs = torch.tensor(rows, dtype=template.dtype)
        is_due = self.state is not None or template.needs_state
        outputs = self._module(inputs, self.state) if is_due else self._module(inputs)
        if isinstance(self._module, torch.nn.RNNCellBase):  # whose state is its output, with an LSTM's memory
            self.state, outputs = outputs, outputs[0] if isinstance(outputs, tuple) else outputs
        elif isinstance(outputs, tuple) and len(outputs) == 2 and template.takes_state:
            outputs, self.state = outputs
        if not (isinstance(outputs, torch.Tensor) and outputs.numel() == len(rows) * template.outputs):
            found = tuple(outputs.shape) if isinstance(outputs, torch.Tensor) else f"a {type(outputs).__name__}"
            raise InputError(
                f"The module gave {found}. Give a tensor of (rows, {template.outputs}); or, if forward also takes a "
                "state, that and the next state."
            )
        return outputs.float().numpy().reshape(len(rows), -1)


class Modules(SweepingNetworks):
    """A lane at a time, so that no result depends on the size of the batch."""

    def __init__(self, template: Template, weights: np.ndarray, mean: Any = 0.0, deviation: Any = 1.0) -> None:
        self._template, self._weights, self._mean, self._deviation = template, weights, mean, deviation

    def reset(self, members: np.ndarray) -> None:
        self._episodes = [Episode(self._template, self._weights[member]) for member in members]
        self._outputs = np.zeros((len(members), self._template.outputs), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        with _quietly():
            for lane in lanes:
                self._outputs[lane] = self._episodes[lane](inputs[lane : lane + 1])
        return self._standardised(self._outputs)

    def _standardised(self, outputs: np.ndarray) -> np.ndarray:
        return outputs if self._mean == 0.0 else ((outputs - self._mean) / self._deviation).astype(np.float32)

    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        if not self._template.remembers:
            with _quietly():
                answer, rows = Episode(self._template, self._weights[member]), inputs.reshape(-1, inputs.shape[2])
                outputs = answer(rows) if self._template.takes_tables else np.array([answer(row[None]) for row in rows])
            return self._standardised(outputs.reshape(*inputs.shape[:2], -1))
        self.reset(np.full(inputs.shape[1], member))
        return np.stack([self.activate(np.arange(len(rows)), rows).copy() for rows in inputs])


def _evolved(module: Any) -> list[Any]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


@contextmanager
def _quietly() -> Iterator[None]:
    """With no gradients, and on one thread, since a sum depends on how it is split."""
    threads = torch.get_num_threads()
    if threads > 1:
        torch.set_num_threads(1)
    try:
        with torch.no_grad():
            yield
    finally:
        if threads > 1:
            torch.set_num_threads(threads)
