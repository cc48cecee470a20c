"""The screen as a sheet for each class of colour, and where sheets and actions lie on a substrate."""

from collections.abc import Sequence

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.geometry import Geometry, Layer

CLASSES, ROWS, COLUMNS = 8, 21, 16
CELL_WIDTH = 10  # pixels. Every game's screen is 160 wide, and most are 210 high
FIRE_SHIFT = 0.25  # an action with the button lies this far from the same direction without it


@lean_kernel
def mark_cells(screen: np.ndarray, seen: np.ndarray, cells: np.ndarray) -> None:
    """From palette indices (height, 160) to `cells` (ROWS, COLUMNS), each with a bit for every class that it has.

    A pixel's class is half its index, modulo 8. `seen` has room for a byte for each column of pixels.
    """
    for row in range(ROWS):
        for x in range(len(seen)):
            seen[x] = 0
        for y in range(row * len(screen) // ROWS, (row + 1) * len(screen) // ROWS):
            for x in range(len(seen)):
                seen[x] |= np.uint8(1) << ((screen[y, x] >> np.uint8(1)) & np.uint8(CLASSES - 1))
        for column in range(COLUMNS):
            classes = 0
            for x in range(CELL_WIDTH):
                classes |= seen[np.uint64(column * CELL_WIDTH + x)]
            cells[row, column] = classes


@lean_kernel
def fill_sheets(cells: np.ndarray, sheets: np.ndarray) -> None:
    """From `cells` (frames, ROWS, COLUMNS) to `sheets` (CLASSES, ROWS, COLUMNS): 1 where any frame has that class."""
    for row in range(ROWS):
        for column in range(COLUMNS):
            classes = 0
            for frame in range(len(cells)):
                classes |= cells[frame, row, column]
            for sheet in range(CLASSES):
                sheets[sheet, row, column] = classes >> sheet & 1


def geometry_for(actions: Sequence[str]) -> Geometry:
    """The sheets, one hidden sheet, and each action where it pushes the joystick. Up is toward the screen's top."""
    places = [
        [(plus in name) - (minus in name) for minus, plus in (("LEFT", "RIGHT"), ("UP", "DOWN"))] for name in actions
    ]
    points = (np.array(places) + FIRE_SHIFT * np.array([["FIRE" in name] for name in actions])).tolist()
    return Geometry(
        inputs=Layer(sheet=(ROWS, COLUMNS), frames=CLASSES),
        hidden=(Layer(sheet=(ROWS, COLUMNS)),),
        outputs=Layer(points=points),
        separate_sheets=True,
    )
