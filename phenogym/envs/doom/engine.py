"""One ViZDoom engine, in a temporary folder, with a guardian."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from phenogym.envs.doom.caller import Caller
from phenogym.envs.doom.scenario import vary
from phenogym.errors import EngineCrash, require

SKILL = 4  # the authors ask for 5, which their version of ViZDoom held to 4
FIRST_TIC = 14
BUTTONS = ([0, 0], [1, 0], [0, 1])  # idle, left, right
ROOMY_HEAP = 8_000_000  # bytes
_starting = threading.Lock()


def import_vizdoom() -> ModuleType:
    return require("vizdoom", "Doom", "doom")


class Engine:
    def __init__(self, resolution: str, walls: float, floor: bool) -> None:
        self._vizdoom = vizdoom = import_vizdoom()
        self.game = game = vizdoom.DoomGame()
        folder = Path(tempfile.mkdtemp(prefix="phenogym-doom-"))
        guardian = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("guardian.py"), folder, str(folder.stat().st_ctime)],
            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True,
        )  # fmt: skip
        self._caller = Caller(folder)
        self.close = weakref.finalize(self, _close, game, self._caller, folder, guardian, os.getpid())
        # ViZDoom allocates each screen anew. Until glibc has freed a far larger block, it may hand that memory back to
        # the system after every step, which nearly doubles a step's time.
        np.empty(ROOMY_HEAP, np.uint8)

        shipped = Path(vizdoom.scenarios_path)
        (folder / "take_cover.wad").write_bytes(vary((shipped / "take_cover.wad").read_bytes(), walls, floor))
        game.load_config(str(shipped / "take_cover.cfg"))
        game.set_doom_scenario_path(str(folder / "take_cover.wad"))
        game.set_doom_game_path(str(shipped.parent / "freedoom2.wad"))
        game.set_doom_config_path(str(folder / "vizdoom.ini"))
        game.set_screen_resolution(getattr(vizdoom.ScreenResolution, f"RES_{resolution.upper()}"))
        game.set_screen_format(vizdoom.ScreenFormat.RGB24)
        game.set_doom_skill(SKILL)
        game.set_episode_start_time(FIRST_TIC)
        game.set_window_visible(False)
        game.set_render_hud(True)
        for part in ("weapon", "crosshair", "decals", "particles"):
            getattr(game, f"set_render_{part}")(False)
        # The engine writes to the working directory that it inherits, and has no setting for another.
        with _starting, chdir(folder):
            self._call(game.init)
        assert guardian.stdin
        guardian.stdin.write(f"{game.get_instance_id()}\n".encode())
        guardian.stdin.flush()

    def begin(self, seed: int) -> np.ndarray:
        self._call(self.game.set_seed, seed)
        self._call(self.game.new_episode)
        return self.game.get_state().screen_buffer

    def act(self, action: int, tics: int) -> tuple[float, np.ndarray | None]:
        """The tics survived, and the screen unless the player died."""
        reward = self._call(self.game.make_action, BUTTONS[action], tics)
        state = self.game.get_state()
        return reward, state and state.screen_buffer

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._caller(method, *arguments)
        except (self._vizdoom.ViZDoomUnexpectedExitException, self._vizdoom.ViZDoomErrorException) as error:
            raise EngineCrash(f"The Doom engine stopped: {error} Make the environment again.") from error


def _close(game: Any, caller: Caller, folder: Path, guardian: subprocess.Popen, owner: int) -> None:
    if os.getpid() != owner:  # a forked child shares the engine, and must leave it to its parent
        return
    try:
        with suppress(EngineCrash):
            was_running = game.is_running()
            caller(game.close)
            if was_running:  # otherwise it may have left files, and the folder tells the guardian to look
                shutil.rmtree(folder, ignore_errors=True)
    finally:
        caller.stop()
        with suppress(OSError):
            guardian.communicate()
