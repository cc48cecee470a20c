"""The local worker processes, which stay alive from one evaluation to the next."""

import atexit
import os
import pickle
import shutil
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle
from loky import ProcessPoolExecutor

from phenogym.errors import EvaluationError, InputError, PhenogymError
from phenogym.workers import watchdog

ATTEMPTS = 4
LAST_JOBS = 0.5  # seconds that the other jobs have to end in after one has failed, or else their workers are killed
VERSIONED = ("phenogym", "numpy", "numba", "gymnasium")  # another version of these may give other results
_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA")
IfKilled = Callable[[int], Any]
"""Given a job's place."""


class _Pool:
    def __init__(self, workers: int) -> None:
        self.key = _key(workers)
        self.modules: dict[str, object] = {}
        self.folder = Path(tempfile.mkdtemp(prefix="phenogym-"))
        threads = {f"{name}_NUM_THREADS": "1" for name in _THREAD_LIMITS} | {"VECLIB_MAXIMUM_THREADS": "1"}
        self.executor = ProcessPoolExecutor(
            workers, initializer=watchdog.start_worker, initargs=(self.folder, os.getpid()), env=threads
        )

    def is_current(self, workers: int) -> bool:
        """Also false once a module has been reloaded, as in a notebook, since the workers hold its old code."""
        earlier = self.modules
        self.modules = {
            name: getattr(module, "__dict__", {}).get("__spec__") for name, module in sys.modules.copy().items()
        }
        return self.key == _key(workers) and all(earlier.get(name, spec) is spec for name, spec in self.modules.items())


def _key(workers: int) -> tuple[Any, ...]:
    """Workers inherit these once, so a change needs new workers."""
    return workers, os.getpid(), tuple(sys.path)


_pool: _Pool | None = None
_lock, _turns = threading.RLock(), threading.RLock()


def is_running() -> bool:
    return _pool is not None


@atexit.register
def shut_down() -> None:
    global _pool
    pool, _pool = _pool, None
    if pool and pool.key[1] == os.getpid():
        pool.executor.shutdown(kill_workers=True)
        shutil.rmtree(pool.folder, ignore_errors=True)


def run_on_pool(function: Callable[[Any], Any], jobs: Sequence[Any], workers: int) -> Iterator[tuple[int, Any]]:
    """Yield each job's place and result as it finishes. A job whose worker dies is run again."""
    global _pool
    waiting = _pack(function, jobs)
    failures = 0
    # loky replaces a worker that has grown by 300 MB, between jobs. Importing PyTorch is enough, and nothing is lost.
    warnings.filterwarnings("ignore", "A worker was restarted", UserWarning, "loky")
    with _lock:
        while waiting:
            while _pool is None or not _pool.is_current(workers):
                shut_down()
                _pool = _Pool(workers)
            futures: dict[Future, int] = {}
            try:
                futures = _submit(_pool.executor, waiting, Path.cwd())
                for finished in _results(futures, waiting):
                    failures = 0
                    yield finished
            except BrokenExecutor as error:
                hang = watchdog.find_hang(_pool.folder)
                shut_down()
                failures += 1
                if hang:
                    raise hang from None
                if failures == ATTEMPTS:
                    raise EvaluationError(
                        f"Workers died {ATTEMPTS} times running while evaluating {jobs[min(waiting)]}. The policy or "
                        "environment may crash its process or exhaust memory; use workers=1 to see how."
                    ) from error
            except BaseException as error:
                # A job that reports an error leaves its worker sound, but no other job may go on unseen.
                if not isinstance(error, PhenogymError) or wait(futures, LAST_JOBS).not_done:
                    shut_down()
                raise


def run_on_executor(
    function: Callable[[Any], Any], jobs: Sequence[Any], executor: Executor, if_killed: IfKilled | None = None
) -> Iterator[tuple[int, Any]]:
    """`if_killed` gives the result of a job that Dask gave up on, since every worker that took it died."""
    waiting, futures = _pack(function, jobs), dict[Future, int]()
    try:
        yield from _results(futures := _submit(executor, waiting), waiting, if_killed)
    except PhenogymError:
        raise
    except Exception as error:
        raise EvaluationError(
            f"The executor failed: {type(error).__name__}: {error!s:.300}\nCheck that its scheduler and workers are "
            "running. A run goes on from its last generation with resume."
        ) from error
    finally:
        for future in futures if not isinstance(executor, ProcessPoolExecutor) else ():  # loky's are left to end
            future.cancel()


def _submit(executor: Executor, waiting: dict[int, bytes], folder: Path | None = None) -> dict[Future, int]:
    """The jobs are done in `folder`, if one is given."""
    in_turn = not isinstance(executor, ThreadPoolExecutor)  # whoever gives one of those wants the threads
    return {
        executor.submit(_unpack_and_call, job, versions(), in_turn, folder): index for index, job in waiting.items()
    }


def _results(
    futures: dict[Future, int], waiting: dict[int, bytes], if_killed: IfKilled | None = None
) -> Iterator[tuple[int, Any]]:
    """Jobs are removed from `waiting` as they finish."""
    for future in as_completed(futures):
        is_killer = type(future.exception()).__name__ == "KilledWorker"  # by name, since Dask is an extra
        result = if_killed(futures[future]) if if_killed and is_killer else future.result()
        del waiting[futures[future]]
        yield futures[future], result


@cache
def versions(names: tuple[str, ...] = VERSIONED) -> dict[str, str]:
    return {"python": "{}.{}".format(*sys.version_info)} | {name: import_module(name).__version__ for name in names}


def check_versions(who: str, ours: dict[str, str], theirs: dict[str, str]) -> None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            found = f"{name} {theirs[name]}" if theirs.get(name) else f"no {name}"
            raise InputError(f"{who} has {found}, but this process has {version}. Install the same everywhere.")


def _pack(function: Callable[[Any], Any], jobs: Sequence[Any]) -> dict[int, bytes]:
    """Pickled here and not by the executor, so that a failure is an error with a cause and not a broken pool."""
    try:
        return {index: cloudpickle.dumps((function, job)) for index, job in enumerate(jobs)}
    except Exception as error:
        raise InputError(
            f"The policy or environment cannot be sent to a worker: {error}. Create that resource in reset(), "
            "or stay in this process with workers=1 and no timeout."
        ) from error


def _unpack_and_call(payload: bytes, callers: dict[str, str], in_turn: bool, folder: Path | None) -> Any:
    if folder:
        os.chdir(folder)
    check_versions("A worker", callers, versions())
    try:
        function, job = pickle.loads(payload)
    except Exception as error:
        raise EvaluationError(
            f"A worker cannot load the policy or environment: {error!r}. Put its module on the import path, "
            "or stay in this process with workers=1 and no timeout."
        ) from error
    # Users' code may seed a global generator, so where a worker has several threads, such jobs take turns.
    with _turns if in_turn and not getattr(job, "may_share_process", False) else nullcontext():
        return function(job)
