"""English draughts on a grid of numbers, and a search with no pruning. Positive pieces move up; a king is ±2."""


def moves(board, sign):
    """The boards after each move. A board maps (row, column) to a piece."""
    own = [place for place, piece in board.items() if piece * sign > 0]
    jumps = [after for place in own for after in _jumps(board, place)]
    return jumps or [_moved(board, place, to) for place in own for to, _ in _ways(board, place) if _free(board, to)]


def minimax(board, sign, depth, value, ply=0):
    """For the positive side."""
    if ply == depth:
        return value(board)
    values = [minimax(after, -sign, depth, value, ply + 1) for after in moves(board, sign)]
    return (max if sign > 0 else min)(values, default=-sign * (1e6 - ply))


def _ways(board, place):
    piece, (row, column) = board[place], place
    ways = [(down, right) for down in ((-1, 1) if abs(piece) == 2 else (-piece,)) for right in (-1, 1)]
    return [((row + down, column + right), (row + 2 * down, column + 2 * right)) for down, right in ways]


def _free(board, place):
    return min(place) >= 0 and max(place) < 8 and place not in board


def _moved(board, place, to, taken=None):
    piece = board[place]
    rest = {other: board[other] for other in board if other not in (place, taken)}
    return rest | {to: 2 * piece if (piece, to[0]) in ((1, 0), (-1, 7)) else piece}


def _jumps(board, place):
    ends = []
    for over, to in _ways(board, place):
        if board.get(over, 0) * board[place] < 0 and _free(board, to):
            after = _moved(board, place, to, over)
            ends += (after[to] == board[place] and _jumps(after, to)) or [after]
    return ends
