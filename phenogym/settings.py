"""Typed, frozen settings, and the TOML files that users write them in."""

import re
import reprlib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from phenogym.errors import InputError, unknown

ASSETS = Path(__file__).parent / "assets"
MAX_TOML_BYTES = 1_000_000

Probability = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Base of every group of settings. Build one from users' values with `parse`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_stray_booleans(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError("it is not a switch, so give a value other than true or false.")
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


def read_toml(path: str | Path) -> dict[str, Any]:
    data = read_limited(path, MAX_TOML_BYTES)
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))  # quoting the line shows a character that cannot be seen
        line = f": {data.decode('utf-8-sig').split(chr(10))[int(place[1]) - 1]!r:.80}" if place else ""
        raise InputError(f"{path} is not valid TOML: {error}{line}. Correct it there.") from None
