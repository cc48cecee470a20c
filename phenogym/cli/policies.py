"""The commands that play a policy."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import phenogym
from phenogym.cli import options
from phenogym.errors import InputError

if TYPE_CHECKING:
    from phenogym.evaluation.task import Task
    from phenogym.policy import Policy

Source = Annotated[
    str, typer.Argument(metavar="POLICY", help="A policy file, a run folder, zoo:NAME or MODULE:attribute.")
]
Episodes = Annotated[int, typer.Option(metavar="N", help="How many to play.")]
FirstSeed = Annotated[int, typer.Option(metavar="N", help="The first episode's seed.")]
Env = Annotated[str | None, typer.Option(metavar="ID", help="Default: the one that the policy was evolved on.")]


def evaluate(
    source: Source,
    env: Env = None,
    episodes: Episodes = 100,
    seed: FirstSeed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="For an episode. Default: 600.")] = None,
    env_assignments: options.EnvAssignments = None,
    wrappers: options.Wrappers = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every episode.")] = False,
) -> None:
    """Score a policy."""
    from phenogym.evaluation.api import describe_score

    policy, task = _resolve(source, env, env_assignments, wrappers)
    env_id = env or task.spec.id
    if (
        workers is None
        and task.native
        and task.native.kind.is_light
        and episodes <= task.max_lanes
        and not _names_code(source)
    ):
        workers = 1
    result = phenogym.evaluate(
        policy, task, episodes, seed, options.worker_count(workers), task.kwargs, scheduler=scheduler, timeout=timeout
    )
    if as_json:
        print(json.dumps({"env": env_id, "seed": seed, **result.summary()}))
    else:
        print(f"{env_id}: return {describe_score(result.summary())}, mean length {result.lengths.mean():.5g}")


def watch(
    source: Source,
    env: Env = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .gif or .mp4. Default: a new replay*.gif.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = 0,
    env_assignments: options.EnvAssignments = None,
    wrappers: options.Wrappers = None,
    window: Annotated[bool, typer.Option("--window", help="Play in a window, and write no file.")] = False,
) -> None:
    """Record an episode of a policy."""
    from phenogym.viz.video import outcome

    policy, task = _resolve(source, env, env_assignments, wrappers)
    watched = phenogym.watch(policy, task, out, seed=seed, env_kwargs=task.kwargs, window=window)
    print(outcome(watched).capitalize() + ("." if window else f": {watched.path}"))


def export(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .onnx; a .vxa or .stl of a body; a .png of a painting.")],
    env: Env = None,
    env_assignments: options.EnvAssignments = None,
    wrappers: options.Wrappers = None,
) -> None:
    """Write a policy's network, or what it designs, for other programs."""
    from phenogym.runs import exporting

    if out.suffix.lower() == ".onnx" and not (env or env_assignments or wrappers):  # which needs no environment
        exporting.export_network(_policy(source), out)
    else:
        exporting.export(*_resolve(source, env, env_assignments, wrappers), out)
    print(out)


def robustness(
    source: Source,
    env: Env = None,
    episodes: Episodes = 100,
    seed: FirstSeed = 0,
    workers: options.Workers = None,
    env_assignments: options.EnvAssignments = None,
    wrappers: options.Wrappers = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: a new one under runs/.")] = None,
) -> None:
    """Score a policy on every variant of its task, with a plot and a video."""
    from phenogym.evaluation.api import describe_score
    from phenogym.storage import unused_path

    out = out or unused_path(Path("runs"), "robustness")
    policy, task = _resolve(source, env, env_assignments, wrappers)
    results = phenogym.robustness(
        policy,
        task,
        episodes=episodes,
        seed=seed,
        workers=options.worker_count(workers),
        env_kwargs=task.kwargs,
        out=out,
    )
    for variant, result in results.items():
        print(f"{variant:{max(map(len, results))}}  {describe_score(result.summary())}")
    print(f"Table, plot and video: {out}")


def _resolve(
    source: str, env: str | None, env_assignments: list[str] | None, wrappers: list[str] | None
) -> "tuple[Policy, Task]":
    from phenogym.runs.playing import on_its_task

    env_kwargs, environment = options.parse_assignments(env_assignments), options.environment(env)
    if env is None and _names_code(source):
        raise InputError(f"Say which environment {source} should play, such as --env phenogym/HardMaze-v0.")
    return on_its_task(_policy(source), environment, env_kwargs, options.wrappers(wrappers))


def _names_code(source: str) -> bool:
    from phenogym.populations.sources import ZOO_PREFIX

    module_name, _, attribute = source.rpartition(":")
    return (
        bool(module_name) and attribute.isidentifier() and not (Path(source).exists() or source.startswith(ZOO_PREFIX))
    )


def _policy(source: str) -> "Policy":
    from phenogym.evaluation.adapters import as_policy

    if not _names_code(source):
        return phenogym.load_policy(source)
    found = options.named_object(source)
    try:
        return as_policy(found() if isinstance(found, type) else found)
    except TypeError as error:
        module_name, _, attribute = source.rpartition(":")
        raise InputError(f"Cannot make a {attribute}: {error}. Make one in {module_name}, and name that.") from error
