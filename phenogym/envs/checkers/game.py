"""A game from the policy's side, which is 0 and moves first."""

from typing import Any, NamedTuple

import numpy as np

from phenogym.compiled import Int, kernel
from phenogym.compiled.streams import next_uniform
from phenogym.envs.checkers.rules import BITS, COLUMNS, KINGS, ROWS, hop, hoppers, jumpers, population
from phenogym.envs.checkers.search import begin, descend, heuristic_move, leaf, value_leaf

TURNS, QUIET_PLIES = 100, 80  # that draw a game; a quiet move is a king's, and takes nothing
WIN_BONUS = 30_000
MAN, KING = 0.5, 0.75
REMEMBERED = 8_191
MOST_VALUE = 1e5  # of a leaf; a game that is won or lost within the search counts for more
PLAYING, WON, DRAWN, LOST = range(4)
GAME = np.dtype(
    [
        ("positions", "<i8", (2 * TURNS + 1, 3)),
        ("partway", "<i8", (4,)),  # a player's position between hops, and the pieces that may move
        ("valued", "<i8", (REMEMBERED, 3)),  # the positions that an evaluator was asked about, by their hash
        ("values", "<f8", (REMEMBERED,)),
        *((name, "<i8") for name in ("plies", "quiet", "outcome", "illegal")),
    ]
)


class Rules(NamedTuple):
    evaluates: bool
    depth: int
    opponent_depth: int
    randomness: float


@kernel
def play(
    lanes: np.ndarray, rules: Rules, games: np.ndarray, searches: np.ndarray, streams: np.ndarray, actions: np.ndarray,
    starting: bool, boards: np.ndarray, masks: np.ndarray, rewards: np.ndarray, ended: np.ndarray,
) -> None:  # fmt: skip
    """Take each lane's action, unless its game is `starting`, and go on until the policy is needed again."""
    for lane in lanes:
        game, search, reward = games[lane], searches[lane], 0.0
        if starting:
            _begin_turn(game, search, rules)
        elif game["outcome"] == PLAYING:
            if rules.evaluates:
                value = min(max(actions[lane], -MOST_VALUE), MOST_VALUE)
                _remember(game, leaf(search), value if np.isfinite(actions[lane]) else 0.0)
                reward = 0.0 if np.isfinite(actions[lane]) else np.nan
            elif not masks[lane, np.int64(actions[lane])]:
                game["illegal"], game["outcome"], reward = True, LOST, -1.0
            elif _hop(game, np.int64(actions[lane])):
                _finish_turn(game, search, rules, streams[lane:], game["partway"])
                reward = (0.0, 1.0, 0.0, -1.0)[game["outcome"]]
        while rules.evaluates and game["outcome"] == PLAYING and not _needs_a_value(game, search):
            _finish_turn(game, search, rules, streams[lane:], search["moves"][0, search["best"]])
            reward += _turn_score(game)
        rewards[lane], ended[lane] = reward, game["outcome"] != PLAYING
        if ended[lane]:
            show(game["positions"][game["plies"]], boards[lane])
        elif rules.evaluates:
            show(leaf(search), boards[lane])
        else:
            show(game["partway"], boards[lane])
        if not rules.evaluates:
            _mark_legal(game, masks[lane])


@kernel
def _slot(position: np.ndarray) -> int:
    return (position[0] * 1_000_003 + position[1] * 7_919 + position[KINGS]) % REMEMBERED


@kernel
def _remember(game: Any, position: np.ndarray, value: float) -> None:
    slot = _slot(position)
    game["values"][slot] = value
    for part in range(3):
        game["valued"][slot, part] = position[part]


@kernel
def _needs_a_value(game: Any, search: Any) -> bool:
    """Search on to a leaf whose value is not remembered. False once the move is chosen."""
    while search["count"][0] > 1 and descend(search):
        position = leaf(search)
        slot = _slot(position)
        for part in range(3):
            if game["valued"][slot, part] != position[part]:
                return True
        value_leaf(search, game["values"][slot])
    return False


@kernel
def _begin_turn(game: Any, search: Any, rules: Rules) -> None:
    position = game["positions"][game["plies"]]
    for part in range(4):
        game["partway"][part] = position[part] if part < 3 else -1
    if not begin(search, position, np.int64(0), rules.depth, np.int64(-1)):
        game["outcome"] = LOST
    elif game["plies"] == 2 * TURNS or game["quiet"] >= QUIET_PLIES:
        game["outcome"] = DRAWN


@kernel
def _finish_turn(game: Any, search: Any, rules: Rules, stream: np.ndarray, after: np.ndarray) -> None:
    position, side = _record(game, after), np.int64(1)
    reply = heuristic_move(search, position, side, rules.opponent_depth, np.int64(-1))
    if reply < 0:
        game["outcome"] = WON
        return
    if rules.randomness > 0 and next_uniform(stream, 0) < rules.randomness:
        reply = heuristic_move(search, position, side, rules.opponent_depth, reply)
    _record(game, search["moves"][0, reply])
    _begin_turn(game, search, rules)


@kernel
def _record(game: Any, after: np.ndarray) -> np.ndarray:
    before, waiting = game["positions"][game["plies"]], 1 - game["plies"] % 2
    men_stayed = (before[0] | before[1]) & ~before[KINGS] == (after[0] | after[1]) & ~after[KINGS]
    game["quiet"] = game["quiet"] + 1 if men_stayed and before[waiting] == after[waiting] else 0
    game["plies"] += 1
    for part in range(3):
        game["positions"][game["plies"], part] = after[part]
    return game["positions"][game["plies"]]


@kernel
def _turn_score(game: Any) -> float:
    """Gauci and Stanley's. A game that ends early scores its last position for all the turns that are left."""
    position, score = game["positions"][game["plies"]], 160
    for side, sign in ((0, 1), (1, -1)):
        score += sign * (2 * population(position[side]) + population(position[side] & position[KINGS]))
    turns = 1 if game["outcome"] == PLAYING else TURNS - (game["plies"] - 1) // 2
    return float(score * turns + WIN_BONUS * (game["outcome"] == WON))


@kernel
def _mark_legal(game: Any, mask: np.ndarray) -> None:
    own, other, kings, allowed = game["partway"]
    side = np.int64(0)
    jump = jumpers(own, other, kings, side) != 0
    for way in range(4):
        pieces = hoppers(own, other, kings, side, way, jump) & allowed if game["outcome"] == PLAYING else 0
        for square in range(32):
            mask[4 * square + way] = pieces >> BITS[square] & 1


@kernel
def _hop(game: Any, action: Int) -> bool:
    """Says whether the move is complete."""
    partway = game["partway"]
    after = hop(partway[0], partway[1], partway[2], np.int64(0), 1 << BITS[action // 4], action % 4)
    partway[0], partway[1], partway[2], partway[3] = after
    return not after[3]


@kernel
def show(position: np.ndarray, board: np.ndarray) -> None:
    for square in range(32):
        bit = BITS[square]
        worth = KING if position[KINGS] >> bit & 1 else MAN
        board[ROWS[square], COLUMNS[square]] = worth * ((position[0] >> bit & 1) - (position[1] >> bit & 1))
