"""What a score was scored on. A stored score is reused, pooled or compared only under the same identity.

No file holds code. So code is told by its name, and by what it did when it was tried on fixed inputs.
"""

import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from typing import Any, Self

import numpy as np
from llvmlite.binding import get_host_cpu_name
from numba.core import config
from numpy.typing import ArrayLike

from phenogym.settings import as_lists, tagged, untagged
from phenogym.tasks.random_rollouts import Fingerprint

TOLERANCE, FLOOR = 1e-4, 1e-6  # what another CPU's rounding may change: as a share of a result, and near zero
PACKAGES = (
    "ale-py", "box2d", "gymnasium", "llvmlite", "mujoco", "numba", "numpy", "pybullet", "sb3-contrib", "scipy",
    "stable-baselines3", "torch", "vizdoom",
)  # fmt: skip
"""Those that a result may depend on."""


@cache
def this_machine() -> dict[str, str]:
    """All that rounding depends on. Where this is the same, the same code gives the same bits."""
    installed = {name: found.version for name in PACKAGES for found in distributions(name=name)}
    cpu = get_host_cpu_name() if config.CPU_NAME is None else config.CPU_NAME
    return {"cpu": f"{platform.machine()} {cpu}", "python": platform.python_version()} | installed


@dataclass(frozen=True)
class Identity:
    name: str
    """The id of the environment, or the name of the fitness function."""
    options: dict[str, Any]
    """The environment's, at the last stage of any curriculum."""
    given_as_code: tuple[str, ...]
    fingerprint: Fingerprint | None
    """None for a run that was stored without one."""
    machine: dict[str, str] | None = None
    """Where the fingerprint was taken."""

    def difference(self, other: "Identity") -> str | None:
        """How `other` differs from this, in words. None if nothing that is known of both does."""
        if self.name != other.name:
            return f"it was {self.name}, and is now {other.name}"
        if as_lists(self.options) != as_lists(other.options):
            return f"its options were {self.options!r:.100}, and are now {other.options!r:.100}"
        if ("wrappers" in self.given_as_code) != ("wrappers" in other.given_as_code):
            return "it had wrappers, and now has none" if "wrappers" in self.given_as_code else "it had no wrappers"
        then, now = self.fingerprint, other.fingerprint
        if then is None or now is None:
            return None
        if then.layers != now.layers and then.layers and now.layers:
            return f"it was made of {', '.join(then.layers)}, and is now made of {', '.join(now.layers)}"
        changed = "its code or its data have changed, since it gives other results for the same inputs"
        if then.data != now.data:
            return "its table of examples has changed"
        if not (then.brief and now.brief and then.inputs == now.inputs):
            return None
        if not all(is_close(*pair) for pair in zip(then.brief, now.brief, strict=False)):
            return changed
        return changed if self.rounds_as(other) and not is_close(then.lengthy, now.lengthy) else None

    def rounds_as(self, other: "Identity") -> bool:
        """Whether the same code would give the same bits under both, however long it played."""
        then, now = self.fingerprint, other.fingerprint
        same_bits = not (then and now and then.inputs == now.inputs) or repr(then.brief) == repr(now.brief)
        return self.machine == other.machine and same_bits

    def is_known_to_be(self, other: "Identity") -> bool:
        """Code that was given to a run is vouched for only by results that repeat, for the same inputs."""
        then, now = self.fingerprint, other.fingerprint
        was_tried = bool(then and now and (then.data or (then.brief and now.brief and then.inputs == now.inputs)))
        return (was_tried or not (self.given_as_code or other.given_as_code)) and not self.difference(other)

    def to_json(self) -> dict[str, Any]:
        """With numbers as text, since strict JSON has no NaN."""
        assert self.fingerprint
        found = self.fingerprint._asdict()
        found |= {"brief": [_as_text(row) for row in found["brief"]], "lengthy": _as_text(found["lengthy"])}
        own = {"name": self.name, "options": tagged(self.options), "given_as_code": self.given_as_code}
        return own | {"machine": self.machine, **found}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        brief, lengthy = tuple(map(_from_text, data["brief"])), _from_text(data["lengthy"])
        found = Fingerprint(
            tuple(data["layers"]),
            brief,
            lengthy,
            data["inputs"],
            data["is_repeatable"],
            data["varies"],
            data.get("data", ""),
        )
        return cls(data["name"], dict(untagged(data["options"])), tuple(data["given_as_code"]), found, data["machine"])


def is_close(one: ArrayLike, other: ArrayLike, floor: float = 0.0) -> bool:
    """Whether two series differ by no more than rounding may, in units of their largest value."""
    one, other = np.asarray(one, float), np.asarray(other, float)
    largest = np.abs(one[np.isfinite(one)]).max(initial=0)
    return one.shape == other.shape and np.allclose(one, other, 0, TOLERANCE * largest + floor, equal_nan=True)


def _as_text(numbers: Iterable[float]) -> str:
    return " ".join(repr(float(number)) for number in numbers)


def _from_text(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split()))
