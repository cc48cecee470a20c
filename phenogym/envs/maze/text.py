"""The text files of Lehman's maze programs: numbers alone, with a wall on each of the last lines."""

import re
from typing import Any

from phenogym.errors import InputError


def is_maze_text(text: str) -> bool:
    return bool(re.match(r"[-+.]?\d[^=\n]*(\n|$)", _uncommented(text).lstrip()))


def maze_table(text: str) -> dict[str, Any]:
    """What the same maze has in TOML.

    The numbers are the count of walls, the start, the heading, the goal, and the walls. Lehman's later files have two
    more before the count, a switch and a limit on steps, and a second point after the goal. Those are not used.
    """
    numbers: list[float] = []
    for line_number, line in enumerate(_uncommented(text).splitlines(), 1):
        try:
            numbers += map(float, line.split())
        except ValueError:
            raise InputError(f"line {line_number} is {line!r:.60}. Write numbers, with spaces between them.") from None
    for skipped, first_wall in ((0, 6), (2, 10)):
        if len(numbers) >= first_wall and len(numbers) == first_wall + 4 * numbers[skipped]:
            x, y, heading, *goal = numbers[skipped + 1 : skipped + 6]
            walls = [numbers[at : at + 4] for at in range(first_wall, len(numbers), 4)]
            return {"start": [x, y], "heading": heading, "goal": goal, "walls": walls}
    raise InputError(
        f"it begins with a count of {numbers[0]:g} walls, and has numbers for {max(len(numbers) - 6, 0) / 4:g}. "
        "Write the count, the start, the heading, the goal, and then x1 y1 x2 y2 for each wall."
    )


def _uncommented(text: str) -> str:
    return re.sub(r"#[^\r\n]*", "", text)
