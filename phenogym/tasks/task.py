"""An environment with its options and wrappers: checked once, and able to travel to a worker."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Self

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from phenogym.envs import NAMESPACE, id_of_class
from phenogym.envs.simulation import Simulation
from phenogym.envs.single import env_class
from phenogym.errors import InputError, install_command, unknown
from phenogym.interface import Interface, readable
from phenogym.masks import keep_masks
from phenogym.settings import Settings
from phenogym.storage.migrations import SUCCESSORS
from phenogym.tasks.foreign import has_several_agents, mended, not_an_env, register_atari
from phenogym.tasks.layers import (
    check_no_running_statistics,
    declares_deterministic,
    geometry_of,
    layers,
    outer_limit,
    outermost,
)

EnvLike = str | Callable[..., gym.Env] | type[Simulation]
"""A registered id, a class of environment or of simulation, or a function that makes an environment."""
Wrappers = Iterable[Callable[[gym.Env], gym.Env]]
CLASSICS = ("Box2D", "imageio")
"""The modules that Gymnasium's own tasks need, and that our extra of that name installs."""


@dataclass(frozen=True)
class Native:
    """One of our simulations, with its options."""

    kind: type[Simulation]
    options: Settings


@dataclass(frozen=True)
class Task:
    spec: EnvSpec
    """For a class or a function, this has the id of what it makes, or else the name of that one's class."""
    kwargs: dict[str, Any]
    """Arguments for `gymnasium.make`. For our environments, the path of a file is replaced by its contents."""
    wrappers: tuple[Callable[[gym.Env], gym.Env], ...]
    given_as_code: tuple[str, ...]
    """Which of ``env`` and ``wrappers`` were given as code."""
    interface: Interface
    deterministic: bool
    known_as: str
    """The id that its preset goes by: its own, or ours for a subclass or wrapper of ours with the same spaces."""
    native: Native | None = None
    max_steps: int | None = None
    max_lanes: int = 1
    has_time_limit: bool = True
    left_out: tuple[str, ...] = ()
    """The parts of an observation that no network can read, and that `interface` lacks."""

    @classmethod
    def resolve(
        cls, env: "EnvLike | Task", env_kwargs: Mapping[str, Any] | None = None, wrappers: Wrappers | None = ()
    ) -> Self:
        """Make the environment once, to learn about it. A task stands for its environment and its wrappers."""
        kwargs, wrappers = dict(env_kwargs or {}), _checked_wrappers(wrappers)
        limit = kwargs.get("max_episode_steps", 1)
        if type(limit) is not int or limit < 1:
            raise InputError(f"Bad environment option max_episode_steps = {limit!r}: use a whole number from 1 up.")
        source: Any = env
        if isinstance(env, Task):
            source, wrappers = env.spec.entry_point if "env" in env.given_as_code else env.spec, env.wrappers + wrappers
        if isinstance(source, type) and issubclass(source, Simulation):
            kwargs = ({"max_episode_steps": source.max_steps} if source.max_steps else {}) | kwargs
            source = env_class(source)
        given_as_code = ("env",) * callable(source) + ("wrappers",) * bool(wrappers)
        bare = _checked_make(source, kwargs)
        spec = _spec_of(source, bare)
        with closing(_wrapped(bare, wrappers)) as made:
            check_no_running_statistics(made)
            inner = made.unwrapped
            seen, left_out = readable(made.observation_space)
            interface = Interface(
                made.observation_space if seen is None else seen, made.action_space, geometry_of(made)
            )
            same_spaces = (made.observation_space, made.action_space) == (inner.observation_space, inner.action_space)
            known_as = (same_spaces and spec.namespace != NAMESPACE and id_of_class(type(inner))) or spec.id
            task = cls(
                spec, kwargs, wrappers, given_as_code, interface, declares_deterministic(made), known_as,
                max_steps=outer_limit(made),
                has_time_limit=any(isinstance(one, gym.wrappers.TimeLimit) for one in layers(made)),
                left_out=() if seen is None else tuple(left_out),
            )  # fmt: skip
            # A subclass or a wrapper of one of our environments may change its behaviour, so it takes the slow path.
            is_bare = type(inner) is spec.entry_point and outermost(made) is inner and not wrappers
            if not (is_bare and "simulation_type" in vars(type(inner))):
                return task
            simulation: Simulation = inner.simulation  # type: ignore[attr-defined]
            options = simulation.options.model_dump(mode="json", exclude_none=True)
            return dataclasses.replace(
                task,
                kwargs={name: options.get(name, value) for name, value in kwargs.items()},
                deterministic=simulation.deterministic,
                native=Native(type(simulation), simulation.options),
                max_lanes=simulation.max_lanes,
            )

    def make(self, render_mode: str | None = None) -> gym.Env:
        kwargs: dict[str, Any] = self.kwargs | ({"render_mode": render_mode} if render_mode else {})
        source = self.spec.entry_point if "env" in self.given_as_code else self.spec
        keep_masks(env := _wrapped(mended(_make(source, kwargs)), self.wrappers))
        return env

    @property
    def options(self) -> dict[str, Any]:
        """Those of `kwargs` that a file keeps."""
        return {name: value for name, value in self.kwargs.items() if name != "render_mode"}

    @property
    def is_ours(self) -> bool:
        """Whether only our own code runs, so that its id and its options say all that it does."""
        return self.native is not None and self.native.kind.__module__.startswith("phenogym.")

    @property
    def is_reusable(self) -> bool:
        """Gymnasium's MuJoCo tasks are slow to make, and `reset` is known to restore all of them."""
        is_mujoco = getattr(self.spec.entry_point, "__module__", "").startswith("gymnasium.envs.mujoco.")
        return is_mujoco and not (
            self.given_as_code or self.spec.additional_wrappers or {"xml_file", "render_mode"} & {*self.kwargs}
        )

    def open(self, lanes: int) -> Simulation:
        assert self.native
        return self.native.kind(self.native.options, lanes)


