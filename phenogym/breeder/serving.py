"""Running the breeder's server."""

import logging
import socket
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path

from waitress.server import create_server

from phenogym.breeder.app import MOST_BYTES, Breeder
from phenogym.breeder.studio import opened
from phenogym.errors import InputError

HOST, USUAL_PORT, THREADS = "127.0.0.1", 8642, 8


def serve(
    kind: str | None, port: int | None, folder: Path | None, source: str | None, seed: int | None, browser: bool
) -> None:
    """Until Ctrl-C."""
    with closing(_listening(port)) as listener:
        print("Starting. The first time, this also compiles the kernels.", flush=True)
        with (
            opened(folder, kind, source, seed) as studio,
            closing(Breeder(studio, listener.getsockname()[1])) as breeder,
        ):
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page asks for many pictures at once
            # Waitress reads a whole request before Flask sees it, so it needs the limit too.
            server = create_server(
                breeder.app, sockets=[listener], threads=THREADS, max_request_body_size=MOST_BYTES + 1
            )
            address = f"http://{HOST}:{listener.getsockname()[1]}/"
            print(f"Breeding {studio.kind.name} at {address}")
            print(f"Every step is saved in {studio.store.folder}. Stop with Ctrl-C.", flush=True)
            if browser:  # one in the terminal would not return
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            with suppress(KeyboardInterrupt):
                server.run()


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot use port {port}: {cause}. Give another --port, or none for a free one.") from None
