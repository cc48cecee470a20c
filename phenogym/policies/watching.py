"""`watch`, and the environment that a stored policy is played on."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phenogym.envs import variants_of, without_variant_options
from phenogym.errors import InputError, check_count
from phenogym.policies.adapters import PolicyLike, as_policy
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.fitting import fitted
from phenogym.policies.loading import load_policy
from phenogym.policy import Policy
from phenogym.reports import in_notebook
from phenogym.storage.files import unused_path, write_bytes
from phenogym.tasks.seeds import MAX_SEED
from phenogym.tasks.task import EnvLike, Task, Wrappers, stored_task

INLINE_FRAMES, INLINE_HEIGHT = 150, 280  # a notebook holds its pictures, so they are kept small


@dataclass(frozen=True)
class Watched:
    path: Path | None
    """The video, unless the episode was shown in a window or only in a notebook."""
    total: float
    """The episode's return."""
    steps: int
    video: bytes = field(default=b"", repr=False)
    media_type: str = field(default="image/gif", repr=False)

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str | None:
        from phenogym.reports import notebook, video  # slow to import

        return notebook.film(video.outcome(self).capitalize(), self.media_type, self.video) if self.video else None


def watch(
    policy: PolicyLike | str | Path,
    env: EnvLike | Task | None = None,
    out: str | Path | None = None,
    *,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    wrappers: Wrappers = (),
    window: bool = False,
) -> Watched:
    """Record one episode of a policy. In a notebook, the result plays in its cell.

    Args:
        policy: Any policy, a policy file, a run's folder or ``zoo:NAME``.
        env: An id, a class or a function that makes the environment. By default, the one that it was evolved on.
        out: A ``.gif`` or ``.mp4``, which is replaced. By default a new ``replay*.gif`` in the working directory; but
            in a notebook, no file.
        seed: The episode's.
        env_kwargs: Options of the environment, over those that the policy was evolved with.
        wrappers: Classes or functions that wrap the environment, the innermost first.
        window: Play in a window, and write no file.

    Raises:
        InputError: The policy does not fit the environment, or that cannot draw itself.
    """
    from phenogym.reports import video  # slow to import

    check_count("seed", seed, 0, MAX_SEED)
    player, task = on_its_task(policy, env, env_kwargs, wrappers)
    player = fitted(player, task)
    if window:
        with task.make("human") as shown:
            last = deque(video.play(player, shown, seed), maxlen=1)[0]
        return Watched(None, last.total, last.steps)
    path = Path(out).expanduser() if out else None if in_notebook() else unused_path(Path(), "replay", ".gif")
    suffix = path.suffix.lower() if path else ".gif"
    if suffix not in video.MOST_FRAMES:
        raise InputError(f"Cannot write {path}: the name must end in {' or '.join(video.MOST_FRAMES)}.")
    size = (video.MOST_FRAMES[suffix], video.MOST_HEIGHT) if path else (INLINE_FRAMES, INLINE_HEIGHT)
    replay = video.record(player, task, seed, *size)
    data, media_type = (replay.gif(), "image/gif") if suffix == ".gif" else (replay.mp4(), "video/mp4")
    if path:
        write_bytes(path, data)
    return Watched(path, replay.total, replay.steps, data, media_type)


def on_its_task(
    policy: PolicyLike | str | Path,
    env: EnvLike | Task | None,
    env_kwargs: Mapping[str, Any] | None,
    wrappers: Wrappers,
) -> tuple[Policy, Task]:
    """A policy of ours brings its environment along, and keeps its options on that one's variants."""
    player, env_kwargs = (
        load_policy(policy) if isinstance(policy, str | Path) else as_policy(policy),
        dict(env_kwargs or {}),
    )
    if isinstance(player, EvolvedPolicy):
        if env is None:
            return player, stored_task(
                player.env_id, player.env_kwargs | env_kwargs, player.given_as_code, None, wrappers
            )
        env_kwargs = _stored_options(player, env) | env_kwargs
    if env is None:
        raise InputError(f"Say which environment {policy!r:.60} should play, such as phenogym/HardMaze-v0.")
    return player, Task.resolve(env, env_kwargs, wrappers)


def _stored_options(policy: EvolvedPolicy, env: EnvLike | Task) -> dict[str, Any]:
    if not isinstance(env, str):
        return policy.env_kwargs if "env" in policy.given_as_code else {}

    def is_named(full_id: str) -> bool:
        return env.rpartition(":")[2] in (full_id, full_id.rpartition("-v")[0])

    if is_named(policy.env_id):
        return policy.env_kwargs
    if any(map(is_named, variants_of(policy.env_id))):
        return without_variant_options(policy.env_id, policy.env_kwargs)
    return {}