def stored_task(
    env_id: str, env_kwargs: Mapping[str, Any], given_as_code: Iterable[str], env: "EnvLike | Task | None" = None,
    wrappers: Wrappers | None = (),
) -> Task:  # fmt: skip
    """The task that a file names. What was given as code must be given again, as `env` or `wrappers`."""
    wrappers = _checked_wrappers(wrappers)
    if "fitness" in given_as_code:
        raise InputError(f"This was evolved with the fitness function {env_id}, and not in an environment.")
    if env is None and "env" in given_as_code:
        raise InputError(
            f"{env_id} was given as a class or a function, which no file can hold. Give it again, as env= or as "
            "--env MODULE:NAME."
        )
    if "wrappers" in given_as_code and not wrappers and not isinstance(env, Task):
        raise InputError(
            f"{env_id} was given with wrappers, which no file can hold. Give them again, as wrappers= or as "
            "--wrapper MODULE:NAME."
        )
    return Task.resolve(stored_env_id(env_id) if env is None else env, env_kwargs, wrappers)


def stored_env_id(env_id: str) -> str:
    """An id that was read from a file. Gymnasium would import the module in ``module:id``, which no file may cause."""
    name = env_id.rpartition(":")[2]
    register_atari(name)
    if name not in gym.registry:
        _check_not_retired(name)
        raise InputError(
            f"The environment {name!r} is not registered. Import the module that registers it first, "
            f"or name that module with --env MODULE:{name}."
        )
    return name


def _check_not_retired(env_id: str) -> None:
    if env_id.startswith(f"{NAMESPACE}/") and (successor := SUCCESSORS.get(env_id)):
        raise InputError(
            f"{env_id} is retired, so nothing can play on it. Use {successor}: a policy or a run of the old one can be "
            "its start_from."
        )


