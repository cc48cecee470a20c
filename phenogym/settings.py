"""Typed, frozen settings, and the TOML files that users write them in."""

import io
import re
import reprlib
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails, to_jsonable_python

from phenogym.errors import InputError, unknown

ASSETS = Path(__file__).parent / "assets"
MAX_TOML_BYTES = 1_000_000
NONE, TUPLE = "$none", "$tuple"
UNITS = {"generations": "generation", "steps": "step", "seconds": "CPU second"}
"""The settings that are a budget, each with the word for one of it."""


Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
Coefficient = Annotated[float, Field(ge=0, le=1e6)]


class Settings(BaseModel):
    """Base of every group of settings. Build one from users' values with `parse`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_stray_booleans(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and kind not in (bool, Any) and bool not in get_args(kind):
            raise ValueError("it is not a switch, so give a value other than true or false.")
        return value

    @field_validator("*")
    @classmethod
    def _refuse_huge_numbers(cls, value: Any) -> Any:
        if any(type(number) is int and abs(number) >= 2**63 for number in (value if type(value) is tuple else [value])):
            raise ValueError("it is too large for a kernel. Give a whole number below 2 to the power of 63.")
        return value

    @classmethod
    def parse(cls, values: Mapping[str, Any], what: str = "setting") -> Self:
        """Check `values`; `what` is the word for one of them in an error message."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            # A misspelt key also shows up as a missing one; the misspelling is the cause.
            problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            raise _explain(cls, problem, what) from None

    def stored(self) -> dict[str, Any]:
        """Values fit for JSON. `untagged` and `parse` make the same settings of them again."""
        plain = self.model_dump(mode="json")
        with suppress(ValidationError):
            again, exact = self.model_validate(plain), self.model_dump()
            # A field's type says that a list is a tuple. One with no such type needs a tag.
            lost = (name for name in type(self).model_fields if getattr(again, name) != getattr(self, name))
            plain |= {name: to_jsonable_python(tagged(exact[name])) for name in lost}
        return plain


def overlaid(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Each over those before it. A new budget replaces the old one whole, whatever its unit."""
    values: dict[str, Any] = {}
    for changes in layers:
        replaced = UNITS if UNITS.keys() & changes.keys() else {}
        values = {name: value for name, value in values.items() if name not in replaced} | dict(changes)
    return values


def tagged(value: Any) -> Any:
    """With each tuple and None in it as a table, since TOML has neither."""
    if value is None:
        return {NONE: True}
    if isinstance(value, dict):
        return {key: tagged(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [tagged(item) for item in value]
        return {TUPLE: items} if isinstance(value, tuple) else items
    return value.item() if isinstance(value, np.generic) else value


def untagged(value: Any) -> Any:
    """The reverse of `tagged`."""
    if isinstance(value, list):
        return [untagged(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {TUPLE} and isinstance(value[TUPLE], list):
        return tuple(untagged(value[TUPLE]))
    return None if value.keys() == {NONE} else {key: untagged(item) for key, item in value.items()}


def listed(names: Any) -> Any:
    """Names that were typed as one text, such as ``tanh,relu``, as a list."""
    return names.strip("[]").replace(",", " ").split() if isinstance(names, str) else names


def _explain(model: type[Settings], problem: ErrorDetails, what: str) -> InputError:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])[1:]
    if problem["type"] == "extra_forbidden":
        if len(problem["loc"]) > 1 and problem["loc"][-1] in model.model_fields:
            return InputError(f"The {what} {problem['loc'][-1]!r} is inside a table. Move it above the first [table].")
        return unknown(what, name, _keys(model))
    if problem["type"] == "tuple_type" and isinstance(problem["input"], dict):
        return InputError(f"The {what} {name!r} is a list of tables. Head each one [[{name}]], with double brackets.")
    if problem["type"] == "missing":
        return InputError(f"The {what} {name!r} is missing. Add it.")
    if cause := problem.get("ctx", {}).get("error"):
        return InputError(f"Bad {what} {name!r}: {cause}" if name else str(cause))
    rule = problem["msg"].removeprefix("Input ").replace("valid tuple", "list").replace("Tuple", "the list")
    return InputError(f"Bad {what} {name} = {reprlib.repr(problem['input'])}: {rule}.")


def _keys(annotation: Any, prefix: str = "") -> list[str]:
    """The dotted names of all settings in and under a type."""
    if not (isinstance(annotation, type) and issubclass(annotation, Settings)):
        return [key for member in get_args(annotation) for key in _keys(member, prefix)]
    return [
        key
        for name, field in annotation.model_fields.items()
        for key in (prefix + name, *_keys(field.annotation, f"{prefix}{name}."))
    ]


def read_limited(path: str | Path, limit: int) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path} is over the limit of {limit:,} bytes. Is it the right file?")
    return data


def read_text(path: str | Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_limited(path, MAX_TOML_BYTES)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def read_toml(path: str | Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))  # quoting the line shows a character that cannot be seen
        line = f": {text.split(chr(10))[int(place[1]) - 1]!r:.80}" if place else ""
        raise InputError(f"{path} is not valid TOML: {error}{line}. Correct it there.") from None


def as_lists(value: Any) -> Any:
    """With each tuple in it as a list, for comparing values that may have been through a file."""
    if isinstance(value, dict):
        return {key: as_lists(item) for key, item in value.items()}
    return [as_lists(item) for item in value] if isinstance(value, list | tuple) else value
