"""The commands that play a policy."""

import json
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import phenogym
from phenogym.cli import options
from phenogym.envs import variants_of, without_variant_options
from phenogym.errors import InputError, unknown

if TYPE_CHECKING:
    from phenogym.agents.evolved import EvolvedPolicy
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
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every episode.")] = False,
) -> None:
    """Score a policy."""
    from phenogym.evaluation.api import describe_score

    policy, env_id, env_kwargs = _resolve(source, env, env_assignments)
    result = phenogym.evaluate(
        policy, env_id, episodes, seed, options.worker_count(workers), env_kwargs, scheduler=scheduler, timeout=timeout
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
    window: Annotated[bool, typer.Option("--window", help="Play in a window, and write no file.")] = False,
) -> None:
    """Record an episode of a policy."""
    from phenogym.evaluation.api import fitted
    from phenogym.evaluation.task import Task
    from phenogym.storage import unused_path
    from phenogym.viz import video

    policy, env_id, env_kwargs = _resolve(source, env, env_assignments)
    task = Task.resolve(env_id, env_kwargs)
    policy = fitted(policy, task)
    if window:
        with task.make("human") as shown:
            last = deque(video.play(policy, shown, seed), maxlen=1)[0]
        print(f"{video.outcome(last).capitalize()}.")
    else:
        out = out or unused_path(Path(), "replay", ".gif")
        replay = video.save_replay(policy, task, seed, out)
        print(f"{video.outcome(replay).capitalize()}: {out}")


def export(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .onnx; a .vxa or .stl of a body; a .png of a painting.")],
    env: Env = None,
    env_assignments: options.EnvAssignments = None,
) -> None:
    """Write a policy's network, or what it designs, for other programs."""
    from phenogym.evaluation.task import Task
    from phenogym.runs import exporting

    policy, env_id, env_kwargs = _resolve(source, env, env_assignments)
    exporting.export(policy, Task.resolve(env_id, env_kwargs), out)
    print(out)


def robustness(
    source: Source,
    env: Env = None,
    episodes: Episodes = 100,
    seed: FirstSeed = 0,
    workers: options.Workers = None,
    env_assignments: options.EnvAssignments = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: a new one under runs/.")] = None,
) -> None:
    """Score a policy on every variant of its task, with a plot and a video."""
    from phenogym.evaluation.api import describe_score
    from phenogym.runs.robustness import write_robustness
    from phenogym.storage import unused_path

    out = out or unused_path(Path("runs"), "robustness")
    results = write_robustness(
        *_resolve(source, env, env_assignments), episodes, seed, options.worker_count(workers), out
    )
    for variant, result in results.items():
        print(f"{variant:{max(map(len, results))}}  {describe_score(result.summary())}")
    print(f"Table, plot and video: {out}")


def _resolve(source: str, env: str | None, env_assignments: list[str] | None) -> "tuple[Policy, str, dict[str, Any]]":
    """The policy, and the environment to play it on. A stored policy brings its environment's options along."""
    from phenogym.evaluation.adapters import as_policy
    from phenogym.evaluation.task import stored_env_id
    from phenogym.runs.loading import ZOO_PREFIX

    env_kwargs = options.parse_assignments(env_assignments)
    module_name, _, attribute = source.rpartition(":")
    if Path(source).exists() or source.startswith(ZOO_PREFIX) or not (module_name and attribute.isidentifier()):
        policy = phenogym.load_policy(source)
        env = env or stored_env_id(policy.env_id)
        return policy, env, _stored_options(policy, env.rpartition(":")[2]) | env_kwargs
    if env is None:
        raise InputError(f"Say which environment {source} should play, such as --env phenogym/HardMaze-v0.")
    module = options.import_named(module_name)
    if not hasattr(module, attribute):
        raise unknown(f"name in {module_name}:", attribute, (name for name in vars(module) if not name.startswith("_")))
    found = getattr(module, attribute)
    try:
        made = found() if isinstance(found, type) else found
    except TypeError as error:
        raise InputError(f"Cannot make a {attribute}: {error}. Make one in {module_name}, and name that.") from error
    return as_policy(made), env, env_kwargs


def _stored_options(policy: "EvolvedPolicy", env_id: str) -> dict[str, Any]:
    def is_named(full_id: str) -> bool:
        return env_id in (full_id, full_id.rpartition("-v")[0])

    if is_named(policy.env_id):
        return policy.env_kwargs
    if any(map(is_named, variants_of(policy.env_id))):
        return without_variant_options(policy.env_id, policy.env_kwargs)
    return {}
