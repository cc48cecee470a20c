"""One policy on every variant of its task, with no further training."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from phenogym.envs import environment_ids, variants_of, without_variant_options
from phenogym.errors import InputError
from phenogym.evaluation.api import EvaluationResult, evaluate, fitted
from phenogym.evaluation.task import Task
from phenogym.policy import Policy
from phenogym.storage import check_vacant, replacing, write_text
from phenogym.viz import video
from phenogym.viz.comparison import returns_by_group
from phenogym.viz.page import DPI


def write_robustness(
    policy: Policy, env_id: str, env_kwargs: Mapping[str, Any], episodes: int, seed: int, workers: int, out: Path
) -> dict[str, EvaluationResult]:
    """Write ``returns.csv``, ``returns.png`` and ``variants.mp4`` into a new folder. Variants share their seeds."""
    variants = variants_of(Task.resolve(env_id, env_kwargs).spec.id)
    if len(variants) == 1:
        varied = sorted({variants_of(other)[0] for other in environment_ids() if len(variants_of(other)) > 1})
        raise InputError(f"{env_id} has no variants; {' and '.join(varied)} do. Use evaluate with --env-set instead.")
    check_vacant(out)
    env_kwargs = without_variant_options(variants[0], env_kwargs)
    results = {variant: evaluate(policy, variant, episodes, seed, workers, env_kwargs) for variant in variants}
    tasks = [Task.resolve(variant, env_kwargs) for variant in variants]

    out.mkdir(parents=True, exist_ok=True)
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["seed", *variants])
    writer.writerows(zip(range(seed, seed + episodes), *(result.returns for result in results.values()), strict=True))
    write_text(out / "returns.csv", table.getvalue())
    with replacing(out / "returns.png") as file:
        figure = returns_by_group({task.spec.name: results[task.spec.id].returns for task in tasks})
        figure.savefig(file, format="png", dpi=DPI)
    replays = {
        task.spec.name: video.record(fitted(policy, task), task, seed, video.MOST_TILED_FRAMES, video.TILE_HEIGHT)
        for task in tasks
    }
    with replacing(out / "variants.mp4") as file:
        file.write(video.side_by_side(replays).mp4())
    return results
