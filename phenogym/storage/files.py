"""Files that are written whole or not at all, and the names of folders."""

import csv
import hashlib
import io
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

from phenogym.errors import InputError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """An error in writing, such as a full disk, does not say by itself which file it was."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is whole and on disk."""
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        with naming(path), partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def locking(path: Path, refusal: str) -> Iterator[None]:
    """Hold a lock file. Raises `InputError` with those words if it is already held."""
    import filelock  # not before it is needed, since most of the package imports this module

    try:
        held = filelock.FileLock(path).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(refusal) from None
    with held:
        yield


def unused_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """The first of ``stem``, ``stem-2``, ``stem-3`` and so on that does not exist."""
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())


def folder_name(label: str) -> str:
    """A plain label as it is. Any other text, or the name of one of our files, is made plain and given a digest."""
    is_file = re.fullmatch(r"(comparison|curves|study)\.(html|csv|json)(\.partial)?", label, re.IGNORECASE)
    if re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", label, re.ASCII) and not is_file:
        return label
    words = "-".join(re.findall(r"[A-Za-z0-9_]+(?:\.\d+)?", label))[:60]
    return f"{words}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}".lstrip("-")


def write_bytes(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))  # a path in it may not be Unicode


def write_csv(path: Path, headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith((*"=+-@\t\r",)) else cell for cell in row]
        for row in (headings, *rows)
    )
    write_text(path, table.getvalue())


def check_vacant(folder: Path, leftovers: Collection[str] = ()) -> None:
    """Refuse a folder that holds anything but `leftovers`."""
    if folder.is_file() or any(path.name not in leftovers for path in folder.glob("*")):
        raise InputError(f"{folder} is not an empty folder. Choose another, so that nothing is overwritten.")
