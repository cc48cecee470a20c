"""All that an agent knows of an environment, in a form that a policy file can hold."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from gymnasium import Space, spaces

from phenogym.errors import InputError
from phenogym.geometry import Geometry
from phenogym.settings import Settings

MAX_SPACE_SIZE = 10_000_000
_LEAVES = spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary


class Reading(Settings):
    """How an agent reads its spaces. A policy's file holds this, so that the policy always acts as it did."""

    far_actions: bool = True
    """An action with no bounds is the sinh of an output's log-odds. Otherwise it is the log-odds, within ±13.8."""
    frame_stacks: bool = True
    """Stacked frames, and an image within a Dict, count as images; and not only a bare array of up to three axes."""


@dataclass(frozen=True)
class Interface:
    observation_space: Space
    action_space: Space
    geometry: Geometry | None = None
    is_table: bool = False
    """Whether the network is called on tables of rows, and plays in no environment."""
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def of_table(cls, inputs: int | Space, outputs: int | Space) -> Self:
        """A count stands for that many inputs of any size, or outputs from 0 to 1."""
        for name, given in (("inputs", inputs), ("outputs", outputs)):
            counts = (
                isinstance(given, int | np.integer) and not isinstance(given, bool) and 1 <= given <= MAX_SPACE_SIZE
            )
            if not (counts or isinstance(given, Space)):
                raise InputError(
                    f"Bad {name} = {given!r:.60}: give a count from 1 to {MAX_SPACE_SIZE:,}, or a Gymnasium space."
                )
        return cls(
            inputs if isinstance(inputs, Space) else spaces.Box(-np.inf, np.inf, (int(inputs),)),
            outputs if isinstance(outputs, Space) else spaces.Box(0, 1, (int(outputs),)),
            is_table=True,
        )

    def fits(self, other: "Interface") -> bool:
        """Whether a policy for one can act in the other. The bounds of observations may differ."""
        seen, shown = self.observation_space, other.observation_space
        return self.action_space == other.action_space and (
            seen == shown or bool(seen.shape and seen.shape == shown.shape)
        )

    def applied_to(self, other: "Interface") -> "Interface":
        """`other`, read as these spaces are."""
        return replace(other, reading=self.reading)

    def __str__(self) -> str:
        return f"{self.observation_space!s:.120} to {self.action_space!s:.120}"

    def to_json(self) -> dict[str, Any]:
        return {
            "is_table": self.is_table,
            "reading": self.reading.model_dump(),
            "observation_space": _describe(self.observation_space),
            "action_space": _describe(self.action_space),
            "geometry": self.geometry and self.geometry.model_dump(mode="json", exclude_none=True),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        geometry = data["geometry"] and Geometry.parse(data["geometry"])
        observations, actions = _rebuild(data["observation_space"]), _rebuild(data["action_space"])
        return cls(observations, actions, geometry, bool(data["is_table"]), Reading.parse(data["reading"]))


def readable(space: Space, path: str = "") -> tuple[Space | None, list[str]]:
    """An observation space without the parts that no network can read, such as text, and those parts' names."""
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return (space, []) if isinstance(space, _LEAVES) else (None, [f"{path} ({type(space).__name__})"])
    items = space.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
    found = {key: readable(part, f"{path}[{key!r}]") for key, part in items}
    left_out = [name for _, names in found.values() for name in names]
    kept: Any = [(key, part) for key, (part, _) in found.items() if part is not None]
    if not (left_out and kept):
        return (space if kept else None), left_out
    if isinstance(space, spaces.Dict):
        return spaces.Dict(kept), left_out
    nothing = spaces.Box(0, 0, (0,))  # which keeps the others in their places
    return spaces.Tuple([nothing if part is None else part for part, _ in found.values()]), left_out


def _describe(space: Space) -> dict[str, Any]:
    dtype = str(space.dtype)
    match space:
        case spaces.Box():
            low, high = _bound(space.low), _bound(space.high)
            return {"type": "Box", "shape": list(space.shape), "dtype": dtype, "low": low, "high": high}
        case spaces.Discrete():
            return {"type": "Discrete", "n": int(space.n), "start": int(space.start), "dtype": dtype}
        case spaces.MultiDiscrete():
            n, start = space.nvec.tolist(), space.start.tolist()
            return {"type": "MultiDiscrete", "n": n, "start": start, "dtype": dtype}
        case spaces.MultiBinary():
            return {"type": "MultiBinary", "shape": list(space.shape), "n": space.n}
        case spaces.Tuple():
            return {"type": "Tuple", "parts": [_describe(part) for part in space.spaces]}
        case spaces.Dict():
            return {"type": "Dict", "parts": [[key, _describe(part)] for key, part in space.spaces.items()]}
    raise TypeError(f"no agent accepts the space {space}")


def _bound(values: np.ndarray) -> Any:
    return values.flat[0].item() if values.size and (values == values.flat[0]).all() else values.tolist()


def _rebuild(data: dict[str, Any]) -> Space:
    if max(math.prod(data.get("shape", ())), np.sum(data.get("n", 0))) > MAX_SPACE_SIZE:
        raise InputError(f"one of its spaces is over the limit of {MAX_SPACE_SIZE:,} values.")
    match data["type"]:
        case "Box":
            low, high = (np.full(data["shape"], data[side], data["dtype"]) for side in ("low", "high"))
            return spaces.Box(low, high, dtype=data["dtype"])
        case "Discrete":
            return spaces.Discrete(data["n"], start=data["start"], dtype=data["dtype"])
        case "MultiDiscrete":
            return spaces.MultiDiscrete(data["n"], start=data["start"], dtype=data["dtype"])
        case "MultiBinary":
            return spaces.MultiBinary(data["n"])
        case "Tuple":
            return spaces.Tuple([_rebuild(part) for part in data["parts"]])
        case "Dict":
            return spaces.Dict([(key, _rebuild(part)) for key, part in data["parts"]])
    raise ValueError(f"unknown space {data['type']!r}")
