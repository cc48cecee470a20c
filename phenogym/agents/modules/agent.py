"""`torch_agent`: an evolution strategy over a module's parameters."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from phenogym.agents.families import StrategyAgent
from phenogym.errors import InputError, require
from phenogym.genomes.vectors import Vectors, VectorSpace
from phenogym.interface import Interface, Span
from phenogym.networks.actions import ActionCodec
from phenogym.networks.base import Networks
from phenogym.networks.scaling import Scaling
from phenogym.schema import Targets
from phenogym.search.strategies.settings import StrategySettings

if TYPE_CHECKING:
    from phenogym.agents.modules.networks import Template

WEIGHTS_IN_A_BATCH = 5_000_000


class TorchAgent(StrategyAgent[StrategySettings]):
    presets_of = "mlp"
    make_module: ClassVar[Callable[[int, int], Any]]

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        own = self.template
        self.actions = ActionCodec.of(interface, Span() if own.is_unit else Span(-1, is_open=True))
        self._first, self.signature, self.is_trained = own.weights, own.signature, own.is_trained

    def with_scaling(self, scaling: Scaling | None) -> Self:
        """A module that comes with its weights is given its inputs as it has always had them."""
        return super().with_scaling(Scaling.plain(scaling.groups) if scaling and self.is_trained else scaling)

    @property
    def own_units(self) -> Targets | None:
        """Those of a table's numbers, if it already answers in them."""
        targets = self.interface.schema.targets if self.interface.schema else None
        return targets if targets and targets.mean and self.is_trained and not self.template.is_unit else None

    @cached_property
    def template(self) -> "Template":
        from phenogym.agents.modules.networks import Template

        return Template(type(self).make_module, self.observations.size, self.actions.size)

    @property
    def size(self) -> int:
        return len(self._first)

    @property
    def remembers(self) -> bool:
        return self.template.remembers

    @property
    def batch_limit(self) -> int:
        return min(max(WEIGHTS_IN_A_BATCH // self.size, 1), super().batch_limit)

    def search_space(self) -> VectorSpace:
        """Around the module's own first weights, which may have been trained."""
        return VectorSpace(np.full(self.size, self.observations.size**-0.5), self._first.__add__, from_zero=True)

    def networks(self, genomes: Vectors) -> Networks:
        from phenogym.agents.modules.networks import Modules

        units = self.own_units
        return Modules(self.template, genomes.weights, *((units.mean, units.deviation) if units else ()))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "template"}


def torch_agent(make_module: Callable[[int, int], Any], name: str | None = None) -> type[TorchAgent]:
    """An agent that evolves the weights of a `torch.nn.Module`, for `train`, `evolve` or `compare`.

    The module maps (rows, inputs) to (rows, outputs). Its parameters that require gradients are the genome.
    An output from -1 to 1 spans an action's bounds; the largest output makes a choice; any other is taken as it is.
    A module that ends in a sigmoid spans the bounds from 0 to 1. One that comes with its own weights has raw inputs.
    A recurrent module is called as ``module(inputs, state)``, with None at first, and returns ``(outputs, state)``.
    Or it keeps its own state: each episode has a fresh copy, whose ``reset`` is called if it has one.

    Args:
        make_module: Given the numbers of inputs and of outputs, returns the module. PyTorch is seeded for it.
        name: For the agent's folders and files. By default that of `make_module`.

    Raises:
        InputError: `make_module` is no such function, or PyTorch is missing.
    """
    torch = require("torch", "torch_agent", "torch")
    if isinstance(make_module, torch.nn.Module) or not callable(make_module):
        raise InputError(
            f"Give torch_agent a function of (inputs, outputs) that makes the module, not {make_module!r:.60}. For one "
            "that you have, write lambda inputs, outputs: module."
        )
    name = name or re.sub(r"\W", "", getattr(make_module, "__name__", "").replace("<lambda>", "")).strip("_") or "torch"
    members = {"make_module": staticmethod(make_module), "__doc__": "A PyTorch module.", "__module__": "__main__"}
    return type(name, (TorchAgent,), members)
