"""Clears up after an engine whose owner died: ``python guardian.py FOLDER TIME``, with a pipe from the owner as input.

An orphaned engine ignores SIGTERM, and leaves files in shared memory. This process waits for the pipe to close, which
happens however the owner ends. It runs as a script, so that it starts without importing phenogym.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

SHARED = Path("/dev/shm")
ID_FLAG, ID_LENGTH = "+viz_instance_id", 10
SETTLING = 1.0  # seconds in which another owner's files, made just before its engine, come to have one


def guard(folder: Path, began: float) -> None:
    sent = sys.stdin.read().split()  # the engine's id, once it has started
    if not folder.exists():  # the owner closed the engine itself
        return
    import psutil

    # Files of an engine that died while starting can be told only by their age, and by having no engine.
    recent = set()
    for path in SHARED.glob("ViZDoom*"):
        with suppress(OSError):
            if not sent and path.stat().st_uid == folder.stat().st_uid and path.stat().st_ctime >= began:
                recent.add(path.name[-ID_LENGTH:])
    time.sleep(SETTLING if recent else 0)
    for process in psutil.process_iter(["cmdline"]):
        arguments = process.info["cmdline"] or []
        if ID_FLAG in arguments[:-1]:
            instance = arguments[arguments.index(ID_FLAG) + 1]
            recent.discard(instance)
            if any(Path(argument).parent == folder for argument in arguments):
                sent.append(instance)
                with suppress(psutil.Error):
                    process.kill()
                    process.wait(1)
    for instance in {*sent, *recent}:
        for path in SHARED.glob(f"ViZDoom*{instance}"):
            path.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    # A scheduler such as SLURM ends a job by sending this to all its processes, and waits a while before it kills.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Leave the owner's family, since whatever kills a worker kills its descendants too.
    if hasattr(os, "fork") and os.fork():
        os._exit(0)
    guard(Path(sys.argv[1]), float(sys.argv[2]))
