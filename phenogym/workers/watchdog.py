"""Ends a worker that hangs or is orphaned.

`faulthandler` keeps the time, because it works even while a stuck extension holds the interpreter lock. It writes
the stack to the worker's log and exits, and the parent reads the log to tell a hang from a crash.
"""

import faulthandler
import gc
import os
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TextIO

import psutil

from phenogym.errors import EvaluationTimeout

GRACE = 2.0  # seconds; an episode that is merely slow stops itself first, and spares the pool
_log: TextIO | None = None


def start_worker(folder: Path, parent: int) -> None:
    global _log
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    signal.signal(signal.SIGTERM, partial(_on_sigterm, os.getpid(), folder))
    threading.Thread(target=_follow, args=(parent, folder), daemon=True).start()
    _log = (folder / str(os.getpid())).open("w", encoding="utf-8")


def _on_sigterm(worker: int, folder: Path, number: int, _: object) -> None:
    """The parent may have had one too, and then cannot clear up. A child that a worker forks has this handler also."""
    if os.getpid() == worker:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(128 + number)


def _follow(pid: int, folder: Path) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def in_worker() -> bool:
    return _log is not None


def timed_out(what: object, seconds: float) -> EvaluationTimeout:
    return EvaluationTimeout(
        f"Evaluation of {what} timed out after {seconds:g} s. "
        "If the episode never ends, set max_episode_steps; if it is only slow, raise timeout."
    )


@contextmanager
def watching(what: object, seconds: float) -> Iterator[None]:
    """In a worker, exit if the block takes too long. Elsewhere, do nothing."""
    if _log is None:
        yield
        return
    _log.seek(0)
    _log.truncate()
    print(timed_out(what, seconds), file=_log, flush=True)
    faulthandler.dump_traceback_later(seconds + GRACE, exit=True, file=_log)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def find_hang(folder: Path) -> EvaluationTimeout | None:
    """The error for a worker that ended itself, with the stack that it was stuck in."""
    for path in folder.glob("*"):
        message, fired, stacks = path.read_text(encoding="utf-8").partition("\nTimeout (")
        if fired:
            main_thread = stacks.strip().split("\n\n")[-1].splitlines()[1:6]
            return EvaluationTimeout("\n".join([message, "It was stuck here (innermost call first):", *main_thread]))
    return None
