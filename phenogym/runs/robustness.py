"""One policy on every variant of its task, with no further training."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from phenogym.envs import environment_ids, variants_of, without_variant_options
from phenogym.errors import InputError
from phenogym.evaluation.adapters import PolicyLike
from phenogym.evaluation.api import EvaluationResult, evaluate, fitted
from phenogym.evaluation.task import EnvLike, Task, Wrappers
from phenogym.policy import Policy
from phenogym.runs.playing import on_its_task
from phenogym.storage import check_vacant, replacing, write_text
from phenogym.viz import video
from phenogym.viz.comparison import returns_by_group
from phenogym.viz.page import DPI


def robustness(
    policy: PolicyLike | str | Path,
    env: EnvLike | Task | None = None,
    *,
    episodes: int = 100,
    seed: int = 0,
    workers: int = 1,
    env_kwargs: Mapping[str, Any] | None = None,
    wrappers: Wrappers = (),
    out: str | Path | None = None,
) -> dict[str, EvaluationResult]:
    """Score a policy on every variant of its task, all on the same seeds. Returns the results by id.

    Args:
        policy: Any policy, a policy file, a run's folder or ``zoo:NAME``.
        env: One of the task's ids. By default, the one that the policy was evolved on.
        episodes: On each variant.
        seed: The first episode's.
        workers: Processes to play in.
        env_kwargs: Options of the environment, over those that the policy was evolved with.
        wrappers: Classes or functions that wrap each variant, the innermost first.
        out: A new or empty folder for ``returns.csv``, ``returns.png`` and ``variants.mp4``. By default, none.

    Raises:
        InputError: The task has no variants, or the policy does not fit it.
    """
    player, task = on_its_task(policy, env, env_kwargs, wrappers)
    if "env" in task.handed:
        raise InputError("Only a registered id has variants, so give one in place of a class or a function.")
    variants = variants_of(task.spec.id)
    if len(variants) == 1:
        varied = sorted({variants_of(other)[0] for other in environment_ids() if len(variants_of(other)) > 1})
        raise InputError(
            f"{task.spec.id} has no variants; {' and '.join(varied)} do. Use evaluate with --env-set instead."
        )
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_vacant(folder)
    options = without_variant_options(variants[0], task.kwargs)
    tasks = [Task.resolve(variant, options, task.wrappers) for variant in variants]
    results = {one.spec.id: evaluate(player, one, episodes, seed, workers, options) for one in tasks}
    if folder:
        _write(player, tasks, results, range(seed, seed + episodes), folder)
    return results


def _write(policy: Policy, tasks: list[Task], results: dict[str, EvaluationResult], seeds: range, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["seed", *results])
    writer.writerows(zip(seeds, *(result.returns for result in results.values()), strict=True))
    write_text(out / "returns.csv", table.getvalue())
    with replacing(out / "returns.png") as file:
        figure = returns_by_group({task.spec.name: results[task.spec.id].returns for task in tasks})
        figure.savefig(file, format="png", dpi=DPI)
    replays = {
        task.spec.name: video.record(fitted(policy, task), task, seeds[0], video.MOST_TILED_FRAMES, video.TILE_HEIGHT)
        for task in tasks
    }
    with replacing(out / "variants.mp4") as file:
        file.write(video.side_by_side(replays).mp4())
