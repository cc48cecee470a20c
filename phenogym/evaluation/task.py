"""An environment with its options: checked once, and able to travel to a worker."""

import dataclasses
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Self

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from phenogym.envs.simulation import Simulation
from phenogym.errors import InputError, unknown
from phenogym.evaluation.adapters import GymSimulation
from phenogym.interface import Interface
from phenogym.settings import Settings


@dataclass(frozen=True)
class Task:
    spec: EnvSpec
    kwargs: dict[str, Any]
    """Arguments for `gymnasium.make`. For our environments, the path of a file is replaced by its contents."""
    interface: Interface
    max_steps: int | None
    deterministic: bool
    native: tuple[type[Simulation], Settings] | None
    """The simulation and its options, where the environment is one of ours."""
    max_lanes: int = 1

    @classmethod
    def resolve(cls, env_id: str, env_kwargs: Mapping[str, Any] | None = None) -> Self:
        kwargs = dict(env_kwargs or {})
        limit = kwargs.get("max_episode_steps", 1)
        if type(limit) is not int or limit < 1:
            raise InputError(f"Bad environment option max_episode_steps = {limit!r}: use a whole number from 1 up.")
        with closing(_make_by_id(env_id, kwargs)) as env:
            inner, made = env.unwrapped, env.spec
            assert made is not None
            spec = gym.spec(made.id)
            if isinstance(spec.entry_point, str):
                # As an object, a class from a script or notebook is pickled by value, so workers need not import it.
                creator: Any = load_env_creator(spec.entry_point)
                spec = dataclasses.replace(spec, entry_point=creator)
            interface = Interface(env.observation_space, env.action_space, getattr(inner, "geometry", None))
            # A subclass or a wrapper of one of our environments may change its behaviour, so it takes the slow path.
            if (
                "simulation_type" not in vars(type(inner))
                or made.additional_wrappers
                or type(inner) is not spec.entry_point
            ):
                return cls(spec, kwargs, interface, None, False, None)
            simulation: Simulation = inner.simulation
            options = simulation.options.model_dump(mode="json", exclude_none=True)
            kwargs = {name: options.get(name, value) for name, value in kwargs.items()}
            native = (type(simulation), simulation.options)
            return cls(
                spec, kwargs, interface, made.max_episode_steps, simulation.deterministic, native, simulation.max_lanes
            )

    def make(self, render_mode: str | None = None) -> gym.Env:
        kwargs: dict[str, Any] = self.kwargs | ({"render_mode": render_mode} if render_mode else {})
        return gym.make(self.spec, **kwargs)

    def open(self, lanes: int) -> Simulation:
        return self.native[0](self.native[1], lanes) if self.native else GymSimulation(self.make())


def stored_env_id(env_id: str) -> str:
    """An id that was read from a file. Gymnasium would import the module in ``module:id``, which no file may cause."""
    name = env_id.rpartition(":")[2]
    if name not in gym.registry:
        raise InputError(
            f"The environment {name!r} is not registered. Import the module that registers it first, "
            f"or name that module with --env MODULE:{name}."
        )
    return name


def _make_by_id(env_id: str, kwargs: dict[str, Any]) -> gym.Env:
    if not isinstance(env_id, str):
        raise InputError(f"Give a registered id such as 'CartPole-v1', not {env_id!r}. See gymnasium.register.")
    try:
        return gym.make(env_id, **kwargs)
    except (gym.error.UnregisteredEnv, gym.error.DeprecatedEnv):
        hint = "Your own must be registered first; MODULE:ID imports the module that does."
        raise InputError(f"{unknown('environment', env_id, gym.registry)} {hint}") from None
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot make {env_id} with the options {kwargs!r:.200}: {error!r}") from error
