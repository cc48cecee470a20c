"""Options that may be drawn anew for each episode."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter, ValidationError

from phenogym.settings import listed

MOST_CHOICES = 10_000
_RANGE = re.compile(r"\s*\(([^,()]+),([^,()]+)\)\s*")


@dataclass(frozen=True)
class Varying:
    """A range, ends included, or some choices. All are equally likely. A plain value is a single choice."""

    values: tuple[Any, ...]
    is_range: bool = False

    @property
    def varies(self) -> bool:
        return len(set(self.values)) > 1

    def draw(self, rng: np.random.Generator) -> Any:
        """Takes nothing from `rng` unless it varies."""
        if not self.varies:
            return self.values[0]
        if not self.is_range:
            return self.values[rng.integers(len(self.values))]
        low, high = self.values
        return int(rng.integers(low, high + 1)) if isinstance(low, int) else rng.uniform(low, high)

    def written(self) -> Any:
        """As a file holds it. TOML and JSON have no tuples, so a range is text."""
        return str(self.values) if self.is_range else list(self.values) if len(self.values) > 1 else self.values[0]


def fixed(value: Any) -> Varying:
    return Varying((value,))


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def read_varying(value: Any, kind: Any) -> Varying:
    """A tuple of two numbers, or that as text, is a range. A list holds choices. Each value must be of `kind`."""
    if isinstance(value, Varying):
        return value
    if isinstance(value, str) and (ends := _RANGE.fullmatch(value)):
        value = tuple(end.strip() for end in ends.groups())
    elif isinstance(value, str) and value.strip().startswith("["):
        value = [one.strip("\"'") for one in listed(value.strip())]
    elif isinstance(value, str) and "," in value:
        raise ValueError(f"write a range as ({value:.40}), or choices as [{value:.40}].")
    given = list(value) if isinstance(value, list | tuple | range) or np.ndim(value) == 1 else [value]
    if not 0 < len(given) <= MOST_CHOICES or any(isinstance(one, bool) for one in given):
        raise ValueError(f"give one value, a range such as (1, 4), or a list of up to {MOST_CHOICES:,} choices.")
    try:
        values = tuple(map(_adapter(kind).validate_python, given))
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{problem['input']!r:.40} {problem['msg'].removeprefix('Input ')}.") from None
    is_range = isinstance(value, tuple) and len(values) == 2 and not isinstance(values[0], str)
    if is_range and values[0] > values[1]:
        raise ValueError(f"the range {values} runs backward. Put the lower end first.")
    return Varying(values, is_range)


def reads(kind: Any) -> PlainValidator:
    """For an option of the type ``Annotated[Varying, reads(kind), WRITES]``."""
    return PlainValidator(lambda value: read_varying(value, kind))


WRITES = PlainSerializer(lambda value: value.written() if isinstance(value, Varying) else value, return_type=Any)
