"""Users' policies, which play one episode at a time. So they need not be copyable, and may share state."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.policy import Policy

PolicyLike = Policy | Callable[[Any], Any]


class OneAtATime:
    """A `PolicyBatch` of users' policies."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        self._policies = policies

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        self._playing = self._policies[members[0]]
        self._playing.reset(seed=seeds[0])

    def act(self, lanes: np.ndarray, observations: Any) -> list[Any]:
        return [self._playing.act(observations[0].copy())]  # a simulation writes each observation over the last


class InTurn:
    """Users' policies as `Players`."""

    def __init__(self, policies: Sequence[Policy], seeds: Sequence[int]) -> None:
        self._policies, self._seeds = policies, seeds

    def begin(self, episode: int, first: Any) -> Callable[[Any], Any]:
        self._policies[episode].reset(seed=self._seeds[episode])
        return self._policies[episode].act


class _Function:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.act = function

    def reset(self, seed: int | None = None) -> None:
        if hasattr(self.act, "reset"):  # such as a recurrent PyTorch module
            self.act.reset(seed=seed)


def as_policy(candidate: PolicyLike) -> Policy:
    if isinstance(candidate, type):
        raise InputError(f"{candidate.__name__} is a class. Pass an instance: {candidate.__name__}().")
    if isinstance(candidate, Policy):
        return candidate
    if callable(candidate):
        return _Function(candidate)
    raise InputError(
        f"{candidate!r:.60} is not a policy. Pass a function from observation to action, "
        "or an object with the methods reset(seed) and act(observation)."
    )
