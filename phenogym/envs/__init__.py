"""The environments. Each has a folder here and a line in `register_environments`."""

from typing import Any

import gymnasium as gym

NAMESPACE = "phenogym"


def register_environments() -> None:
    _register("HardMaze-v0", "maze", "HardMaze", max_episode_steps=455, reward_threshold=10.0)
    _register("DeceptiveMaze-v0", "maze", "DeceptiveMaze", max_episode_steps=400, reward_threshold=295.0)
    _register("Boxes-v0", "boxes", "Boxes", reward_threshold=2137.5)
    for variant in ("", "Color", "Bars", "Blob", "Noise"):
        options = {variant.lower(): 1.0} if variant else {}
        _register(
            f"CarRacing{variant}-v0", "racing", "Racing", max_episode_steps=1000, reward_threshold=900.0, kwargs=options
        )


def _register(name: str, folder: str, stem: str, **spec: Any) -> None:
    gym.register(
        f"{NAMESPACE}/{name}",
        entry_point=f"phenogym.envs.{folder}.env:{stem}Env",
        vector_entry_point=f"phenogym.envs.{folder}.env:{stem}VectorEnv",
        **spec,
    )


def environment_ids() -> list[str]:
    return [spec.id for spec in gym.registry.values() if spec.namespace == NAMESPACE]


def variants_of(env_id: str) -> list[str]:
    """Our ids that are the same environment with other options, the plain one first. Any other id stands alone."""
    ours = environment_ids()
    if env_id not in ours:
        return [env_id]
    return [other for other in ours if gym.spec(other).entry_point == gym.spec(env_id).entry_point]
