"""The one batched simulation behind an environment's `Env`, its `VectorEnv` and the evaluator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from gymnasium import Space, spaces
from gymnasium.utils import seeding

from phenogym.envs.window import Viewer, Window
from phenogym.errors import InputError
from phenogym.examples import Examples
from phenogym.geometry import Geometry
from phenogym.settings import Settings

HUGE = 1e4
VALIDATION_SEEDS = range(1_000_000, 1_999_000)
"""Those of the episodes on which a run chooses its champion."""
T = TypeVar("T")


class Generators(dict[int, np.random.Generator]):
    """Each lane's generator, seeded as `gymnasium.Env.reset` would. Made on first use, since that is slow."""

    def __init__(self, seeds: Sequence[int | None], reset_once: bool = False) -> None:
        self.seeds, self._reset_once = list(seeds), reset_once

    def draws(self, lanes: np.ndarray, draw: Callable[[np.random.Generator], T], is_last: bool = True) -> list[T]:
        """What `draw` makes of each lane's generator. Where no other draw follows, lanes with one seed share that."""
        keys = [self.seeds[lane] if self._reset_once and is_last else lane for lane in lanes]
        drawn = {key: draw(self[lane]) for key, lane in dict(zip(keys, lanes, strict=True)).items()}
        return [drawn[key] for key in keys]

    def __missing__(self, lane: int) -> np.random.Generator:
        self[lane], _ = seeding.np_random(self.seeds[lane])
        return self[lane]

    def reseed(self, lane: int, seed: int) -> None:
        self.seeds[lane] = seed
        self.pop(lane, None)

    def take_seed(self, lane: int) -> tuple[np.random.Generator, int | None]:
        """The lane's generator, and its seed if this is the first episode from that seed."""
        generator, seed, self.seeds[lane] = self[lane], self.seeds[lane], None
        return generator, seed


class Backdrop(NamedTuple):
    """A picture of the space that two-dimensional behaviour descriptors lie in."""

    image: np.ndarray
    extent: tuple[float, float, float, float]  # left, right, bottom, top


class Timeline(NamedTuple):
    """Describes an entry of ``info`` that holds some switches."""

    title: str
    labels: tuple[str, ...]
    event: str = ""
    """Another key of ``info``. The chart marks the first step at which any of that is true."""
    event_name: str = ""


