"""Evolving how models are merged (Akiba et al. 2024): first their weights, and then the path of the data."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from phenogym.agents import OURS
from phenogym.errors import InputError, check_count, require
from phenogym.runs.continuing import evolve_or_resume, folder_for
from phenogym.search.base import rankable
from phenogym.settings import Probability, Settings, read_text
from phenogym.storage.files import check_vacant, write_text

SETTINGS = {"population": 16, "checkpoint_every": 0.5}
MOST_WEIGHT, LEAST_DENSITY = 1.5, 0.05
SCALE_RANGE = 0.25  # of the logarithm of what a layer's input is multiplied by
LEANING = 0.7  # toward the merged model's own path, among genes from -1 to 1
RECIPE = "recipe.json"
Index = Annotated[int, Field(ge=0)]


class Share(Settings):
    weights: tuple[Annotated[float, Field(ge=0)], ...]
    densities: tuple[Probability, ...]


class Recipe(Settings):
    """All that makes a merge again from its models."""

    method: str
    seed: Index
    depth: Index | None
    groups: dict[str, Share]
    layers: str | None = None
    path: Annotated[tuple[tuple[Index, Index, float], ...], Field(max_length=10_000)] = ()
    """For each layer: its source, where 0 is the merge of weights and 1 the first model; its place; and its scale."""


def merge_models(
    base: Any, models: Sequence[Any], score: Callable[[Any], float], *, method: str = "ties", layers: str | None = None,
    evaluations: int = 500, depth: int | None = None, repeats: int = 2, seed: int = 0, workers: int = 1,
    out: str | Path | None = None, settings: Mapping[str, Any] | None = None, report: bool = True,
) -> Any:  # fmt: skip
    """Evolve a merge of PyTorch models with CMA-ES, and return it as a new module. The models are not changed.

    Args:
        base: The `torch.nn.Module` that all were fine-tuned from.
        models: A list of those.
        score: A function from a module to a number, where higher is better. It is called in evaluation mode, with no
            gradients. The merge is chosen on it, so keep other examples back for a test.
        method: "ties", "dare-ties", "dare" or "linear". Each layer has a weight and a density for each model.
        layers: The name of a `Sequential` or `ModuleList` of blocks that are alike. A second search then picks a path
            through the blocks of the merge and of the models. It is kept only if it scores higher.
        evaluations: Calls of `score` in each search.
        depth: How many parts of a parameter's name make its layer; 0 for the whole model. By default, up to the first
            number after the start, as in ``blocks.3``.
        repeats: How many times a path may go through the stack.
        seed: Of the search, and of what DARE drops.
        workers: Processes to score in.
        out: A folder for each search's run, and for ``recipe.json``. If it holds these runs, they go on.
        settings: Others of the runs, or of the agent ``vector``.
        report: Whether each run writes ``report.html``.

    Raises:
        InputError: A model does not match the base, a setting is wrong, or PyTorch is missing.
        EvaluationError: `score` raised an exception.
    """
    torch = require("torch", "Merging models", "torch")
    from phenogym.merging.paths import along, stack_of
    from phenogym.merging.weights import TaskVectors

    for name, value, least, most in (
        ("seed", seed, 0, 2**62),
        ("repeats", repeats, 1, 10),
        ("depth", depth or 0, 0, 99),
    ):
        check_count(name, value, least, most)
    if not callable(score):
        raise InputError(f"Bad score = {score!r:.60}: give a function from a module to a number.")
    vectors, folder = TaskVectors(base, models, method, seed), folder_for(out, f"merge-seed{seed}")
    names, stacked = list(vectors.groups(depth)), 0 if layers is None else len(stack_of(base, layers))
    check_vacant(folder, {"weights", "path", RECIPE})

    def best(stage: str, build: Callable[[np.ndarray], Any], shape: tuple[int, ...]) -> tuple[np.ndarray, float]:
        def merge_score(genes: np.ndarray) -> float:
            with torch.no_grad():
                return float(score(build(genes)))

        chosen = SETTINGS | {"steps": evaluations, "seed": seed} | dict(settings or {})
        space = {"agent": OURS + "vector", "genome": Box(-1, 1, shape)}
        run = evolve_or_resume(merge_score, folder / stage, chosen, workers, report, **space)
        return run.champion.solution, float(rankable(np.array(run.test.mean)))

    def recipe_of(genes: np.ndarray) -> Recipe:
        rows = zip(names, *_shares(genes), strict=True)
        groups = {name: Share(weights=weights, densities=densities) for name, weights, densities in rows}
        return Recipe(method=method, seed=seed, depth=depth, groups=groups)

    genes, reached = best("weights", lambda genes: _built(vectors, recipe_of(genes)), (2, len(names), len(models)))
    if reached == -np.inf:
        raise InputError("The score of every merge was NaN or infinite. Try score(base), and mend what it does.")
    recipe = recipe_of(genes)
    if layers is not None:
        sources = [_built(vectors, recipe), *models]
        shape = (2, repeats, stacked, len(sources))
        genes, with_path = best("path", lambda genes: along(_path(genes), layers, sources), shape)
        if with_path > reached:
            recipe = recipe.model_copy(update={"layers": layers, "path": _path(genes)})
    write_text(folder / RECIPE, recipe.model_dump_json(indent=1))
    return _built(vectors, recipe)


def merge_by_recipe(base: Any, models: Sequence[Any], recipe: str | Path) -> Any:
    """The module that `merge_models` returned, with no search.

    Args:
        base: As then.
        models: As then, in the same order.
        recipe: The path of its ``recipe.json``.

    Raises:
        InputError: The recipe is damaged, or is for other models.
    """
    require("torch", "Merging models", "torch")
    from phenogym.merging.paths import stack_of
    from phenogym.merging.weights import TaskVectors

    try:
        own = Recipe.parse(json.loads(read_text(recipe)), "key")
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"Cannot use {recipe} as a recipe: {error}") from None
    vectors, stacked = (
        TaskVectors(base, models, own.method, own.seed),
        0 if own.layers is None else len(stack_of(base, own.layers)),
    )
    counts = {len(row) for share in own.groups.values() for row in (share.weights, share.densities)}
    is_within = all(source <= len(models) and place < stacked for source, place, _ in own.path)
    if own.groups.keys() != vectors.groups(own.depth).keys() or counts != {len(models)} or not is_within:
        raise InputError(f"{recipe} is for other layers, or another number of models. Give those that it was made of.")
    return _built(vectors, own)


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
    require("torch", "Merging models", "torch")
    from phenogym.merging.weights import TaskVectors

    vectors = TaskVectors(base, models, "ties", 0)
    share = Share.parse({"weights": [weight] * len(models), "densities": [density] * len(models)})
    return _built(vectors, Recipe(method="ties", seed=0, depth=0, groups={"": share}))


def _built(vectors: Any, recipe: Recipe) -> Any:
    from phenogym.merging.paths import along

    groups = vectors.groups(recipe.depth)
    weights, densities = np.array(
        [(recipe.groups[name].weights, recipe.groups[name].densities) for name in groups]
    ).swapaxes(0, 1)
    module = vectors.merged(groups, weights, densities)
    return module if recipe.layers is None else along(recipe.path, recipe.layers, [module, *vectors.models])


def _shares(genes: np.ndarray) -> tuple[list[list[float]], list[list[float]]]:
    """A search begins at weights of a half and densities of three quarters. It can reach 0 and 1 exactly."""
    weights, densities = genes.astype(float)
    return (0.5 + weights).clip(0, MOST_WEIGHT).tolist(), (0.75 + densities).clip(LEAST_DENSITY, 1).tolist()


def _path(genes: np.ndarray) -> tuple[tuple[int, int, float], ...]:
    """`genes` has a switch and a scale for each repeat, layer and source. Genes of 0 give the merge's own path."""
    switches, scales = genes.astype(float)
    leanings = np.full(switches.shape, -LEANING)
    leanings[0, :, 0] = LEANING
    return tuple(
        (source, place, float(np.exp(SCALE_RANGE * scales[repeat, place, source])))
        for repeat, place, source in np.argwhere(switches + leanings > 0).tolist()
    )
