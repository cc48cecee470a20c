"""Atari by lane, with an emulator of the Arcade Learning Environment for each."""

from functools import cache
from importlib import import_module
from typing import Annotated, Any, NamedTuple

import numpy as np
from gymnasium import spaces
from pydantic import Field, field_validator

from phenogym.envs.atari.sheets import CELL_WIDTH, CLASSES, COLUMNS, ROWS, fill_sheets, geometry_for, mark_cells
from phenogym.envs.simulation import Generators, Simulation
from phenogym.errors import InputError, require, unknown
from phenogym.settings import Probability, Settings

SETTLING_FRAMES = 4


def _roms() -> Any:
    require("ale_py", "Atari", "atari")
    return import_module("ale_py.roms")


class AtariOptions(Settings):
    game: str = "freeway"
    """Any game of the Arcade Learning Environment, as "space_invaders" or "SpaceInvaders"."""
    frame_skip: Annotated[int, Field(ge=1, le=60)] = 4
    """Frames that each action lasts."""
    pooled_frames: Annotated[int, Field(ge=1, le=60)] = 4
    """A cell has every class that it had in this many of the last frames, so that things that flicker are seen."""
    sticky: Probability = 0.25
    """The chance, at each frame, that the last action is repeated in place of the new one (Machado et al. 2018)."""
    max_frames: Annotated[int, Field(ge=1)] = 18_000
    """An episode is truncated after this many, at 60 a second."""
    full_actions: bool = False
    """All 18 actions, in place of those that the game uses."""

    @field_validator("game")
    @classmethod
    def _known(cls, game: str) -> str:
        games = {name.replace("_", ""): name for name in _roms().get_all_rom_ids()}
        if (key := "".join(filter(str.isalnum, game.lower()))) not in games:
            raise unknown("game", game, games.values())
        return games[key]


class AtariSimulation(Simulation):
    Options = AtariOptions
    options: AtariOptions
    max_lanes = 1  # emulators take turns, and each network is as large as the CPU's cache
    slow_to_open = True

    def __init__(self, options: AtariOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self._game = game = _game(options.game)
        self._actions = game.legal_actions if options.full_actions else game.minimal_actions
        self._emulators: dict[int, Any] = {}  # each is loaded when its lane is first reset, since that is slow
        self._starts: dict[int, Any] = {}
        self.observation_space = spaces.Box(0, 1, (CLASSES, ROWS, COLUMNS))
        self.action_space = spaces.Discrete(len(self._actions))
        self.geometry = geometry_for([action.name for action in self._actions])
        self.deterministic = options.sticky == 0
        self.observations = np.zeros((lanes, CLASSES, ROWS, COLUMNS), np.float32)
        self._screen, self._seen = np.zeros_like(game.screen), np.zeros(COLUMNS * CELL_WIDTH, np.uint8)
        self._cells = np.zeros((lanes, options.pooled_frames, ROWS, COLUMNS), np.uint8)  # a ring of the last frames
        self._held, self._frames = [0] * lanes, [0] * lanes
        self._generators: dict[int, np.random.Generator] = {}

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        """The emulator takes a seed only when it loads a game, which is slow. So actions are made sticky here."""
        for lane in lanes.tolist():
            if lane not in self._emulators:
                self._emulators[lane] = _emulator(self.options.game)
                self._starts[lane] = self._emulators[lane].cloneState(include_rng=True)
            _restore(self._emulators[lane], self._starts[lane], self._actions[0])
            self._generators[lane], self._held[lane], self._frames[lane] = generators[lane], 0, 0
            mark_cells(self._game.screen, self._seen, self._cells[lane, 0])
            self._cells[lane] = self._cells[lane, 0]
            fill_sheets(self._cells[lane], self.observations[lane])

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        own = self.options
        for lane in lanes.tolist():
            emulator, action, reward = self._emulators[lane], actions.item(lane), 0
            frames = max(min(own.frame_skip, own.max_frames - self._frames[lane]), 1)
            for left in range(frames, 0, -1):
                if action != self._held[lane] and self._generators[lane].random() >= own.sticky:
                    self._held[lane] = action
                reward += emulator.act(self._actions[self._held[lane]])
                self._frames[lane] += 1
                if left <= own.pooled_frames:
                    emulator.getScreen(self._screen)
                    mark_cells(self._screen, self._seen, self._cells[lane, self._frames[lane] % own.pooled_frames])
            is_over, is_late = emulator.game_over(), self._frames[lane] >= own.max_frames
            self.rewards[lane], self.ended[lane], self.expired[lane] = reward, is_over or is_late, is_late > is_over
            fill_sheets(self._cells[lane], self.observations[lane])

    def info(self) -> dict[str, np.ndarray]:
        lives = np.full(len(self._held), self._game.lives)
        lives[list(self._emulators)] = [emulator.lives() for emulator in self._emulators.values()]
        return {"lives": lives}

    def draw(self, lane: int) -> np.ndarray:
        """A console's pixels are wider than they are high."""
        return (self._emulators[lane].getScreenRGB() if self._frames[lane] else self._game.picture).repeat(2, axis=1)


class _Game(NamedTuple):
    """A game as it begins. A saved state has no screen."""

    legal_actions: list[Any]
    minimal_actions: list[Any]
    lives: int
    screen: np.ndarray
    picture: np.ndarray


@cache
def _game(name: str) -> _Game:
    own = _emulator(name)
    return _Game(own.getLegalActionSet(), own.getMinimalActionSet(), own.lives(), own.getScreen(), own.getScreenRGB())


def _restore(emulator: Any, state: Any, action: Any) -> None:
    """A saved state leaves out the screen and a frame that is half drawn. Playing a few makes those always the same."""
    emulator.restoreState(state)
    for _ in range(SETTLING_FRAMES):
        emulator.act(action)
    emulator.restoreState(state)


def _emulator(game: str) -> Any:
    ale, path = require("ale_py", "Atari", "atari"), _roms().get_rom_path(game)
    ale.ALEInterface.setLoggerMode(ale.LoggerMode.Error)
    if not ale.ALEInterface.isSupportedROM(path):  # loading it would end the process
        raise InputError(f"The emulator cannot play {game} with one player. Choose another game.")
    emulator = ale.ALEInterface()
    emulator.setInt("random_seed", 1)
    emulator.setFloat("repeat_action_probability", 0)
    emulator.loadROM(path)
    emulator.reset_game()
    return emulator
