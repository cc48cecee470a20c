"""The policy seam: what plays one episode, and its batched twin that plays many."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np


@runtime_checkable
class Policy(Protocol):
    """Anything that plays episodes. The evaluator also accepts a bare ``observation -> action`` callable."""

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. `seed` is the one that the environment is reset with."""

    def act(self, observation: Any) -> Any:
        """Return an action in the environment's action space. A parameter ``action_mask`` is given any mask."""


class PolicyBatch(Protocol):
    """Several policies that play in lock-step, an episode to a lane."""

    def reset(self, members: np.ndarray, seeds: Sequence[int]) -> None:
        """Start new episodes, in which policy ``members[i]`` plays lane ``i``."""

    def act(self, lanes: np.ndarray, observations: Any, masks: Any = None) -> Any:
        """Return actions by lane. Only the listed lanes are still playing; other rows may hold anything."""


class Attentive(ABC):
    """A policy that may look at only some parts of an image."""

    @abstractmethod
    def attended_patches(self, observation: Any) -> tuple[np.ndarray, np.ndarray] | None:
        """The image as it sees it, and those parts as rows of top, left, bottom and right."""
