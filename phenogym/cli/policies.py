"""The commands that play a policy."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import phenogym
from phenogym.cli import options
from phenogym.errors import InputError
from phenogym.importing import named_object

if TYPE_CHECKING:
    from phenogym.policy import Policy
    from phenogym.tasks.task import Task

EXPORT_EPISODES = 10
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
    modules: options.Modules = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every episode.")] = False,
) -> None:
    """Score a policy."""
    from phenogym.evaluation.results import describe_score

    policy, task = _resolve(source, env, env_assignments, wrappers)
    env_id = env or task.spec.id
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
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The episode's.")] = 0,
    env_assignments: options.EnvAssignments = None,
    wrappers: options.Wrappers = None,
    modules: options.Modules = None,
    window: Annotated[bool, typer.Option("--window", help="Play in a window, and write no file.")] = False,
) -> None:
    """Record an episode of a policy."""
    from phenogym.reports.video import outcome

    policy, task = _resolve(source, env, env_assignments, wrappers)
    watched = phenogym.watch(policy, task, out, seed=seed, env_kwargs=task.kwargs, window=window)
    print(outcome(watched).capitalize() + ("." if window else f": {watched.path}"))


def export(
    source: Source,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .onnx or .py; a .vxa or .stl of a body; a .png of a painting.")
    ],
    env: Env = None,
    env_assignments: options.EnvAssignments = None,
    wrappers: options.Wrappers = None,
    modules: options.Modules = None,
) -> None:
    """Write a policy's network, or what it designs, for other programs."""
    from phenogym.policies import exporting

    if out.suffix.lower() in exporting.NETWORKS and not (
        env or env_assignments or wrappers
    ):  # which needs no environment
        exporting.export_network(_policy(source), out)
    else:
        exporting.export(*_resolve(source, env, env_assignments, wrappers), out)
    print(out)
    if out.suffix.lower() == exporting.ONNX:
        _score_export(out, source, env, env_assignments, wrappers)


def _score_export(out: Path, source: str, *task_options: Any) -> None:
    """Another runtime rounds otherwise, and a champion may hang on that."""
    from phenogym.evaluation.results import describe_score
    from phenogym.policies.onnx import OnnxPolicy

    try:
        policy, task = _resolve(source, *task_options)
    except InputError as error:
        print(f"It was not played. {error}")
        return
    for name, player in (("The policy", policy), ("The export", OnnxPolicy(out))):
        result = phenogym.evaluate(player, task, 1 if task.deterministic else EXPORT_EPISODES, env_kwargs=task.kwargs)
        print(f"{name} scores {describe_score(result.summary())}")


def robustness(
    sources: Annotated[list[str], typer.Argument(metavar="POLICY...", help="One or more, as `evaluate` takes them.")],
    env: Env = None,
    perturbations: Annotated[
        list[str] | None,
        typer.Option(
            "--perturbation", metavar="WHAT",
            help="An id, KEY=VALUE, an option to sweep, or a wrapper as MODULE:NAME. Default: the task's variants.",
        ),
    ] = None,
    strengths: Annotated[str | None, typer.Option(metavar="A,B,...", help="To sweep, such as 0.5,1,2.")] = None,
    episodes: Episodes = 100,
    seed: FirstSeed = 0,
    workers: options.Workers = None,
    env_assignments: options.EnvAssignments = None,
    wrappers: options.Wrappers = None,
    modules: options.Modules = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: a new one under runs/.")] = None,
) -> None:  # fmt: skip
    """Score policies under perturbations that they never trained on, with a page and a video."""
    from phenogym.evaluation.results import describe_score
    from phenogym.experiments.robustness.page import PAGE
    from phenogym.storage.files import unused_path

    out, environment = out or unused_path(Path("runs"), "robustness"), options.environment(env)
    results = phenogym.robustness(
        {source: _playable(source, env) for source in sources}, environment,
        perturbations=list(map(_perturbation, perturbations)) if perturbations else None,
        strengths=options.numbers("--strengths", strengths), episodes=episodes, seed=seed, out=out,
        workers=options.worker_count(workers), env_kwargs=options.parse_assignments(env_assignments),
        wrappers=options.wrappers(wrappers),
    )  # fmt: skip
    for source, own in results.items():
        print(f"{source}:\n" if len(results) > 1 else "", end="")
        for label, result in own.items():
            kept = "" if result is own.plain or math.isnan(own.kept[label]) else f", {own.kept[label]:.0%} kept"
            print(f"{label:{max(map(len, own))}}  {describe_score(result.summary())}{kept}")
    print(f"Page: {out / PAGE}")


def _perturbation(text: str) -> Any:
    if "=" in text:
        return options.parse_assignments([text])
    return named_object(text) if ":" in text and text.rpartition(":")[2].isidentifier() else text


def _resolve(
    source: str, env: str | None, env_assignments: list[str] | None, wrappers: list[str] | None
) -> "tuple[Policy, Task]":
    from phenogym.policies.watching import on_its_task

    env_kwargs, environment = options.parse_assignments(env_assignments), options.environment(env)
    return on_its_task(_playable(source, env), environment, env_kwargs, options.wrappers(wrappers))


def _playable(source: str, env: str | None) -> "Policy":
    if env is None and _names_code(source):
        raise InputError(f"Say which environment {source} should play, such as --env phenogym/HardMaze-v0.")
    return _policy(source)


def _names_code(source: str) -> bool:
    from phenogym.policies.loading import ZOO_PREFIX

    module_name, _, attribute = source.rpartition(":")
    return (
        bool(module_name) and attribute.isidentifier() and not (Path(source).exists() or source.startswith(ZOO_PREFIX))
    )


def _policy(source: str) -> "Policy":
    from phenogym.policies.adapters import as_policy

    if source.lower().endswith(".onnx"):
        from phenogym.policies.onnx import OnnxPolicy

        return OnnxPolicy(source)
    if not _names_code(source):
        return phenogym.load_policy(source)
    found = named_object(source)
    try:
        return as_policy(found() if isinstance(found, type) else found)
    except TypeError as error:
        module_name, _, attribute = source.rpartition(":")
        raise InputError(f"Cannot make a {attribute}: {error}. Make one in {module_name}, and name that.") from error
