"""A Dask cluster as an executor."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any

from phenogym.errors import InputError, require
from phenogym.workers.pool import VERSIONED, check_versions, versions

PATIENCE = 4  # seconds, for the scheduler and then for a first worker


@contextmanager
def executing(scheduler: str | None, executor: Executor | None, workers: int) -> Iterator[tuple[Executor | None, int]]:
    """The executor and its size: those given, or those of the cluster at the address `scheduler`."""
    if scheduler is None and hasattr(executor, "get_executor"):  # a Dask client
        with _using(executor, workers) as own:
            yield own
        return
    if scheduler is None:
        if not (executor is None or hasattr(executor, "submit")):
            raise InputError(f"Bad executor = {executor!r:.60}: give a concurrent.futures.Executor or a Dask client.")
        yield executor, workers
        return
    if executor is not None:
        raise InputError("Give either scheduler or executor, not both.")
    if not (isinstance(scheduler, str) and scheduler.strip()):  # Dask would start a cluster of its own
        raise InputError(f"Bad scheduler = {scheduler!r}: give an address such as tcp://127.0.0.1:8786.")
    distributed = require("distributed", "A scheduler", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=PATIENCE, set_as_default=False, name="phenogym")
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler}: {error}. Check the address, and that `dask scheduler` runs."
        ) from None
    with client:
        if not client.get_metadata(["cluster-manager-info"], None):  # which may start workers once there is work
            try:
                client.wait_for_workers(1, timeout=PATIENCE)
            except TimeoutError:
                raise InputError(f"The scheduler has no workers. Start some with: dask worker {scheduler}") from None
        with _using(client, workers) as own:
            yield own


@contextmanager
def _using(client: Any, workers: int) -> Iterator[tuple[Executor, int]]:
    """A cluster that has no workers yet is given work for as many as were asked for."""
    _check_cluster(client)
    done = threading.Event()
    threading.Thread(target=_mention_waiting, args=(client, done), daemon=True).start()
    try:
        yield client.get_executor(pure=False), sum(client.nthreads().values()) or workers
    finally:
        done.set()


def _mention_waiting(client: Any, done: threading.Event) -> None:
    had_workers = True
    with suppress(Exception):  # a lost scheduler is the evaluation's to report
        while not done.wait(PATIENCE):
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                logging.getLogger("phenogym").warning(
                    "The scheduler has no workers, so this is waiting. Start some with `dask worker %s`, or stop with "
                    "Ctrl-C and resume later.", client.scheduler.address,
                )  # fmt: skip
            had_workers = has_workers


def _check_cluster(client: Any) -> None:
    names = (*VERSIONED, "dask", "distributed")
    ours = versions(names)
    found = client.get_versions(packages=list(names))
    for name, node in {"The scheduler": found["scheduler"], **found["workers"]}.items():
        theirs = node["packages"] | {"python": node["packages"]["python"].rsplit(".", 3)[0]}
        check_versions(name if node is found["scheduler"] else f"The worker {name}", ours, theirs)