class Simulation(ABC):
    """Independent episodes, one to a lane. A lane's course depends only on its own seed and actions.

    `reset` and `step` write into arrays with a row for every lane, and touch only the lanes that they are
    given. A limit on steps is not a simulation's concern.
    """

    Options: ClassVar[type[Settings]] = Settings
    max_steps: ClassVar[int | None] = None
    """The time limit of a user's simulation. Ours have theirs in the registry."""
    max_lanes = 256
    """How many lanes the evaluator should run at once."""

    is_light: ClassVar[bool] = False
    """Whether a batch of its episodes may take less time than sending it to workers does."""
    slow_to_open: ClassVar[bool] = False
    """Whether a worker should keep it from one job to the next."""
    can_hold: ClassVar[bool] = False
    """Whether it has `hold`, which spares a run the observations that its agent does not look at."""
    judged_with: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each option that holds training to a few cases: the options that give validation and test the others."""
    timelines: Mapping[str, Timeline] = {}
    """The keys of `info` that a report should chart over an episode."""
    exports: ClassVar[tuple[str, ...]] = ()
    """The suffixes that `export` takes."""
    behaviour_names: ClassVar[tuple[str, str]] = ("behaviour[0]", "behaviour[1]")
    portrait: ClassVar[tuple[float, float]] = (0.5, 0.85)
    """The square that a gallery cuts out of a frame. The first number is where its middle lies, as a share of the
    frame's width. The second is its side, as a share of the frame's shorter side."""

    observation_space: Space
    action_space: Space
    observations: Any
    observation_names: Sequence[str] = ()
    action_names: Sequence[str] = ()
    """Of each value, or of each choice of a discrete action, for a report's drawing of a network."""
    deterministic = False
    """Whether all seeds give the same episode."""
    geometry: Geometry | None = None
    hope = 0.0
    """In training, an episode that is far behind the pace to this return may be given up, with less than it."""

    def __init__(self, options: Any, lanes: int, watched: bool = False) -> None:
        """`watched` says that `draw` will be called, so that what only pictures need is worth keeping."""
        self.options = options
        self.watched = watched
        self.rewards = np.zeros(lanes)
        self.ended = np.zeros(lanes, np.bool_)
        self.expired = np.zeros(lanes, np.bool_)
        """Which of those that ended ran out of the simulation's own time, and so are truncated, not terminated."""

    @abstractmethod
    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        """Start episodes, and set their `observations`."""

    @abstractmethod
    def step(self, lanes: np.ndarray, actions: Any) -> None:
        """Apply ``actions[lane]`` to each lane, and set its `observations`, `rewards` and `ended`."""

    def hold(self, lanes: np.ndarray, actions: Any, steps: int) -> np.ndarray:
        """That many of `step`, with `rewards` as their sum. Returns how many each lane took before it ended.

        The observation may differ in details from that of single steps, so a score that is reported never uses this.
        """
        raise NotImplementedError

    def info(self) -> dict[str, np.ndarray]:
        """Gymnasium's ``info``, by lane. The evaluator reads ``is_success``, ``behaviour`` and ``blew_up``."""
        return {}

    def draw(self, lane: int) -> np.ndarray:
        """A lane's RGB picture, as bytes (height, width, 3)."""
        raise NotImplementedError

    def footage(self, lane: int) -> Iterator[np.ndarray]:
        """Pictures of the course of the last step, where that is too long for `draw` to do it justice."""
        return iter(())

    def export(self, lane: int, suffix: str) -> bytes:
        """A file of what a lane's episode has made."""
        raise NotImplementedError

    def examples(self) -> Examples | None:
        """Observations with their best actions, if those are known, for an agent that learns by gradient."""
        return None

    def backdrop(self) -> Backdrop | None:
        return None

    def open_window(self, title: str, fps: float) -> Viewer:
        """What shows lane 0 in ``render_mode="human"``."""
        return Window(title, fps, lambda: chain(self.footage(0), [self.draw(0)]))

    def close(self) -> None:  # noqa: B027 (most simulations hold nothing to release)
        """Release whatever lives outside Python."""

    def as_actions(self, actions: Any) -> Any:
        """Actions by lane in the array form that `step` takes. Kernels check no bounds, so this must."""
        space = self.action_space
        try:
            array = np.asarray(actions)
        except ValueError:
            raise InputError(f"An action must be numbers of shape {space.shape}; got a ragged list.") from None
        if type(space) is spaces.Box and array.dtype == space.dtype and array.shape[1:] == space.shape:
            return np.ascontiguousarray(array)  # the usual case, for which the checks below take longer than a step
        if array.ndim == 1 and space.shape == (1,):
            array = array[:, None]
        if array.shape[1:] != space.shape or array.dtype.kind not in "biuf":
            raise InputError(
                f"An action must be numbers of shape {space.shape}, as in {space!s:.80}; got {_shown(array)}, "
                f"of shape {array.shape[1:]}."
            )
        if isinstance(space, spaces.Discrete) and not (array.dtype.kind in "iu" and _are_within(array, space)):
            last = space.start + space.n - 1
            raise InputError(f"An action must be a whole number from {space.start} to {last}; got {_shown(array)}.")
        if isinstance(space, spaces.MultiDiscrete) and not (
            array.dtype.kind in "iu" and array.min() >= 0 and (array < space.nvec).all()
        ):
            raise InputError(f"An action must hold whole numbers from 0 to {space.nvec.max() - 1}; got others.")
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(array, space.dtype)

    def as_bounded_actions(self, actions: Any) -> np.ndarray:
        """`as_actions`, where a value that is infinite, or too large to compute with, counts as the nearest bound."""
        array, space = self.as_actions(actions), self.action_space
        if isinstance(space, spaces.Box) and array.dtype.kind == "f" and not np.abs(array).max(initial=0) <= HUGE:
            return np.where(np.abs(array) > HUGE, array.clip(space.low, space.high), array)
        return array

    def as_checked_actions(self, actions: Any) -> np.ndarray:
        """`as_actions` for callers of `Env.step`, who are better served by an error than by a NaN reward."""
        array = self.as_bounded_actions(actions)
        if len(array) != len(self.rewards):
            raise InputError(f"Got {len(array)} actions for {len(self.rewards)} environments. Give one each.")
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise InputError("An action holds NaN. Check the policy's weights and inputs.")
        return array


def _are_within(actions: np.ndarray, space: spaces.Discrete) -> bool:
    low, high = (actions.item(),) * 2 if len(actions) == 1 else (actions.min(), actions.max())  # NumPy is slow on one
    return bool(space.start <= low and high < space.start + space.n)


def _shown(actions: np.ndarray) -> str:
    """A single environment's action, without the batch around it."""
    return f"{(actions[0] if actions.shape[:1] == (1,) else actions)!s:.80}"
