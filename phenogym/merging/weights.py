"""Merging in the space of weights, by TIES (Yadav et al. 2023) and DARE (Yu et al. 2024). Importing this needs PyTorch.

A *task vector* is a model less its base.
"""

import copy
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from phenogym.errors import InputError, unknown

METHODS = ("ties", "dare-ties", "dare", "linear")
MOST_MODELS = 32


class TaskVectors:
    """Those of some models, with the order in which their entries are dropped as the density falls."""

    def __init__(self, base: Any, models: Sequence[Any], method: str, seed: int) -> None:
        if method not in METHODS:
            raise unknown("method of merging", method, METHODS)
        _check_match(base, models)
        self.base, self.models, self._method = base, list(models), method
        self.digests = tuple(map(_digest, (base, *models)))
        self._vectors, self._ranks, rng = {}, {}, np.random.default_rng(seed)
        for name, original in base.named_parameters():
            own = [model.get_parameter(name).detach().to(original.device) for model in models]
            if not original.is_floating_point() or all(one.equal(original) for one in own):
                continue
            vectors = torch.stack(own).to(torch.promote_types(original.dtype, torch.float32)) - original.detach()
            if not vectors.isfinite().all():
                raise InputError(f"A model has NaN or infinity in {name!r}. Train it again.")
            keys = (
                -vectors.abs() if method == "ties" else torch.tensor(rng.random(vectors.shape), device=vectors.device)
            )
            ranks = keys.reshape(len(own), -1).argsort(dim=1, stable=True).argsort() / original.numel()
            self._vectors[name], self._ranks[name] = vectors, ranks.reshape(vectors.shape)
        if not self._vectors:
            raise InputError("Every model has the weights of the base. Give models that were fine-tuned from it.")

    def groups(self, depth: int | None) -> dict[str, list[str]]:
        """The names of the parameters that differ, by the layer that they are merged with."""
        groups: dict[str, list[str]] = {}
        for name in self._vectors:
            path = name.split(".")[:-1]
            numbered = next((place + 1 for place, part in enumerate(path) if place and part.isdigit()), len(path))
            groups.setdefault(".".join(path[: numbered if depth is None else depth]), []).append(name)
        return groups

    def merged(self, groups: dict[str, list[str]], weights: np.ndarray, densities: np.ndarray) -> Any:
        """A copy of the base in evaluation mode. `weights` and `densities` are (groups, models)."""
        module = copy.deepcopy(self.base).eval()
        with torch.no_grad():
            for names, own_weights, own_densities in zip(groups.values(), weights, densities, strict=True):
                for name in names:
                    parameter = module.get_parameter(name)
                    parameter.copy_(parameter + self._change(name, own_weights, own_densities))
            for name, buffer in module.named_buffers():
                own = [model.get_buffer(name).to(buffer.device) for model in self.models]
                if buffer.is_floating_point() and not all(one.equal(buffer) for one in own):
                    rows = [row for group, row in zip(groups, weights, strict=True) if name.startswith(f"{group}.")]
                    buffer.copy_(_blend(buffer, own, np.mean(rows or weights, axis=0)))
        return module

    def _change(self, name: str, weights: np.ndarray, densities: np.ndarray) -> torch.Tensor:
        vectors = self._vectors[name]
        weight, density = (
            vectors.new_tensor(row).reshape(-1, *[1] * (vectors.ndim - 1)) for row in (weights, densities)
        )
        if self._method != "linear":
            vectors = torch.where(
                self._ranks[name] < density, vectors / density if "dare" in self._method else vectors, 0
            )
        terms = weight * vectors
        if "ties" not in self._method:
            return terms.sum(0)
        agrees = terms * terms.sum(0) > 0
        # The mean of those that agree, where one with a weight under 1 counts for that much. So 0 leaves a model out.
        return (terms * agrees).sum(0) / (weight.clamp(max=1) * agrees).sum(0).clamp(min=1)


def _blend(base: torch.Tensor, others: Sequence[torch.Tensor], weights: np.ndarray) -> torch.Tensor:
    """Statistics, such as a batch norm's, stay within the range of the models' own. So no variance is negative."""
    shares = weights / max(weights.sum(), 1)
    return (1 - shares.sum()) * base + sum(share * one for share, one in zip(shares.tolist(), others, strict=True))


def _digest(module: Any) -> str:
    digest = hashlib.sha256()
    for tensor in (*module.parameters(), *module.buffers()):
        digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()[:16]


def _check_match(base: Any, models: Sequence[Any]) -> None:
    if not (isinstance(models, list | tuple) and 1 <= len(models) <= MOST_MODELS):
        raise InputError(f"Give the models as a list of 1 to {MOST_MODELS}, not {models!r:.60}.")
    for label, model in [("The base", base), *((f"Model {number}", one) for number, one in enumerate(models))]:
        if not isinstance(model, torch.nn.Module):
            raise InputError(f"{label} is a {type(model).__name__}. Give a torch.nn.Module, with its weights loaded.")
        ours, theirs = (
            {name: tuple(tensor.shape) for name, tensor in (*one.named_parameters(), *one.named_buffers())}
            for one in (base, model)
        )
        for name in ours | theirs:
            if ours.get(name) != theirs.get(name):
                raise InputError(
                    f"{label} does not match the base in {name!r}: it has {theirs.get(name, 'none')}, and the base "
                    f"{ours.get(name, 'none')}. Give models that were fine-tuned from this base."
                )
