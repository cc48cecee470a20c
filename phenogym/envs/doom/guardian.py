"""Clears up after an engine whose owner died: ``python guardian.py FOLDER``, with a pipe from the owner as input.

An orphaned engine ignores SIGTERM, and leaves files in shared memory. This process waits for the pipe to close, which
happens however the owner ends. It runs as a script, so that it starts without importing phenogym.
"""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

ID_FLAG = "+viz_instance_id"


def guard(folder: str) -> None:
    instances = set(sys.stdin.read().split())
    if not Path(folder).exists():  # the owner closed the engine itself
        return
    import psutil

    # The owner may have died before it could send the id, so the engine is found by the folder in its arguments.
    for process in psutil.process_iter(["cmdline"]):
        arguments = process.info["cmdline"] or []
        if ID_FLAG in arguments and any(Path(argument).parent == Path(folder) for argument in arguments):
            instances.add(arguments[arguments.index(ID_FLAG) + 1])
            with suppress(psutil.Error):
                process.kill()
                process.wait(1)
    for instance in instances:
        for path in Path("/dev/shm").glob(f"ViZDoom*{instance}"):
            path.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    # Leave the owner's family, since whatever kills a worker kills its descendants too.
    if hasattr(os, "fork") and os.fork():
        os._exit(0)
    guard(sys.argv[1])
