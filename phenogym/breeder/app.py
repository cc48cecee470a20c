"""The breeder's web application. It serves only its own page, on this machine."""

import io
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal

from flask import Flask, Response, abort, request, send_file
from pydantic import Field, Json
from werkzeug.exceptions import HTTPException
from werkzeug.utils import secure_filename

from phenogym.breeder import inside
from phenogym.breeder.autopilot import Autopilot
from phenogym.breeder.kinds import encoded
from phenogym.breeder.offspring import SIZE, Controls
from phenogym.breeder.robots import Film, Robots
from phenogym.breeder.store import MOST_NAME, MemberId
from phenogym.breeder.studio import Studio
from phenogym.errors import InputError, PhenogymError
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.settings import Settings

MOST_SIDE, MOST_GENERATIONS, MOST_BYTES = 8_192, 200, 5_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
Weights = dict[Annotated[int, Field(ge=0)], Annotated[float, Field(ge=-1e6, le=1e6)]]


class Action(Settings):
    do: Literal[
        "breed", "redo", "undo", "forward", "reopen", "restart", "colour", "keep", "name", "remove", "evolve", "stop"
    ]
    chosen: Annotated[tuple[MemberId, ...], Field(max_length=SIZE)] = ()
    controls: Controls = Controls()
    colour: bool = True
    weights: Weights = {}  # noqa: RUF012 (pydantic copies defaults)
    name: Annotated[str, Field(max_length=MOST_NAME)] | None = None
    generations: Annotated[int, Field(ge=1, le=MOST_GENERATIONS)] = 5
    step: Annotated[int, Field(ge=1)] = 1


class View(Settings):
    """What a picture's address holds."""

    member: MemberId
    size: Annotated[int, Field(ge=8, le=MOST_SIDE)] = 256
    weights: Json[Weights] = {}  # noqa: RUF012
    of: str = ""
    """The folder's identity."""


