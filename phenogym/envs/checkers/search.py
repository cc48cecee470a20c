"""Alpha-beta search that pauses at each leaf, so that a policy can be the one who values it."""

from typing import Any

import numpy as np

from phenogym.compiled import Int, kernel
from phenogym.envs.checkers.rules import BITS, COLUMNS, FAR_ROWS, KINGS, MOST_MOVES, ROWS, population, successors

MOST_PLIES = 8
LOST = -1e6
CENTRE = int((1 << BITS[(abs(ROWS - 3.5) < 1) & (abs(COLUMNS - 3.5) < 2)]).sum())
FAR_HALVES = (int((1 << BITS[16:]).sum()), int((1 << BITS[:16]).sum()))
SEARCH = np.dtype(
    [
        ("moves", "<i8", (MOST_PLIES, MOST_MOVES, 3)),
        ("pending", "<i8", (MOST_MOVES, 4)),
        *((name, "<i8", (MOST_PLIES,)) for name in ("count", "tried")),
        *((name, "<f8", (MOST_PLIES,)) for name in ("alpha", "beta")),
        *((name, "<i8") for name in ("ply", "depth", "side", "barred", "best")),
    ]
)


@kernel
def begin(search: Any, position: np.ndarray, side: Int, depth: Int, barred: Int) -> Int:
    """Returns the number of moves. The move `barred`, unless that is −1, is not considered."""
    search["count"][0] = successors(position, side, search["moves"][0], search["pending"])
    search["tried"][0], search["alpha"][0], search["beta"][0] = 0, -np.inf, np.inf
    search["ply"], search["depth"], search["side"], search["barred"], search["best"] = 0, depth, side, barred, 0
    return search["count"][0]


@kernel
def descend(search: Any) -> bool:
    """Go on to the next `leaf`. False once the search is over, and ``best`` is the first of the best moves."""
    count, tried, alpha, beta = search["count"], search["tried"], search["alpha"], search["beta"]
    while True:
        ply = search["ply"]
        if ply == 0 and tried[0] == search["barred"]:
            tried[0] += 1
        if tried[ply] >= count[ply] or alpha[ply] >= beta[ply]:
            if ply == 0:
                return False
            search["ply"] = ply - 1
            _back_up(search, -(alpha[ply] if count[ply] else LOST + ply))
        elif ply + 1 == search["depth"]:
            return True
        else:
            mover = (search["side"] + ply + 1) % 2
            count[ply + 1] = successors(leaf(search), mover, search["moves"][ply + 1], search["pending"])
            tried[ply + 1], alpha[ply + 1], beta[ply + 1], search["ply"] = 0, -beta[ply], -alpha[ply], ply + 1


@kernel
def leaf(search: Any) -> np.ndarray:
    return search["moves"][search["ply"], search["tried"][search["ply"]]]


@kernel
def value_leaf(search: Any, value: float) -> None:
    """`value` is for the side that searches."""
    _back_up(search, -value if search["ply"] % 2 else value)


@kernel
def _back_up(search: Any, value: float) -> None:
    ply = search["ply"]
    if value > search["alpha"][ply]:
        search["alpha"][ply] = value
        if ply == 0:
            search["best"] = search["tried"][0]
    search["tried"][ply] += 1


@kernel
def heuristic(position: np.ndarray, side: Int) -> float:
    """Material as in Fierz's Simple Checkers, where a lead counts for more as pieces go; and small terms of ours."""
    lead, total, placing = 0, 0, 0
    for player in range(2):
        sign, kings = 1 if player == side else -1, position[player] & position[KINGS]
        men = position[player] ^ kings
        material = 100 * population(men) + 130 * population(kings)
        lead, total = lead + sign * material, total + material
        placing += sign * (3 * population(men & FAR_ROWS[1 - player]) + population(men & FAR_HALVES[player]))
        placing += sign * 2 * population(position[player] & CENTRE)
    return lead + 250 * lead / total + placing


@kernel
def heuristic_move(search: Any, position: np.ndarray, side: Int, depth: Int, barred: Int) -> Int:
    """The place of the move in ``search["moves"][0]``, or −1 if there is none."""
    if begin(search, position, side, depth, barred) < 2:
        return search["count"][0] - 1
    while descend(search):
        value_leaf(search, heuristic(leaf(search), side))
    return search["best"]
