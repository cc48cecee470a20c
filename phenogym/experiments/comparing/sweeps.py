"""A grid over agents' settings and environments' options."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

OPTION_PREFIXES = ("env.", "env_kwargs.")
Point = dict[str, Any]  # a value for each swept key


def grid(sweep: Mapping[str, Sequence[Any]]) -> Iterator[Point]:
    return (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))


def at(point: Point, table: Mapping[str, Any]) -> dict[str, Any]:
    """`table`, with the point's values put in. A dotted key is in a table."""
    result = dict(table)
    for key, value in point.items():
        name, _, rest = bare(key).partition(".")
        inner = result.get(name)
        result[name] = at({rest: value}, inner if isinstance(inner, Mapping) else {}) if rest else value
    return result


def bare(key: str) -> str:
    return key.partition(".")[2] if key.startswith(OPTION_PREFIXES) else key


def flattened(sweep: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads a dotted key as a table."""
    flat: dict[str, Any] = {}
    for key, values in sweep.items():
        flat |= flattened(values, f"{prefix}{key}.") if isinstance(values, Mapping) else {f"{prefix}{key}": values}
    return flat


def shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def labelled(name: str, point: Point) -> str:
    return f"{name} ({', '.join(f'{bare(key)}={shown(value)}' for key, value in point.items())})" if point else name
