"""A study's folder: ``study.json`` says what it holds, beside a folder for each arm."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from phenogym.errors import InputError
from phenogym.experiments.declaration import Study, parse_study
from phenogym.settings import Settings, untagged
from phenogym.storage.files import PARTIAL_SUFFIX, check_vacant, locking, write_text
from phenogym.storage.migrations import FORMAT_VERSION, upgraded_study

MARKER, LOCK = "study.json", ".lock"


def check_ours(folder: Path) -> None:
    """Refuse a folder that is neither a study's nor empty."""
    if not (folder / MARKER).is_file():
        check_vacant(folder, {MARKER + PARTIAL_SUFFIX, LOCK})


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Two processes in one study would each find the other's runs taken, and count them as failed."""
    check_ours(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with locking(folder / LOCK, f"Another process is working in {folder}. Wait for it, or stop it first."):
        try:
            yield
        finally:
            with suppress(OSError):
                (folder / LOCK).unlink()


class StudyFile(Settings):
    format_version: int = FORMAT_VERSION
    title: str
    name: str = ""
    budget: str = ""
    """As the command named them."""
    declaration: dict[str, Any] | None = None
    """The study as it was last run. A comparison has none."""
    arms: dict[str, dict[str, Any] | None] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The settings that each arm was given, but for its budget. None where they are not known."""
    options: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """By arm, the options that keep its environment as it was when the arm began. Its plan need not name them."""

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        if not (path := folder / MARKER).is_file():
            return None
        try:
            return cls.parse(upgraded_study(json.loads(path.read_bytes()), folder), "key")
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"Cannot load {path}: {error} Restore it from a copy.") from None

    def write(self, folder: Path) -> None:
        write_text(folder / MARKER, json.dumps(self.model_dump(), indent=1, default=str) + "\n")

    def study(self, folder: Path) -> Study | None:
        return parse_study(untagged(self.declaration), folder / MARKER) if self.declaration else None