def _make(source: Any, kwargs: dict[str, Any]) -> gym.Env:
    if not callable(source):
        return gym.make(source, **kwargs)
    kwargs = dict(kwargs)
    limit, mode = kwargs.pop("max_episode_steps", None), kwargs.get("render_mode")
    parameters = inspect.signature(source).parameters.values()
    if not any(one.name == "render_mode" or one.kind is one.VAR_KEYWORD for one in parameters):
        kwargs.pop("render_mode", None)
    env = source(**kwargs)
    if not isinstance(env, gym.Env):
        raise not_an_env(_name(source), env)
    if mode and "render_mode" not in kwargs:  # most environments read it only when they draw
        env.unwrapped.render_mode = mode
    return gym.wrappers.TimeLimit(env, limit) if limit else env


def _checked_make(source: Any, kwargs: dict[str, Any]) -> gym.Env:
    if has_several_agents(source):
        raise not_an_env("This", source)
    if not (isinstance(source, str | EnvSpec) or callable(source)):
        raise InputError(
            f"Give a registered id such as 'CartPole-v1', a class, or a function that makes the environment, not "
            f"{source!r:.80}. Each worker has to make its own."
        )
    if isinstance(source, str):
        _check_not_retired(source)
        register_atari(source)
    try:
        return _make(source, kwargs)
    except InputError:
        raise
    except Exception as error:
        if isinstance(source, str) and isinstance(error, gym.error.UnregisteredEnv | gym.error.DeprecatedEnv):
            hint = "Your own must be registered first; MODULE:ID imports the module that does."
            raise InputError(f"{unknown('environment', source, gym.registry)} {hint}") from None
        if missing := _missing_module(error):
            remedy = (
                f"Add it with: {install_command('classics')}"
                if missing in CLASSICS
                else "Install it, or check the name."
            )
            raise InputError(f"Cannot make {_name(source)}: there is no module {missing!r}. {remedy}") from None
        raise InputError(f"Cannot make {_name(source)} with the options {kwargs!r:.200}: {error!r}") from error


def _missing_module(error: BaseException | None) -> str | None:
    """Gymnasium raises errors of its own from such a one."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return error.name.partition(".")[0]
    return _missing_module(error.__cause__) if error else None


def _spec_of(source: Any, env: gym.Env) -> EnvSpec:
    known = env.unwrapped.spec
    if callable(source):
        name = known.id if known else re.sub(r"\W", "-", type(env.unwrapped).__name__)
        return EnvSpec(name, source, known.reward_threshold if known else None)
    assert known is not None
    spec = source if isinstance(source, EnvSpec) else gym.spec(known.id)
    # As an object, a class from a script or notebook is pickled by value, so workers need not import it.
    creator: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    return dataclasses.replace(spec, entry_point=creator)


def _checked_wrappers(wrappers: Any) -> tuple[Any, ...]:
    listed = tuple(wrappers) if isinstance(wrappers, Iterable) else () if wrappers is None else (wrappers,)
    if not all(map(callable, listed)):
        raise InputError(f"Bad wrappers = {wrappers!r:.80}: give a list of classes, or of functions from env to env.")
    return listed


def _wrapped(env: gym.Env, wrappers: Wrappers) -> gym.Env:
    for wrap in wrappers:
        try:
            wrapped = wrap(env)
        except Exception as error:
            env.close()
            raise InputError(
                f"The wrapper {_name(wrap)} failed: {error!r}. Each is called with the environment alone, so give "
                "one that needs more as a function: lambda env: Wrapper(env, ...)."
            ) from error
        if not isinstance(wrapped, gym.Env):
            env.close()
            raise InputError(f"The wrapper {_name(wrap)} returned {wrapped!r:.60}. Have it return the environment.")
        env = wrapped
    return env


def _name(source: Any) -> str:
    return source if isinstance(source, str) else str(getattr(source, "id", getattr(source, "__name__", source)))
