"""The errors that phenogym raises on purpose. Each message names the cause and the remedy."""

import re
import shlex
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from numbers import Integral
from typing import Any

NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)
"""What users may call an agent or an activation. It becomes part of a folder's name."""
MOST_LISTED = 20


class PhenogymError(Exception):
    """Base of all errors whose message is meant to be read without a traceback."""


class InputError(PhenogymError, ValueError):
    """A name, setting or file that cannot be used."""


class MissingExtra(InputError):
    """A feature's packages are not installed."""


class EvaluationError(PhenogymError):
    """An episode could not be played to its end."""


class EvaluationTimeout(EvaluationError, TimeoutError):
    """An episode ran past its wall-clock limit."""


class EngineCrash(EvaluationError):
    """A simulation's outside process died. The same episodes may well run on a new one."""


def raise_if_interrupted(error: BaseException | None) -> None:
    """Ctrl-C during a kernel that returns arrays comes out of Numba as the cause of a `SystemError`."""
    while isinstance(error, SystemError):
        error = error.__cause__
    if isinstance(error, KeyboardInterrupt):
        raise error from None


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one that is."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    message = f"Unknown {what} {name!r}."
    if nearest := get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.55):
        return InputError(f"{message} Did you mean {by_lower_case[nearest[0]]!r}?")
    if len(by_lower_case) > MOST_LISTED:
        return InputError(f"{message} `phenogym list` shows the choices.")
    return InputError(f"{message} Choose from: {', '.join(by_lower_case.values()) or 'none'}.")


def require(module: str, feature: str, extra: str) -> Any:
    """Import a module that only an extra installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise MissingExtra(f"{feature} needs an extra. Add it with: {install_command(extra)}") from None


def install_command(extra: str) -> str:
    """By this interpreter's pip, for which the name means the phenogym that is already installed."""
    return f'{shlex.quote(sys.executable)} -m pip install "phenogym[{extra}]"'


def check_count(name: str, value: int, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= value <= high):
        raise InputError(f"Bad {name} = {value!r}: use a whole number from {low} to {high:,}.")
