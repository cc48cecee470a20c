"""Flags that several commands share."""

import tomllib
from typing import Annotated, Any

import gymnasium as gym
import typer

from phenogym.errors import InputError
from phenogym.importing import import_named, named_object

MOST_DEFAULT_WORKERS = 8


def _import_all(modules: list[str] | None) -> None:
    """``MODULE:CLASS`` makes an agent known that its module does not register."""
    for module in modules or ():
        (agent if ":" in module else import_named)(module)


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
    typer.Option("--env", metavar="MODULE:NAME", help="For an environment of your own: its id, class or function."),
]
Modules = Annotated[
    list[str] | None,
    typer.Option(
        "--import",
        metavar="MODULE",
        help="It registers your environments or agents. Or an agent's MODULE:CLASS.",
        callback=_import_all,
    ),
]
"""They are imported before the command begins."""
Wrappers = Annotated[
    list[str] | None,
    typer.Option("--wrapper", metavar="MODULE:NAME", help="A class or function that wraps the environment."),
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
        table[name] = _value(text)
    return values


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
    except ValueError:
        return text


def parse_sweeps(assignments: list[str] | None) -> dict[str, list[Any]]:
    """Each is a key and its values, with commas between them. A value may itself be a list, in brackets."""
    sweep: dict[str, list[Any]] = {}
    for assignment in assignments or ():
        key, _, text = (part.strip() for part in assignment.partition("="))
        listed = _value(f"[{text}]")
        values = listed if isinstance(listed, list) else [_value(word.strip()) for word in text.split(",")]
        if not (key and values) or "" in values or key in sweep:
            raise InputError(f"Cannot read --sweep {assignment!r}. Give each key once, as in population=50,150.")
        sweep[key] = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    return sweep


def numbers(flag: str, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.strip("[]").replace(",", " ").split()]
    except ValueError:
        raise InputError(f"Cannot read {flag} {text!r}. Write numbers with commas between, such as 0.5,1,2.") from None


def agent(name: str) -> str:
    """``MODULE:CLASS`` is made known, and gives its name."""
    from phenogym.agents import imported_agent

    return imported_agent(name).shortest_name if ":" in name else name


def environment(env: str | None) -> Any:
    """``MODULE:NAME`` imports the module. The name is an id that it registers, or else its class or function."""
    module_name, _, name = (env or "").rpartition(":")
    if not module_name:
        return env
    found = getattr(import_named(module_name), name, None)
    return (
        found
        if callable(found) and name not in {key for spec in gym.registry.values() for key in (spec.id, spec.name)}
        else env
    )


def environment_as_code(env: str | None) -> Any:
    """For a run, which names its own id: only a class or a function need be passed on."""
    return found if callable(found := environment(env)) else None


def wrappers(references: list[str] | None) -> list[Any]:
    return [named_object(reference) for reference in references or ()]