class Breeder:
    def __init__(self, studio: Studio, port: int) -> None:
        self._studio, self._autopilot, self._acting = studio, Autopilot(studio), threading.Lock()
        self._hosts = {f"{name}:{port}" if port != 80 else name for name in ("127.0.0.1", "localhost")}
        self.app = app = Flask(__name__)
        app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
        app.before_request(self._refuse_strangers)
        app.after_request(_with_headers)
        for kind in (PhenogymError, OSError, HTTPException):
            app.register_error_handler(kind, _explain)
        app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
        app.add_url_rule("/state", view_func=self._state)
        app.add_url_rule("/act", view_func=self._act, methods=["POST"])
        app.add_url_rule("/open", view_func=self._open, methods=["POST"])
        app.add_url_rule("/ancestors", "ancestors", studio.ancestors)
        app.add_url_rule("/history", "history", studio.history)
        for view in (self._portrait, self._graph, self._patterns, self._trial, self._film):
            app.add_url_rule(f"/<member>/{view.__name__[1:]}", view_func=view)
        app.add_url_rule("/<member>/download.<suffix>", view_func=self._download)

    def close(self) -> None:
        self._autopilot.stop()

    def _refuse_strangers(self) -> None:
        """Another site's page may send requests here, by our address or by a name of its own that resolves to it."""
        host, site = request.headers.get("Host"), request.headers.get("Sec-Fetch-Site", "none")
        is_a_visit = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
        is_ours = request.headers.get("Origin", f"http://{host}") == f"http://{host}" and site in (
            "none",
            "same-origin",
        )
        if host not in self._hosts or not (is_ours or is_a_visit):
            abort(403, "The breeder answers only its own page, at 127.0.0.1 or localhost.")

    def _state(self) -> dict[str, Any]:
        studio, progress = self._studio, self._autopilot.progress  # read first, so that it is never ahead of the cards
        with studio.lock:
            state, generation = studio.state, studio.shown
            return {
                "kind": state.kind,
                "identity": state.identity,
                "folder": str(studio.store.folder),
                "shown": state.shown,
                "generation": generation.origin.generation,
                "members": [f"{state.shown}-{place}" for place in range(len(generation.members))],
                "parents": generation.origin.chosen,
                "canUndo": bool(generation.origin.previous),
                "canForward": bool(state.undone),
                "colour": studio.colour,
                "favourites": list(state.favourites.items()),
                "removed": list(state.removed.items()),
                "mostBytes": MOST_BYTES,
                "downloads": (*studio.kind.downloads, ".npz"),
                "evolving": progress,
                "error": self._autopilot.error,
            }

    def _act(self) -> dict[str, Any]:
        if not isinstance(values := request.get_json(), dict):
            abort(400, "Send a JSON object.")
        action, studio = Action.parse(values, "field"), self._studio
        chosen = list(dict.fromkeys(action.chosen))
        if not chosen and action.do in ("breed", "keep", "name", "remove", "evolve"):
            raise InputError("Choose at least one first.")
        deeds = {
            "breed": lambda: studio.breed(chosen, action.controls),
            "redo": lambda: studio.redo(action.controls),
            "undo": studio.undo,
            "forward": studio.forward,
            "reopen": lambda: studio.reopen(action.step),
            "restart": studio.start_again,
            "colour": lambda: studio.set_colour(action.colour),
            "keep": lambda: studio.keep_edit(chosen[0], action.weights, action.controls),
            "name": lambda: studio.set_favourite(chosen[0], action.name),
            "remove": lambda: studio.remove_favourite(chosen[0]),
            "evolve": lambda: self._autopilot.start(chosen, action.generations),
            "stop": lambda: None,
        }
        return self._do(deeds[action.do], interrupts=action.do not in ("name", "remove"))

    def _open(self) -> dict[str, Any]:
        """The body is a user's file. Its name only gives a suffix, and words for a message."""
        name = PurePath(request.args.get("name", "")).name[:MOST_NAME] or "the file"
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, secure_filename(f"file{PurePath(name).suffix}"))).write_bytes(request.get_data())
            try:
                return self._do(lambda: self._studio.open_file(path))
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from None

    def _do(self, deed: Callable[[], None], interrupts: bool = True) -> dict[str, Any]:
        with self._acting:
            if interrupts:
                self._autopilot.stop()
                self._autopilot.error = ""
            with self._studio.lock:
                deed()
        return self._state()

    def _viewed(self, member: str) -> tuple[EvolvedPolicy, View]:
        view = View.parse(request.args.to_dict() | {"member": member}, "parameter")
        if view.of not in ("", self._studio.state.identity):
            raise InputError("This page is of another folder. Load it again.")
        return self._studio.edited(view.member, view.weights), view

    def _portrait(self, member: str) -> Response:
        policy, view = self._viewed(member)
        pixels = self._studio.kind.portrait(policy, min(view.size, 1_024))
        return _image(encoded(pixels, "JPEG", quality=93, subsampling=0), "jpeg", view)

    def _graph(self, member: str) -> dict[str, Any]:
        return inside.graph(self._studio.kind, self._viewed(member)[0])

    def _patterns(self, member: str) -> Response:
        policy, view = self._viewed(member)
        return _image(encoded(inside.patterns(self._studio.kind, policy), "JPEG", quality=90), "jpeg", view)

    def _filmed(self, member: str) -> tuple[Film, View]:
        (policy, view), kind = self._viewed(member), self._studio.kind
        return (kind.film(policy), view) if isinstance(kind, Robots) else abort(404, "A picture does not move.")

    def _trial(self, member: str) -> dict[str, Any]:
        film = self._filmed(member)[0]
        return {"distance": film.distance, "reason": film.reason}

    def _film(self, member: str) -> Response:
        film, view = self._filmed(member)
        return _image(film.webp, "webp", view) if film.webp else abort(404, "This body does not move.")

    def _download(self, member: str, suffix: str) -> Response:
        (policy, view), kind, suffix = self._viewed(member), self._studio.kind, f".{suffix}"
        if suffix == ".npz":
            with tempfile.TemporaryDirectory() as folder:
                kind.to_keep(policy).save(path := Path(folder, "policy.npz"))
                data = path.read_bytes()
        else:
            data = kind.export(policy, suffix, view.size) if suffix in kind.downloads else abort(404)
        given = self._studio.state.favourites.get(member, "")
        stem = "".join(letter if letter.isalnum() else " " for letter in given).split() or [kind.name[:-1], member]
        return send_file(io.BytesIO(data), as_attachment=True, download_name="-".join(stem) + suffix)


def _image(data: bytes, form: str, view: View) -> Response:
    """A member never changes, so a browser may keep its picture for as long as the address names the folder."""
    lasting = {"Cache-Control": "private, max-age=86400, immutable"} if view.of and not view.weights else {}
    return Response(data, mimetype=f"image/{form}", headers=lasting)


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _explain(error: Exception) -> tuple[dict[str, str], int]:
    if isinstance(error, HTTPException):
        return {"error": str(error.description)}, error.code or 400
    if isinstance(error, OSError):
        return {"error": f"That step could not be saved, so it was not taken: {error}"}, 507
    return {"error": str(error)}, 400
