"""A gene pool in a file of its own, or in a run's checkpoint."""

from pathlib import Path

from phenogym.errors import InputError
from phenogym.policies.blueprint import Blueprint
from phenogym.populations.gene_pool import GenePool
from phenogym.storage.archives import CHAMPION, CHECKPOINT, reading_archive, save_archive


def save_pool(pool: GenePool, path: Path, is_told: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    save_archive(path, "population", pool.blueprint.header() | {"seed": pool.seed, "told": is_told}, pool.state())


def load_pool(path: Path) -> tuple[GenePool, bool]:
    """From its file or from a run's folder; and whether it was saved between a `tell` and the next `ask`."""
    is_run = path.is_dir()
    with reading_archive(*((path / CHECKPOINT, "checkpoint") if is_run else (path, "population"))) as (header, arrays):
        if is_run and not header["blueprint"]:
            raise InputError(f"it needs the run's {CHAMPION}. Restore that from a copy, or resume the run.")
        pool = GenePool(Blueprint.from_header(header["blueprint"] if is_run else header), header["seed"])
        pool.restore(arrays)
        return pool, bool(header.get("told"))
