"""A policy as a PyTorch module."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from phenogym.agents.base import Agent
from phenogym.agents.modules.agent import TorchAgent
from phenogym.errors import InputError
from phenogym.interface import linear_ranges
from phenogym.networks.actions import EDGE, ActionCodec
from phenogym.networks.coding import whole_table
from phenogym.networks.exports import check_exportable
from phenogym.networks.layers.cells import Cells
from phenogym.networks.layers.stack import Stack
from phenogym.schema import Targets

_HIDDEN = {"mlp": torch.nn.Tanh, "relu": torch.nn.ReLU}


class Standardise(torch.nn.Module):
    """From observations to (..., inputs)."""

    def __init__(self, agent: Agent, dtype: Any) -> None:
        super().__init__()
        table, self.axes, self.dtype = whole_table(agent), len(agent.interface.observation_space.shape or ()), dtype
        if agent.observations.leaves[0].is_bytes:
            table[:2] *= [[255], [1 / 255]]
        for name, row in zip(("mean", "gain", "limit"), table, strict=True):
            self.register_buffer(name, torch.tensor(row))

    def forward(self, observations: Any) -> Any:
        rows = torch.as_tensor(observations)
        rows = rows.flatten(rows.ndim - self.axes) if self.axes else rows[..., None]
        return ((rows - self.mean) * self.gain).clamp(-self.limit, self.limit).to(self.dtype)


class Actions(torch.nn.Module):
    """From the last layer's sums to actions; or, for a table, to answers or the probabilities of its classes."""

    def __init__(self, codec: ActionCodec, ending: str, targets: Targets | None) -> None:
        super().__init__()
        space, self.ending, self.shape, self.start = codec.space, ending, codec.space.shape, None
        self.classes, self.is_flat = len(targets.classes) if targets else 0, bool(targets and targets.is_flat)
        if isinstance(space, spaces.Discrete) and codec.choices:
            self.start = int(space.start)
            return
        is_real = isinstance(space, spaces.Box) and space.low.dtype.kind == "f"
        self.is_odds, self.is_far = codec.unbounded.any() and not codec.span.is_open, codec.far
        if not (isinstance(space, spaces.Box) and is_real) or (
            self.is_odds and np.isfinite([space.low, space.high]).any()
        ):
            raise InputError(f"Only Discrete and real actions can be exported, not {space!s:.60}.")
        offset, gain, low, high = linear_ranges(space, codec.span)
        if targets and targets.mean:
            mean, deviation = np.array([targets.mean, targets.deviation])
            offset, gain = mean + offset * deviation, gain * deviation
            low, high = targets.limits or (mean + low * deviation, mean + high * deviation)
        for name, row in {"offset": offset, "gain": gain, "low": low, "high": high}.items():
            self.register_buffer(name, torch.tensor(row, dtype=torch.float64))

    def forward(self, sums: Any) -> Any:
        if self.start is not None:
            return (sums.tanh() if self.ending == "output" else sums).argmax(-1) + self.start
        if self.is_odds:
            log_odds = (sums.logit() if self.ending == "linear" else 2 * sums).clamp(np.log(EDGE), -np.log(EDGE))
            values = log_odds.sinh() if self.is_far else log_odds
        else:
            values = sums if self.ending == "linear" else ((sums.tanh() if self.ending == "output" else sums) + 1) / 2
        values = (self.offset + values * self.gain).clamp(self.low, self.high).to(sums.dtype)
        if self.classes:
            return torch.nn.functional.pad(values, (self.classes - values.shape[-1], 0)).softmax(-1)
        return values[..., 0] if self.is_flat else values.reshape((*values.shape[:-1], *(self.shape or ())))


def torch_module(agent: Agent, genome: Any) -> Any:
    if isinstance(agent, TorchAgent) and agent.remembers:  # whose state no Sequential could pass on
        raise InputError(
            "A module with a memory fits in no Sequential. To have it bare, call torch.nn.utils.vector_to_parameters "
            "with the policy's genes, and standardise its inputs by the policy's scaling."
        )
    dtype, targets = torch.float32, agent.interface.schema.targets if agent.interface.schema else None
    if isinstance(agent, TorchAgent):
        layers, ending, dtype = [agent.template.with_weights(genome.weights[0])], "linear", agent.template.dtype
        if units := agent.own_units:
            targets = units.model_copy(update={"mean": (0.0,) * units.outputs, "deviation": (1.0,) * units.outputs})
    else:
        layers, ending = _dense_layers(agent.networks(genome))
    check_exportable(agent, "PyTorch")
    return torch.nn.Sequential(Standardise(agent, dtype), *layers, Actions(agent.actions, ending, targets))


def _dense_layers(networks: Any) -> tuple[list[Any], str]:
    stages = networks.stages if isinstance(networks, Stack) else [None]
    if not all(isinstance(stage, Cells) and not stage.cell.recurrent for stage in stages):
        raise InputError(
            "Only linear, mlp, dct, hypernetwork and torch_agent make modules. For others use to_onnx or to_python, "
            "and for a policy of ppo first give it to mlp as start_from."
        )
    layers = []
    for stage in filter(None, stages):
        assert isinstance(stage, Cells)
        linear = torch.nn.utils.skip_init(torch.nn.Linear, stage.cell.inputs, stage.cell.outputs)
        linear.weight.data, linear.bias.data = (torch.tensor(part) for part in stage.dense(0))
        layers += [linear, _HIDDEN[stage.cell.kind]()] if stage.cell.kind in _HIDDEN else [linear]
        ending = stage.cell.kind
    return layers, ending
