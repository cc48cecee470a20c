"""The moves of English draughts.

A position is three bitboards: each side's pieces, and the kings of both. Square ``s``, counted from side 0's back
row, is bit ``s + s // 8``. The unused bits stop a step off the board's edge, so that every step is a shift by 4 or 5.
"""

import numpy as np

from phenogym.compiled import Int, kernel

BITS = np.array([square + square // 8 for square in range(32)])
ROWS = 7 - np.arange(32) // 4
COLUMNS = 2 * (3 - np.arange(32) % 4) + np.arange(32) // 4 % 2
"""Where each square is in a picture with side 0 at the bottom."""
SHIFTS = (5, 4, -4, -5)  # up and left, up and right, down and left, down and right
KINGS = 2
BOARD = int((1 << BITS).sum())
FAR_ROWS = (int((1 << BITS[28:]).sum()), int((1 << BITS[:4]).sum()))
START = np.array([(1 << BITS[:12]).sum(), (1 << BITS[20:]).sum(), 0])
MOST_MOVES = 128


@kernel
def shifted(pieces: Int, shift: Int) -> Int:
    return (pieces << shift if shift > 0 else pieces >> -shift) & BOARD


@kernel
def hoppers(own: Int, other: Int, kings: Int, side: Int, way: Int, jump: bool | np.bool_) -> Int:
    """The pieces that can step, or jump, one way."""
    back = -SHIFTS[way]
    able, free = own if way // 2 == side else own & kings, shifted(BOARD & ~(own | other), back)
    return able & (shifted(free & other, back) if jump else free)


@kernel
def jumpers(own: Int, other: Int, kings: Int, side: Int) -> Int:
    pieces: Int = 0
    for way in range(4):
        pieces |= hoppers(own, other, kings, side, way, np.bool_(True))
    return pieces


@kernel
def hop(own: Int, other: Int, kings: Int, side: Int, piece: Int, way: Int) -> tuple[Int, Int, Int, Int]:
    """The position after a legal step or jump, and the piece if it must jump on. Being crowned ends a move."""
    target = shifted(piece, SHIFTS[way])
    taken = target & other
    if taken:
        target = shifted(target, SHIFTS[way])
    crowned = target & FAR_ROWS[side] if not piece & kings else 0
    kings = kings & ~(taken | piece) | (target if piece & kings else crowned)
    own, other = own ^ piece ^ target, other ^ taken
    return own, other, kings, target & jumpers(own, other, kings, side) if taken and not crowned else 0


@kernel
def successors(position: np.ndarray, side: Int, moves: np.ndarray, pending: np.ndarray) -> int:
    """Write the position after each whole move into `moves`, and return their number. `pending` is (MOST_MOVES, 4)."""
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = position[side], position[1 - side], position[KINGS], -1
    jump, count, waiting = jumpers(position[side], position[1 - side], position[KINGS], side) != 0, 0, 1
    while waiting:
        waiting -= 1
        own, other, kings, allowed = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2], pending[waiting, 3]
        for way in range(4):
            pieces = hoppers(own, other, kings, side, way, jump) & allowed
            while pieces:
                after = hop(own, other, kings, side, pieces & -pieces, way)
                pieces &= pieces - 1
                if after[3]:
                    pending[waiting, 0], pending[waiting, 1], pending[waiting, 2], pending[waiting, 3] = after
                    waiting += 1
                elif count < MOST_MOVES:
                    moves[count, side], moves[count, 1 - side], moves[count, KINGS] = after[0], after[1], after[2]
                    count += 1
    return count


@kernel
def population(pieces: Int) -> int:
    count = 0
    while pieces:
        pieces, count = pieces & (pieces - 1), count + 1
    return count
