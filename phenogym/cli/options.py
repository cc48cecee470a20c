"""Flags that several commands share."""

import tomllib
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any

import typer

from phenogym.errors import InputError

MOST_DEFAULT_WORKERS = 8

Workers = Annotated[int | None, typer.Option(help="Processes to use. Default: one a core, up to 8.", metavar="N")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting; `phenogym list AGENT` shows them."),
]
EnvAssignments = Annotated[
    list[str] | None,
    typer.Option("--env-set", metavar="KEY=VALUE", help="An option; `phenogym list ENV` shows them."),
]
Steps = Annotated[float | None, typer.Option(metavar="N", help="A budget of environment steps, such as 1e6.")]
Seconds = Annotated[float | None, typer.Option(metavar="S", help="A budget of CPU time.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to do the work.")]
NoEarlyStop = Annotated[bool, typer.Option("--no-early-stop", help="Use the whole budget, even once solved.")]
RegisteringEnv = Annotated[
    str | None,
    typer.Option("--env", metavar="MODULE:ID", help="For an environment of your own: what registers it."),
]


def worker_count(workers: int | None) -> int:
    import loky

    return min(loky.cpu_count(), MOST_DEFAULT_WORKERS) if workers is None else workers


def parse_assignments(assignments: list[str] | None) -> dict[str, Any]:
    """Values are read as TOML, and taken as text if they are not. A dotted key is in a table."""
    values: dict[str, Any] = {}
    for assignment in assignments or ():
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"Cannot read {assignment!r}. Write KEY=VALUE, such as population=300.")
        *tables, name = key.split(".")
        table = values
        for part in tables:
            if not isinstance(table := table.setdefault(part, {}), dict):
                raise InputError(f"Cannot set {key}, since {part} already has a value. Give one of the two.")
        try:
            table[name] = tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
        except ValueError:
            table[name] = text
    return values


def import_named(module: str) -> ModuleType:
    try:
        return import_module(module)
    except (ModuleNotFoundError, ValueError, TypeError) as error:
        missing = getattr(error, "name", None) or module
        remedy = "Run from its folder, and leave out any '.py'" if module.startswith(missing) else f"Install {missing}"
        raise InputError(f"Cannot import {module!r}: {error}. {remedy}.") from None


def register_from(env: str | None) -> None:
    if env and ":" in env:
        import_named(env.partition(":")[0])
