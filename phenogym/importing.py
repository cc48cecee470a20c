"""Code that a user names, as ``MODULE`` or ``MODULE:NAME``. Only arguments come here, and never a file's text."""

from importlib import import_module
from types import ModuleType
from typing import Any

from phenogym.errors import InputError, unknown


def import_named(module: str) -> ModuleType:
    try:
        return import_module(module)
    except (ModuleNotFoundError, ValueError, TypeError) as error:
        missing = getattr(error, "name", None) or module
        remedy = "Run from its folder, and leave out any '.py'" if module.startswith(missing) else f"Install {missing}"
        raise InputError(f"Cannot import {module!r}: {error}. {remedy}.") from None


def named_object(reference: str) -> Any:
    module_name, _, attribute = reference.rpartition(":")
    if not module_name:
        raise InputError(f"Cannot find {reference!r}. Write MODULE:NAME, such as gymnasium.wrappers:ClipAction.")
    module = import_named(module_name)
    if not hasattr(module, attribute):
        raise unknown(f"name in {module_name}:", attribute, (name for name in vars(module) if not name.startswith("_")))
    return getattr(module, attribute)
