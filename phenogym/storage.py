"""Versioned files of arrays and JSON, written atomically and read without running code."""

import csv
import hashlib
import io
import json
import os
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np

from phenogym.errors import InputError

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 2**31
PARTIAL_SUFFIX = ".partial"
CHAMPION, CHECKPOINT = "champion.npz", "checkpoint.npz"  # in a run's folder

Arrays = dict[str, np.ndarray]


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


def save_archive(path: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write an ``.npz`` whose array ``header`` holds UTF-8 JSON."""
    text = json.dumps({"kind": kind, "format_version": FORMAT_VERSION, **header})
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def reading_archive(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Yield a file's header and arrays. Failing to make sense of them is reported as damage to the file."""
    if not path.is_file():
        raise InputError(f"There is no {kind} file at {path}. Check the path.")
    is_whole = False
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB.")
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
        header = json.loads(arrays.pop("header").tobytes())
        if header["kind"] != kind:
            raise InputError(f"it holds a {header['kind']}, not a {kind}.")
        check_version(header["format_version"])
        is_whole = True  # every member has passed its checksum
        yield header, arrays
    except InputError as error:
        raise InputError(f"Cannot load {path}: {error}") from None
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:80]}"
        if is_whole and not isinstance(error, ValueError | KeyError):
            raise InputError(
                f"{path} was read whole, but using it failed ({cause}). If it was edited, restore it from a copy. If "
                "not, this is a bug in phenogym: please report it, with the versions of your packages."
            ) from error
        raise InputError(f"{path} is damaged or is not a phenogym {kind} ({cause}). Restore it from a copy.") from error


def archive_kind(path: Path) -> str | None:
    """None if that cannot be told. Reading the file then says why."""
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        if archive.getinfo("header.npy").file_size <= MAX_UNPACKED_BYTES:
            return str(json.loads(np.lib.format.read_array(archive.open("header.npy")).tobytes())["kind"])
    return None


def check_version(version: object) -> None:
    if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
        raise InputError(
            f"its format version is {version!r}, and this release reads up to {FORMAT_VERSION}. Upgrade phenogym."
        )


def nest(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    """Put arrays under a name, so that several owners can share one file."""
    return {f"{prefix}.{name}": np.asarray(array) for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    start = prefix + "."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def check_vacant(folder: Path, leftovers: Collection[str] = ()) -> None:
    """Refuse a folder that holds anything but `leftovers`."""
    if folder.is_file() or any(path.name not in leftovers for path in folder.glob("*")):
        raise InputError(f"{folder} is not an empty folder. Choose another, so that nothing is overwritten.")
