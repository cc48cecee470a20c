"""All that an agent knows of an environment, in a form that a policy file can hold."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import Space, spaces

from phenogym.errors import InputError, check_count
from phenogym.geometry import Geometry
from phenogym.schema import Schema
from phenogym.settings import Settings, untagged

MAX_SPACE_SIZE = 10_000_000
ENDLESS = 1e15  # many environments write "no bound" or "no hit" as a huge number
_LEAVES = spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary


class Reading(Settings):
    """How an agent reads its spaces. A policy's file holds this, so that the policy always acts as it did."""

    far_actions: bool = True
    """An action with no bounds is the sinh of an output's log-odds. Otherwise it is the log-odds, within ±13.8."""
    frame_stacks: bool = True
    """Stacked frames, and an image within a Dict, count as images; and not only a bare array of up to three axes."""
    action_masks: bool = True
    """An action that the environment marks as illegal is never chosen."""
    origins: bool = True
    """A baseline takes values such as timestamps from an origin of their own, before it casts them to float32."""
    bare_outputs: bool = False
    """Outputs were given as a count, so they are what the network's own function gives, whatever its range."""


class Span(NamedTuple):
    """What a network's outputs may be. From `low` to 1, they stand for an action from its lowest to its highest."""

    low: float = 0.0
    is_open: bool = False
    """Whether they may lie beyond that. They are then cut off, unless the action has no bounds."""


@dataclass(frozen=True)
class Interface:
    observation_space: Space
    action_space: Space
    geometry: Geometry | None = None
    is_table: bool = False
    """Whether the network is called on tables of rows, and plays in no environment."""
    reading: Reading = field(default_factory=Reading)
    schema: Schema | None = None
    """How a user's table becomes observations, and actions become answers in its units or labels."""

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
            reading=Reading(bare_outputs=not isinstance(outputs, Space)),
        )

    @classmethod
    def of_genome(cls, genome: int | Space) -> Self:
        """For a search of plain values: a network with no inputs, whose one action is the solution."""
        if not isinstance(genome, Space):
            check_count("genome", genome, 1, MAX_SPACE_SIZE)
            genome = spaces.Box(-np.inf, np.inf, (int(genome),), np.float64)
        if not isinstance(genome, spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary):
            raise InputError(f"Bad genome = {genome!s:.60}: give a count, a Box, a MultiDiscrete or a MultiBinary.")
        return cls(spaces.Box(0, 0, (0,)), genome, is_table=True)

    @property
    def is_genome(self) -> bool:
        return self.is_table and self.observation_space.shape == (0,)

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
            "schema": self.schema and self.schema.stored(),
            "observation_space": _describe(self.observation_space),
            "action_space": _describe(self.action_space),
            "geometry": self.geometry and self.geometry.model_dump(mode="json", exclude_none=True),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        geometry = data["geometry"] and Geometry.parse(data["geometry"])
        observations, actions = _rebuild(data["observation_space"]), _rebuild(data["action_space"])
        schema = Schema.parse(untagged(data["schema"])) if data.get("schema") else None
        return cls(observations, actions, geometry, bool(data["is_table"]), Reading.parse(data["reading"]), schema)


def linear_ranges(space: spaces.Box, span: Span) -> np.ndarray:
    """(4, values): an action is the first row plus its output times the second, held between the other two."""
    low, high = np.array([space.low.ravel(), space.high.ravel()], float)
    with np.errstate(invalid="ignore", over="ignore"):
        is_bounded, gain = (low > -ENDLESS) & (high < ENDLESS), (high - low) / (1 - span.low)
        offset = np.where(is_bounded, low - span.low * gain, np.clip(0, low, high))
    largest = np.finfo(np.float32).max
    return np.array([offset, np.where(is_bounded, gain, 1), low.clip(min=-largest), high.clip(max=largest)])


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
