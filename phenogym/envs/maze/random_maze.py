"""The hard maze's robot, in another maze for each episode."""

import math
from functools import partial
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from phenogym.compiled import lean_kernel
from phenogym.envs.maze.carving import NARROWEST, carve, most_walls
from phenogym.envs.maze.layout import Layout, load_layouts
from phenogym.envs.maze.physics import HEADING
from phenogym.envs.maze.risi import WaypointSimulation
from phenogym.envs.maze.simulation import RobotOptions
from phenogym.envs.simulation import VALIDATION_SEEDS, Generators
from phenogym.errors import InputError

if TYPE_CHECKING:
    from phenogym.envs.maze.drawing import MazePainter

DEFAULT_DIFFICULTY = 2
MOST_HELD = 2**31  # a held maze's number is its maze_seed times this, plus its place; all others are above those
NOWHERE = 1e9  # where the walls lie that fill up a maze with fewer than others


class RandomMazeOptions(RobotOptions):
    difficulty: Annotated[int, Field(ge=1, le=6)] = DEFAULT_DIFFICULTY
    """A maze has this many rooms a side, plus two."""
    layout: Annotated[tuple[Layout, ...], BeforeValidator(load_layouts)] | None = None
    """Your own mazes to draw from, in place of new ones: a list of names or paths, or a folder."""
    mazes: Annotated[int, Field(ge=1, le=MOST_HELD)] | None = None
    """Hold the episodes to this many mazes. Those of a `layout` are its first."""
    maze_seed: Annotated[int, Field(ge=0, lt=MOST_HELD)] = 0
    """Which new mazes those are."""
    unseen: bool = False
    """Play any maze but those. A run validates and tests so."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.layout and self.difficulty != DEFAULT_DIFFICULTY:
            raise ValueError("difficulty is for new mazes, and layout gives your own. Leave one of them out.")
        if self.layout and self.mazes and self.mazes + 2 > len(self.layout):
            raise ValueError(
                f"mazes = {self.mazes} must leave two of the {len(self.layout)} in layout unseen: one to choose the "
                "champion, and one to test it. Use fewer, or leave it out."
            )
        if self.layout and self.unseen and not self.mazes:
            raise ValueError("Without mazes, training sees all of layout, so none is unseen. Say how many it sees.")
        if self.maze_seed and (self.layout or not self.mazes):
            raise ValueError("maze_seed chooses which new mazes are held, so it needs mazes, and no layout.")
        return self


class RandomMazeSimulation(WaypointSimulation):
    Options = RandomMazeOptions
    options: RandomMazeOptions
    judged_with = {"mazes": {"unseen": True}}  # noqa: RUF012

    def __init__(self, options: RandomMazeOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self._side, own = options.difficulty + 2, options.layout or ()
        if not own:
            self._check_start(NARROWEST / 2)
        for place, layout in enumerate(own, 1):
            try:
                self._check_start(layout.start_clearance)
            except InputError as error:
                raise InputError(f"Maze {place} of layout: {error}") from None
        self.deterministic = len(own) == 1 and not self.is_noisy
        most = max((len(layout.walls) for layout in own), default=most_walls(self._side))
        self._lane_walls, self._wall_counts = np.zeros((lanes, most, 4)), np.zeros(lanes, np.int64)
        self._poses, self._maze = np.zeros((lanes, 3)), np.zeros(lanes, np.int64)
        self._columns = np.zeros((most, 4, lanes))
        self._owners = np.full(lanes, -1)  # the lane whose walls each of those columns has
        self._painters: dict[int, MazePainter] = {}

    def layout_of(self, lane: int = 0) -> Layout:
        """The maze of a lane's episode."""
        if self.options.layout:
            return self.options.layout[self._maze[lane]]
        x, y, heading = self._poses[lane].tolist()
        return Layout(
            start=(x, y), heading=math.degrees(heading), goal=self.goals[lane].tolist(),
            walls=self._lane_walls[lane, : self._wall_counts[lane]].tolist(),
            waypoints=self.waypoints[lane, : self.waypoint_counts[lane]].tolist(),
        )  # fmt: skip

    def info(self) -> dict[str, np.ndarray]:
        return super().info() | {"maze": self._maze}

    def _place(self, lanes: np.ndarray, generators: Generators) -> None:
        validates = np.array([int(generators.seeds[lane] or 0) in VALIDATION_SEEDS for lane in lanes], np.bool_)
        for is_validation in (False, True):
            own, draw = lanes[validates == is_validation], partial(_draw_maze, self.options, is_validation)
            self._maze[own] = generators.draws(own, draw, is_last=not self.is_noisy)
        if layouts := self.options.layout:
            for number in np.unique(self._maze[lanes]):
                self._copy(layouts[number], lanes[self._maze[lanes] == number])
        else:
            carve(
                lanes, self._maze[lanes].astype(np.uint64), self._side, self._poses, self._lane_walls,
                self._wall_counts, self.goals, self.waypoints, self.waypoint_counts, self.scales,
            )  # fmt: skip
        self.state[lanes, : HEADING + 1] = self._poses[lanes]
        self._painters = {lane: painter for lane, painter in self._painters.items() if lane not in lanes}

    def _copy(self, layout: Layout, lanes: np.ndarray) -> None:
        self._poses[lanes], self.goals[lanes], self._wall_counts[lanes] = layout.pose, layout.goal, len(layout.walls)
        self._lane_walls[lanes, : len(layout.walls)] = layout.wall_array()
        self.set_waypoints(lanes, layout)

    def _advance(self, lanes: np.ndarray, actions: np.ndarray, moving: bool) -> None:
        most = _gather(lanes, not moving, self._lane_walls, self._wall_counts, self._owners, self._columns)
        self.walls = self._columns[:most]
        super()._advance(lanes, actions, moving)

    def _painter(self, lane: int) -> "MazePainter":
        if lane not in self._painters:
            self._painters[lane] = self._painter_of(self.layout_of(lane))
        return self._painters[lane]


def _draw_maze(options: RandomMazeOptions, is_validation: bool, rng: np.random.Generator) -> int:
    """Its number. A user's unseen mazes are few, so validation has the first half of them, and tests the others."""
    held = options.mazes or 0
    if held and not options.unseen:
        first = 0 if options.layout else options.maze_seed * MOST_HELD
        return int(rng.integers(first, first + held))
    if not options.layout:
        return int(rng.integers(MOST_HELD**2, 2 * MOST_HELD**2))
    end = len(options.layout)
    middle = (held + end) // 2
    return int(rng.integers(*((0, end) if not held else (held, middle) if is_validation else (middle, end))))


@lean_kernel
def _gather(
    lanes: np.ndarray, are_new: bool, walls: np.ndarray, counts: np.ndarray, owners: np.ndarray, columns: np.ndarray
) -> int:
    """Give column i the walls of the i-th lane, unless it has them from the last step. Says how many rows count."""
    most = 0
    if are_new:
        owners[:] = -1
    for i, lane in enumerate(lanes):
        most = max(most, counts[lane])
        if owners[i] != lane:
            owners[i] = lane
            for wall in range(len(columns)):
                for part in range(4):
                    columns[wall, part, i] = walls[lane, wall, part] if wall < counts[lane] else NOWHERE
    return most
