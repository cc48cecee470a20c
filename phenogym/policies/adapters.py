"""What users may give as a policy: an object with `reset` and `act`, or a bare function."""

from collections.abc import Callable
from typing import Any

from phenogym.errors import InputError
from phenogym.policy import Policy

PolicyLike = Policy | Callable[[Any], Any]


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
