"""All that an agent knows of an environment, in a form that a policy file can hold."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gymnasium import Space, spaces

from phenogym.errors import InputError
from phenogym.geometry import Geometry

MAX_SPACE_SIZE = 10_000_000


@dataclass(frozen=True)
class Interface:
    observation_space: Space
    action_space: Space
    geometry: Geometry | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "observation_space": _describe(self.observation_space),
            "action_space": _describe(self.action_space),
            "geometry": self.geometry and self.geometry.model_dump(mode="json", exclude_none=True),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        geometry = data["geometry"] and Geometry.parse(data["geometry"])
        return cls(_rebuild(data["observation_space"]), _rebuild(data["action_space"]), geometry)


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
