"""What other people's environments need before they can be played, or why they cannot be."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import gymnasium as gym

from phenogym.errors import EvaluationError, InputError, require

OLD_GYM = (
    "That is the old Gym's interface. In Gymnasium, reset(self, *, seed=None, options=None) returns (observation, "
    "info), and step returns (observation, reward, terminated, truncated, info)."
    " Change those two, in a gymnasium.Env."
)


def register_atari(env_id: str) -> None:
    """Gymnasium knows ALE's games only once their package has been imported."""
    if env_id not in gym.registry and re.match(r"ALE/|\w+(NoFrameskip|Deterministic)-v", env_id):
        require("ale_py", env_id, "atari")


def mended(env: gym.Env) -> gym.Env:
    """Gymnasium's BipedalWalker keeps its Box2D world, and the order of contacts in that makes an episode depend on
    those before it. So each reset gets a new world, as the first does."""
    inner: Any = env.unwrapped
    if any(kind.__module__ == "gymnasium.envs.box2d.bipedal_walker" for kind in type(inner).__mro__):
        inner._destroy = partial(_new_world, inner)
    return env


def _new_world(walker: Any) -> None:
    type(walker)._destroy(walker)
    walker.world = type(walker.world)(gravity=tuple(walker.world.gravity))


def has_several_agents(env: Any) -> bool:
    return not isinstance(env, type) and hasattr(env, "possible_agents")


def not_an_env(name: str, env: Any) -> InputError:
    if has_several_agents(env):
        return InputError(
            f"{name} is a game of several agents, as in PettingZoo, and train controls one. Play it in a loop of your "
            "own, with a phenogym.Population(inputs=..., outputs=...) for each side."
        )
    if all(hasattr(env, part) for part in ("reset", "step", "action_space")):
        return InputError(f"{name} made {env!r:.60}, which is no gymnasium.Env. {OLD_GYM.partition('. ')[2]}")
    return InputError(f"{name} made {env!r:.60}, which is no gymnasium.Env. Have it return one.")


@contextmanager
def explaining_old_gym(name: str, make: Callable[[], gym.Env]) -> Iterator[None]:
    """If playing fails in the block, a new environment is tried, to see whether its interface is why."""
    try:
        yield
    except Exception as error:
        cause = None
        if isinstance(error.__cause__ or error, TypeError | ValueError | AssertionError | gym.error.Error):
            with suppress(Exception):
                cause = _old_gym_cause(make())
        if cause:
            raise EvaluationError(f"{name} cannot be played. {cause}") from error
        raise


def _old_gym_cause(env: gym.Env) -> str | None:
    inner: Any = env.unwrapped
    with closing(env):
        try:
            first = inner.reset(seed=0)
        except TypeError as error:
            return f"Its reset takes no seed. {OLD_GYM}" if "'seed'" in str(error) else None
        if not (isinstance(first, tuple) and len(first) == 2 and isinstance(first[1], dict)):
            return f"Its reset returns no info. {OLD_GYM}"
        inner.action_space.seed(0)
        return f"Its step returns four values. {OLD_GYM}" if len(inner.step(inner.action_space.sample())) == 4 else None
