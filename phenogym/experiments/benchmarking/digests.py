"""A card is of one agent. A run's own checks replay a champion, so they miss a change to how that was found."""

import ast
import dis
import hashlib
import inspect
import json
import sys
import sysconfig
import textwrap
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from phenogym.errors import InputError
from phenogym.experiments.benchmarking import results
from phenogym.experiments.benchmarking.entry import Entry
from phenogym.experiments.declaration import Study
from phenogym.experiments.runner import claim_folder
from phenogym.storage.files import write_text

FILE = "agent.json"


def claim_for(entry: Entry, study: Study, out: Path) -> None:
    """Leave a digest of the agent in `out`. Raises `InputError` if that has results of another, or of other code."""
    kind = entry.agent.kind
    parts = {"The agent": f"{kind.__qualname__ if entry.agent.is_plugin else entry.agent.name} {entry.presets}"}
    parts |= {f"The code of {name}": code for name, code in _code_of(kind).items()}
    parts |= {f"The preset for {name}": json.dumps(entry.preset(name), sort_keys=True) for name in study.arms}
    now = {part: hashlib.sha256(text.encode()).hexdigest()[:16] for part, text in parts.items()}
    then = _stored(out, entry.budget)
    if changed := [part for part in now if then.get(part, now[part]) != now[part]]:
        raise InputError(f"{changed[0]} has changed since {out} was made. Move that folder, or give another --out.")
    claim_folder(study, entry.budget, out.absolute())
    write_text(out / FILE, json.dumps(then | now, indent=1) + "\n")


def _stored(out: Path, budget: str) -> dict[str, str]:
    """Runs that failed before their first generation bind the folder to nothing."""
    card = results.Results.read(out, budget).agents[0].tasks if (out / results.FILE).exists() else {}
    is_bound = any(out.glob("*/seed-*/checkpoint.npz")) or any(task.runs for task in card.values())
    if not ((path := out / FILE).exists() and is_bound):
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot load {path}: {error}. Restore it from a copy.") from None


def _code_of(kind: type) -> dict[str, str]:
    """A user's class, and the classes, functions and data of theirs that it names, without comments or layout."""
    found, waiting = {}, list[Any](base for base in kind.__mro__ if not base.__module__.startswith("phenogym."))
    homes = {base.__module__ for base in waiting} - sys.stdlib_module_names
    while waiting:
        part = waiting.pop()
        name = part.__qualname__ if part.__module__ in homes else f"{part.__module__}.{part.__qualname__}"
        if name in found or not (part.__module__ in homes or _is_users(sys.modules.get(part.__module__))):
            continue
        try:
            tree = ast.parse(textwrap.dedent(inspect.getsource(part)))
            found[name], named = ast.unparse(tree), _named_in(tree, vars(sys.modules[part.__module__]))
        except (OSError, TypeError):  # it was typed at a prompt, or in a notebook
            found[name], named = _without_source(part)
        for word, value in named.items():
            if inspect.isclass(value := getattr(value, "py_func", value)) or inspect.isfunction(value):
                waiting.append(value)
            elif value is not None:
                with suppress(AttributeError, TypeError, ValueError):  # it is no plain data
                    found[f"{word}, in {name},"] = json.dumps(value, default=lambda array: array.tolist())
    return found


def _without_source(part: Any) -> tuple[str, dict[str, Any]]:
    """A function's instructions and the globals that they use; or a class's members, and its settings' defaults."""
    if inspect.isclass(part):
        members = {name: value for name, value in vars(part).items() if not name.startswith("__") or callable(value)}
        members |= {name: field.default for name, field in getattr(part, "model_fields", {}).items()}
        inner = ("fget", "func", "__func__")  # of a property, a cached one, and a static or class method
        unwrapped = (next((getattr(one, key) for key in inner if hasattr(one, key)), one) for one in members.values())
        return " ".join(members), dict(zip(members, unwrapped, strict=True))
    words, waiting = [part.__defaults__], [part.__code__]
    while waiting:
        for step in dis.get_instructions(waiting.pop()):
            if isinstance(step.argval, CodeType):
                waiting.append(step.argval)
            else:
                words += [step.opname, step.argval]
    used = {word: part.__globals__[word] for word in words if isinstance(word, str) and word in part.__globals__}
    return json.dumps(words, default=lambda value: type(value).__name__), used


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
