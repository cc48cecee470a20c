"""Versioned files of arrays and JSON, which are read without running code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.storage.files import replacing
from phenogym.storage.migrations import FORMAT_VERSION, upgraded_archive

MAX_UNPACKED_BYTES = 2**31
CHAMPION, CHECKPOINT = "champion.npz", "checkpoint.npz"  # in a run's folder


Arrays = dict[str, np.ndarray]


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
    with explaining(path, kind, is_whole=False):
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
        header, arrays = upgraded_archive(header, arrays, path.parent)
    with explaining(path, kind):
        yield header, arrays


@contextmanager
def explaining(path: Path, kind: str, is_whole: bool = True) -> Iterator[None]:
    """Any error in the block is put down to the file. `is_whole` says that all of it has passed its checksums."""
    try:
        yield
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


def nest(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    """Put arrays under a name, so that several owners can share one file."""
    return {f"{prefix}.{name}": np.asarray(array) for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    start = prefix + "."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
