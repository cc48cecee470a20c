"""Evolving how models are merged (Akiba et al. 2024): first their weights, and then the path of the data."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from phenogym.agents import OURS
from phenogym.errors import InputError, check_count, require
from phenogym.merging.recipes import Recipe, Share, task_vectors
from phenogym.runs.continuing import SearchFolder
from phenogym.storage.files import write_text
from phenogym.tasks.seeds import MAX_SEED

SETTINGS = {"population": 16, "checkpoint_every": 0.5}
MOST_WEIGHT, LEAST_DENSITY = 1.5, 0.05
SCALE_RANGE = 0.25  # of the logarithm of what a layer's input is multiplied by
LEANING = 0.7  # toward the merged model's own path, among genes from -1 to 1
RECIPE = "recipe.json"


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
        evaluations: Merges that each search scores, in generations of 16. `score` gets about 20 more, as checks.
        depth: How many parts of a parameter's name make its layer; 0 for the whole model. By default, up to the first
            number after the start, as in ``blocks.3``.
        repeats: How many times a path may go through the stack.
        seed: Of the search, and of what DARE drops.
        workers: Processes to score in.
        out: A folder for each search's run, and for ``recipe.json``. If it holds this search, that goes on.
        settings: Others of the runs, or of the agent ``vector``.
        report: Whether each run writes ``report.html``.

    Raises:
        InputError: A model does not match the base, a setting is wrong, or PyTorch is missing.
        EvaluationError: `score` raised an exception.
    """
    torch = require("torch", "Merging models", "torch")
    from phenogym.merging.paths import along, stack_of

    check_count("seed", seed, 0, MAX_SEED)
    check_count("repeats", repeats, 1, 10)
    check_count("depth", depth or 0, 0, 99)
    if not callable(score):
        raise InputError(f"Bad score = {score!r:.60}: give a function from a module to a number.")
    vectors = task_vectors(base, models, method, seed)
    names, stacked = list(vectors.groups(depth)), 0 if layers is None else len(stack_of(base, layers))
    folder = SearchFolder(
        out, "merge_models", method=method, layers=layers, evaluations=evaluations, depth=depth, repeats=repeats,
        seed=seed, settings=dict(settings or {}), models=vectors.digests,
    )  # fmt: skip

    def best(stage: str, build: Callable[[np.ndarray], Any], shape: tuple[int, ...]) -> tuple[np.ndarray, float]:
        def merge_score(genes: np.ndarray) -> float:
            with torch.no_grad():
                return float(score(build(genes)))

        run = folder.evolved(
            stage, merge_score, SETTINGS, workers, report, agent=OURS + "vector", genome=Box(-1, 1, shape)
        )
        return run.champion.solution, run.test.fitness

    def recipe_of(genes: np.ndarray) -> Recipe:
        rows = zip(names, *_shares(genes), strict=True)
        groups = {name: Share(weights=weights, densities=densities) for name, weights, densities in rows}
        return Recipe(digests=vectors.digests, method=method, seed=seed, depth=depth, groups=groups)

    genes, reached = best("weights", lambda genes: recipe_of(genes).built(vectors), (2, len(names), len(models)))
    if reached == -np.inf:
        raise InputError("The score of every merge was NaN or infinite. Mend it, and give another folder as out.")
    recipe = recipe_of(genes)
    if layers is not None:  # a larger budget gives other weights, so their path is searched anew
        sources = [recipe.built(vectors), *models]
        shape = (2, repeats, stacked, len(sources))
        genes, with_path = best(f"path-{evaluations}", lambda genes: along(_path(genes), layers, sources), shape)
        if with_path > reached:
            recipe = recipe.model_copy(update={"layers": layers, "path": _path(genes)})
    write_text(folder.path / RECIPE, recipe.model_dump_json(indent=1))
    return recipe.built(vectors)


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
