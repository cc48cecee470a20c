"""Merging in the flow of data (Akiba et al. 2024): a stack of layers from several models. This needs PyTorch."""

import copy
from collections.abc import Sequence
from typing import Any

import torch

from phenogym.errors import InputError, unknown

Step = tuple[int, int, float]
"""A layer on the path: its model, its place there, and what its input is multiplied by."""


def stack_of(module: Any, name: str) -> Any:
    kinds = (torch.nn.Sequential, torch.nn.ModuleList)
    stacks = {own: part for own, part in module.named_modules() if isinstance(part, kinds) and len(part)}
    if name not in stacks:
        raise unknown("Sequential or ModuleList", name, stacks)
    shapes = [[tuple(one.shape) for one in layer.parameters()] for layer in stacks[name]]
    if odd := [place for place, own in enumerate(shapes) if own != shapes[0]]:
        raise InputError(
            f"Layers 0 and {odd[0]} of {name!r} have different shapes, so one cannot follow any other. Name a stack "
            "of blocks that are alike, or leave out layers."
        )
    return stacks[name]


def along(path: Sequence[Step], name: str, sources: Sequence[Any]) -> Any:
    """A copy of the first of `sources`, in evaluation mode, whose stack `name` is that path."""
    module = copy.deepcopy(sources[0])
    stack = module.get_submodule(name)
    del stack[:]
    for source, place, scale in path:
        layer = copy.deepcopy(sources[source].get_submodule(name)[place])
        if scale != 1:
            layer.register_buffer("input_scale", torch.tensor(scale))
            layer.register_forward_pre_hook(_scale_input)
        stack.append(layer)
    return module.eval()


def _scale_input(layer: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return (arguments[0] * layer.input_scale, *arguments[1:])
