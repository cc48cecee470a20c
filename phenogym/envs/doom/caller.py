"""Calls into ViZDoom from a thread of their own, so that one which never returns can be left behind.

ViZDoom talks to its engine through queues in shared memory. An engine that is killed while it holds one of their locks
leaves the call waiting for ever, deaf to signals.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from phenogym.errors import EngineCrash

PATIENCE = 2.0  # seconds between looks at whether the engine still lives


class Caller:
    """`folder` tells this engine from others: it is on its command line."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._is_stuck = folder, False
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._serve, name="doom", daemon=True).start()

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """What the function returns or raises. Raises `EngineCrash` if it waits for an engine that is gone."""
        self._requests.put(request := (function, arguments))
        while not self._is_stuck:
            try:
                answered, result, error = self._replies.get(timeout=PATIENCE)
            except Empty:
                self._is_stuck = self._replies.empty() and not self._engine_lives()
                continue
            if answered is not request:  # Ctrl-C cut its wait short
                continue
            if error:
                raise error
            return result
        raise EngineCrash("The Doom engine was killed. Make the environment again.")

    def stop(self) -> None:
        self._requests.put(None)

    def _serve(self) -> None:
        while request := self._requests.get():
            try:
                self._replies.put((request, request[0](*request[1]), None))
            except Exception as error:
                self._replies.put((request, None, error))

    def _engine_lives(self) -> bool:
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if any(Path(argument).parent == self._folder for argument in child.cmdline()):
                    return True
        return False
