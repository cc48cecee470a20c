"""The environments. Each has a folder here and a line in `register_environments`."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym

NAMESPACE = "phenogym"


def register_environments() -> None:
    _register("HardMaze", "maze", "HardMaze", max_episode_steps=455, reward_threshold=10.0)
    _register("DeceptiveMaze", "maze", "DeceptiveMaze", max_episode_steps=400, reward_threshold=295.0)
    _register("RandomMaze", "maze", "RandomMaze", max_episode_steps=1000)
    _register("Boxes", "boxes", "Boxes", reward_threshold=2137.5)
    _register("Foraging", "foraging", "Foraging", max_episode_steps=400)
    _register("Quadruped", "legged", "Quadruped", version=1, max_episode_steps=300)
    _register("Legged", "legged", "Legged", max_episode_steps=300)
    _register("Checkers", "checkers", "Checkers", max_episode_steps=10_000_000)
    _register("Conditioning", "conditioning", "Conditioning")
    _register("SwingUp", "swingup", "SwingUp", max_episode_steps=1000)
    _register("Pandemic", "pandemic", "Pandemic")
    _register("Atari", "atari", "Atari")
    _register("Picture", "picture", "Picture")
    _register("SoftBotDesign", "softbot", "Design")
    _register("SoftBotWalk", "softbot", "Walk", max_episode_steps=80)
    for course in ("Run", "Stairs", "Rough", "Carry", "Swim"):
        _register(f"SoftBot{course}", "softbot.courses", course)
    _register(
        "CarRacing", "racing", "Racing", max_episode_steps=1000, reward_threshold=900.0,
        variants={"color": 1.0, "bars": 1.0, "blob": 1.0, "noise": 1.0},
    )  # fmt: skip
    _register(
        "TakeCover", "doom", "TakeCover", max_episode_steps=2100, reward_threshold=750.0,
        variants={"walls": 1.0, "floor": True, "text": "Attention Agent"},
    )  # fmt: skip


def _register(
    name: str, folder: str, stem: str, variants: dict[str, Any] | None = None, version: int = 0, **spec: Any
) -> None:
    """Each of `variants` is an option that, at that value, has an id of its own."""
    for option, value in [("", None), *(variants or {}).items()]:
        gym.register(
            f"{NAMESPACE}/{name}{option.title()}-v{version}",
            entry_point=f"phenogym.envs.{folder}.env:{stem}Env",
            vector_entry_point=f"phenogym.envs.{folder}.env:{stem}VectorEnv",
            kwargs={option: value} if option else {},
            **spec,
        )


def environment_ids() -> list[str]:
    return [spec.id for spec in gym.registry.values() if spec.namespace == NAMESPACE]


def variants_of(env_id: str) -> list[str]:
    """Our ids that are the same environment with other options, the plain one first.

    Any other id stands alone, and so does each version.
    """
    ours = environment_ids()
    if env_id not in ours:
        return [env_id]
    own = gym.spec(env_id)
    return [
        spec.id for spec in map(gym.spec, ours) if (spec.entry_point, spec.version) == (own.entry_point, own.version)
    ]


def id_of_class(kind: type) -> str | None:
    """Our first id for that class of environment, or for its nearest base that has one."""
    ids = {str(gym.spec(env_id).entry_point): env_id for env_id in reversed(environment_ids())}
    return next((ids[name] for base in kind.__mro__ if (name := f"{base.__module__}:{base.__qualname__}") in ids), None)


def without_variant_options(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that carry over from one variant to another: all but those that tell the variants apart."""
    telling = {name for variant in variants_of(env_id) for name in gym.spec(variant).kwargs}
    return {name: value for name, value in options.items() if name not in telling}
