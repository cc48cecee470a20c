"""Checkers, for a policy that values positions or one that picks moves."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.compiled.streams import new_streams
from phenogym.envs.checkers.drawing import draw_board
from phenogym.envs.checkers.game import GAME, PLAYING, WON, Rules, play, show
from phenogym.envs.checkers.rules import START
from phenogym.envs.checkers.search import MOST_PLIES, SEARCH
from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.window import Viewer, Window
from phenogym.geometry import Geometry, Layer
from phenogym.settings import Probability, Settings

Depth = Annotated[int, Field(ge=1, le=MOST_PLIES)]
OUTCOMES = ("", "won", "drawn", "lost")


class CheckersOptions(Settings):
    role: Literal["evaluator", "player"] = "evaluator"
    """An "evaluator" values each leaf of an alpha-beta search; a "player" picks the moves."""
    depth: Depth = 4
    """Plies of the evaluator's search."""
    opponent_depth: Depth = 4
    """Plies of the opponent's."""
    randomness: Probability = 0.0
    """The chance that the opponent plays its second-best move."""


class CheckersSimulation(Simulation):
    Options = CheckersOptions
    max_lanes = 128  # a lane takes 0.3 MB

    def __init__(self, options: CheckersOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self._rules = Rules(options.role == "evaluator", options.depth, options.opponent_depth, options.randomness)
        self.observation_space, board = spaces.Box(-1, 1, (8, 8)), Layer(sheet=(8, 8))
        self.action_space = spaces.Box(0, 1, (1,)) if self._rules.evaluates else spaces.Discrete(128)
        outputs = Layer(sheet=(1, 1) if self._rules.evaluates else (8, 4, 4))
        self.geometry = Geometry(inputs=board, hidden=(board,), outputs=outputs)
        self.deterministic = not options.randomness
        self.observations, self.masks = np.zeros((lanes, 8, 8), np.float32), np.zeros((lanes, 128), np.int8)
        self._games, self._searches = np.zeros(lanes, GAME), np.zeros(lanes, SEARCH)
        self._streams = np.zeros(lanes, np.uint64)

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        self._games[lanes] = np.zeros((), GAME)
        self._games["positions"][lanes, 0] = START
        for lane in () if self.deterministic else lanes:
            self._streams[lane] = new_streams(generators[lane], 1)[0]
        self._play(lanes, np.zeros(len(self._games)), starting=True)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        self._play(lanes, actions.ravel().astype(float), starting=False)

    def info(self) -> dict[str, np.ndarray]:
        games = self._games
        shared = {"is_success": games["outcome"] == WON, "turns": (games["plies"] + 1) // 2}
        return (
            shared if self._rules.evaluates else shared | {"action_mask": self.masks, "illegal": games["illegal"] > 0}
        )

    def draw(self, lane: int) -> np.ndarray:
        """What the policy sees: for an evaluator, the position that it is asked about."""
        return draw_board(self.observations[lane], self._caption(lane, self._games["plies"][lane]))

    def footage(self, lane: int) -> Iterator[np.ndarray]:
        """The whole game, once it is over."""
        if self._games["outcome"][lane] != PLAYING:
            yield from (self._position(lane, ply) for ply in range(self._games["plies"][lane] + 1))

    def open_window(self, title: str, fps: float) -> Viewer:
        """It shows each move once, and none of the search."""
        shown = -1

        def news() -> Iterator[np.ndarray]:
            nonlocal shown
            plies = int(self._games["plies"][0])
            first, shown = shown + 1 if plies >= shown else 0, plies
            return (self._position(0, ply) for ply in range(first, plies + 1))

        return Window(title, fps, news)

    def _play(self, lanes: np.ndarray, actions: np.ndarray, starting: bool) -> None:
        play(
            lanes, self._rules, self._games, self._searches, self._streams, actions, starting,
            self.observations, self.masks, self.rewards, self.ended,
        )  # fmt: skip

    def _position(self, lane: int, ply: int) -> np.ndarray:
        show(self._games["positions"][lane, ply], board := np.zeros((8, 8), np.float32))
        return draw_board(board, self._caption(lane, ply))

    def _caption(self, lane: int, ply: int) -> str:
        game = self._games[lane]
        return f"turn {(ply + 1) // 2}   {OUTCOMES[game['outcome']] if ply == game['plies'] else ''}"
