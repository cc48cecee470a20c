"""A card is of one agent. A run's own checks replay a champion, so they miss a change to how that was found."""

import ast
import hashlib
import inspect
import json
import sys
import sysconfig
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from phenogym.errors import InputError
from phenogym.experiments.benchmarking.entry import Entry
from phenogym.experiments.folder import MARKER
from phenogym.storage.files import write_text

FILE = "agent.json"


@contextmanager
def as_one_agent(entry: Entry, tasks: Iterable[str], out: Path) -> Iterator[None]:
    """Raises `InputError` if `out` has runs from other code or presets. Afterwards it has a digest of these."""
    parts = {f"The code of {name}": code for name, code in _code_of(entry.agent.kind).items()}
    parts |= {f"The preset for {name}": json.dumps(entry.preset(name), sort_keys=True) for name in tasks}
    now = {part: hashlib.sha256(text.encode()).hexdigest()[:16] for part, text in parts.items()}
    then = _stored(out)
    if changed := [part for part in now if then.get(part, now[part]) != now[part]]:
        raise InputError(f"{changed[0]} has changed since the runs in {out}. Move them away, or give another --out.")
    try:
        yield
    finally:
        if (out / MARKER).exists():
            write_text(out / FILE, json.dumps(then | now, indent=1) + "\n")


def _stored(out: Path) -> dict[str, str]:
    """Runs that failed before their first generation bind the folder to nothing."""
    if not ((path := out / FILE).exists() and any(out.glob("*/seed-*/checkpoint.npz"))):
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot load {path}: {error}. Restore it from a copy.") from None


def _code_of(kind: type) -> dict[str, str]:
    """A user's class, and the classes, functions and constants of theirs that it names, without comments or layout."""
    found, waiting = {}, list[Any](base for base in kind.__mro__ if not base.__module__.startswith("phenogym."))
    homes = {base.__module__ for base in waiting} - sys.stdlib_module_names
    while waiting:
        part = waiting.pop()
        name = part.__qualname__ if part.__module__ in homes else f"{part.__module__}.{part.__qualname__}"
        if name in found or not (part.__module__ in homes or _is_users(sys.modules.get(part.__module__))):
            continue
        with suppress(OSError, TypeError):  # a class that was typed at a prompt has no source
            tree = ast.parse(textwrap.dedent(inspect.getsource(part)))
            found[name] = ast.unparse(tree)
            for word, value in _named_in(tree, vars(sys.modules[part.__module__])).items():
                if inspect.isclass(value := getattr(value, "py_func", value)) or inspect.isfunction(value):
                    waiting.append(value)
                elif isinstance(value, bool | int | float | str | tuple) or word.rpartition(".")[2].isupper():
                    with suppress(AttributeError, TypeError, ValueError):  # it is no plain data
                        found[f"{word}, in {name},"] = json.dumps(value, default=lambda array: array.tolist())
    return found


def _named_in(tree: ast.AST, scope: dict[str, Any]) -> dict[str, Any]:
    """The globals that some code uses, with what it takes from the user's other modules."""
    named = {node.id: scope[node.id] for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in scope}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and _is_users(module := named.get(ast.unparse(node.value))):
            named[ast.unparse(node)] = vars(module).get(node.attr)
    return named


def _is_users(module: Any) -> bool:
    """Whether this is a module that is neither ours nor installed."""
    if not (isinstance(module, ModuleType) and getattr(module, "__file__", None)):
        return False
    path, installed = Path(str(module.__file__)), (sysconfig.get_path(part) for part in ("stdlib", "purelib"))
    return module.__name__.partition(".")[0] != "phenogym" and not any(map(path.is_relative_to, installed))
