"""A merge as plain data, from which its models make it again."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from phenogym.errors import InputError, require
from phenogym.settings import Probability, Settings, read_text

if TYPE_CHECKING:
    from phenogym.merging.weights import TaskVectors

Index = Annotated[int, Field(ge=0)]


class Share(Settings):
    weights: tuple[Annotated[float, Field(ge=0)], ...]
    densities: tuple[Probability, ...]


class Recipe(Settings):
    """All that makes a merge again from its models."""

    digests: tuple[str, ...]
    """Of the base, and of each model."""
    method: str
    seed: Index
    depth: Index | None
    groups: dict[str, Share]
    layers: str | None = None
    path: Annotated[tuple[tuple[Index, Index, float], ...], Field(max_length=10_000)] = ()
    """For each layer: its source, where 0 is the merge of weights and 1 the first model; its place; and its scale."""

    def built(self, vectors: "TaskVectors") -> Any:
        from phenogym.merging.paths import along

        groups = vectors.groups(self.depth)
        shares = [self.groups[name] for name in groups]
        weights, densities = np.array([one.weights for one in shares]), np.array([one.densities for one in shares])
        module = vectors.merged(groups, weights, densities)
        return module if self.layers is None else along(self.path, self.layers, [module, *vectors.models])


def task_vectors(base: Any, models: Sequence[Any], method: str, seed: int) -> "TaskVectors":
    require("torch", "Merging models", "torch")
    from phenogym.merging.weights import TaskVectors

    return TaskVectors(base, models, method, seed)


def merge_by_recipe(base: Any, models: Sequence[Any], recipe: str | Path) -> Any:
    """The module that `merge_models` returned, with no search.

    Args:
        base: As then.
        models: As then, in the same order.
        recipe: The path of its ``recipe.json``.

    Raises:
        InputError: The recipe is damaged, or is for other models.
    """
    try:
        own = Recipe.parse(json.loads(read_text(recipe)), "key")
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"Cannot use {recipe} as a recipe: {error}") from None
    vectors = task_vectors(base, models, own.method, own.seed)
    if own.digests != vectors.digests:
        raise InputError(f"{recipe} is for other models. Give the base and those that it was made of, in their order.")
    try:
        return own.built(vectors)
    except (LookupError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(f"{recipe} does not fit its models ({error!r:.80}). Restore it from a copy.") from None


def ties_merge(base: Any, models: Sequence[Any], weight: float = 1.0, density: float = 0.2) -> Any:
    """The plain merge of TIES, at its published defaults, to compare an evolved one with.

    Args:
        base: The `torch.nn.Module` that all were fine-tuned from.
        models: A list of those.
        weight: Of every model.
        density: The share of each tensor's changes that is kept, the largest first.

    Raises:
        InputError: A model does not match the base.
    """
    vectors = task_vectors(base, models, "ties", 0)
    share = Share.parse({"weights": [weight] * len(models), "densities": [density] * len(models)})
    return Recipe(digests=(), method="ties", seed=0, depth=0, groups={"": share}).built(vectors)
