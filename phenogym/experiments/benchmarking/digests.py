"""A card is of one agent. A run's own checks replay a champion, so they miss a change to how that was found."""

import ast
import hashlib
import inspect
import json
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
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
    """A user's class, and the classes and functions of its module that it names, without comments or layout."""
    found, waiting = {}, list[Any](base for base in kind.__mro__ if not base.__module__.startswith("phenogym."))
    modules = {base.__module__ for base in waiting} - sys.stdlib_module_names
    while waiting:
        if (part := waiting.pop()).__module__ in modules and part.__qualname__ not in found:
            with suppress(OSError, TypeError):  # a class that was typed at a prompt has no source
                tree = ast.parse(textwrap.dedent(inspect.getsource(part)))
                found[part.__qualname__], scope = ast.unparse(tree), vars(sys.modules[part.__module__])
                named = (scope.get(node.id) for node in ast.walk(tree) if isinstance(node, ast.Name))
                waiting += [one for one in named if inspect.isclass(one) or inspect.isfunction(one)]
    return found
