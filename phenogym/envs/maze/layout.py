"""A maze's walls, start, goal and waypoints, and the TOML file that holds them."""

import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from phenogym.envs.maze.text import is_maze_text, maze_table
from phenogym.errors import InputError, unknown
from phenogym.settings import ASSETS, Settings, listed, parse_toml, read_text

BUILT_IN = ("risi", "hard", "medium")
MAX_WALLS = 2_000
MAX_LAYOUTS, MAX_WALLS_IN_ALL = 1_000, 50_000  # in a list, which is stored with every policy
SUFFIXES = (".toml", ".txt", "")
MAX_WAYPOINTS = 60  # they are marked in the bits of one integer

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=2)]
Wall = Annotated[tuple[Coordinate, ...], Field(min_length=4, max_length=4)]


class Layout(Settings):
    """x points right and y down. A heading of 0° is along x, and 90° along y."""

    start: Point
    heading: Coordinate = 0.0
    goal: Point
    walls: Annotated[tuple[Wall, ...], Field(max_length=MAX_WALLS)]
    waypoints: Annotated[tuple[Point, ...], Field(max_length=MAX_WAYPOINTS)] = ()
    distance_scale: Annotated[float, Field(ge=1)] | None = None
    """The distance to the next waypoint that costs a whole point. By default, the maze's diagonal."""

    def wall_array(self) -> np.ndarray:
        """(walls, 4): x1, y1, x2, y2."""
        return np.array(self.walls, np.float64).reshape(-1, 4)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The top-left and bottom-right corners of all that is in the maze."""
        points = np.vstack([self.wall_array().reshape(-1, 2), self.start, self.goal, *self.waypoints])
        return points.min(axis=0), points.max(axis=0)

    @property
    def pose(self) -> tuple[float, ...]:
        """The robot's first x, y and heading in radians."""
        return (*self.start, math.radians(self.heading))

    @property
    def scale(self) -> float:
        return self.distance_scale or max(math.dist(*self.bounds()), 1.0)

    @property
    def start_clearance(self) -> float:
        """The distance from the start to the nearest wall."""
        walls = self.wall_array()
        offset, along = self.start - walls[:, :2], walls[:, 2:] - walls[:, :2]
        share = np.clip((offset * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12), 0, 1)
        return float(np.linalg.norm(offset - share[:, None] * along, axis=1).min(initial=np.inf))


def load_layout(source: Any) -> Layout:
    """A layout from a built-in name, the path of a TOML file or of one of Lehman's, or a TOML file's table."""
    if isinstance(source, Layout):
        return source
    if isinstance(source, dict):
        return Layout.parse(source, "maze key")
    if not isinstance(source, str | Path):
        raise InputError(f"give one of {', '.join(BUILT_IN)} or the path of a TOML file, not {source!r}.")
    path = ASSETS / "mazes" / f"{source}.toml" if source in BUILT_IN else Path(source)
    if not path.suffix and not path.is_file():
        raise InputError(f"{unknown('maze', str(source), BUILT_IN)} There is no such file or folder either.")
    text = read_text(path)
    table = None if is_maze_text(text) else parse_toml(text, path)
    try:
        return Layout.parse(maze_table(text) if table is None else table, "maze key")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def load_layouts(source: Any) -> tuple[Layout, ...]:
    """From a list of what `load_layout` takes, or from one such. A folder stands for its files, in order of name."""
    if isinstance(source, str) and source.strip().startswith("["):
        source = [one.strip("\"'") for one in listed(source.strip())]
    sources = [one for part in (source if isinstance(source, list | tuple) else [source]) for one in _within(part)]
    if not 0 < len(sources) <= MAX_LAYOUTS:
        raise InputError(f"it has {len(sources):,} mazes. Give from 1 to {MAX_LAYOUTS:,}.")
    layouts, walls = [], 0
    for one in sources:
        layouts.append(load_layout(one))
        if (walls := walls + len(layouts[-1].walls)) > MAX_WALLS_IN_ALL:
            raise InputError(f"the mazes have over {MAX_WALLS_IN_ALL:,} walls in all. Give fewer.")
    return tuple(layouts)


def _within(source: Any) -> list[Any]:
    if not isinstance(source, str | Path) or source in ("", *BUILT_IN) or not Path(source).expanduser().is_dir():
        return [source]
    shown = (path for path in Path(source).expanduser().iterdir() if path.is_file() and not path.name.startswith("."))
    if not (files := sorted(path for path in shown if path.suffix.lower() in SUFFIXES)):
        raise InputError(f"the folder {source} has no mazes. Put .toml or .txt files in it.")
    return files
