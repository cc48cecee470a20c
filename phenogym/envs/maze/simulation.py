"""The parts of a maze simulation that do not depend on the robot."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from gymnasium import spaces
from pydantic import BeforeValidator, Field

from phenogym.envs.maze.layout import Layout, load_layout
from phenogym.envs.maze.physics import HEADING, RADAR_SLICES, SCRATCH_ROWS, STATE_COLUMNS, X, Y, add_noise
from phenogym.envs.simulation import Backdrop, Generators, Simulation
from phenogym.errors import InputError
from phenogym.geometry import Geometry, Layer
from phenogym.settings import Settings

if TYPE_CHECKING:
    from phenogym.envs.maze.drawing import MazePainter


class RobotOptions(Settings):
    start_jitter: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    """The start is drawn uniformly from a disc of this radius."""
    heading_jitter: Annotated[float, Field(ge=0, le=180)] = 0.0
    """The first heading is drawn uniformly from this many degrees to either side."""
    sensor_noise: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The standard deviation of Gaussian noise on each rangefinder reading."""


class MazeOptions(RobotOptions):
    layout: Annotated[Layout, BeforeValidator(load_layout)]
    """A built-in maze, or the path of a TOML file."""


class MazeSimulation(Simulation):
    options: RobotOptions
    walls: np.ndarray
    is_light = True
    radius: ClassVar[float]
    goal_radius: ClassVar[float]
    ray_angles: ClassVar[tuple[float, ...]]
    ray_reach: ClassVar[float]
    motors: ClassVar[int]

    def __init__(self, options: Any, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        rays = len(self.ray_angles)
        self.observation_space = spaces.Box(0, 1, (rays + RADAR_SLICES,), np.float32)
        self.action_space = spaces.Box(0, 1, (self.motors,), np.float32)
        self.observation_names = [f"wall at {math.degrees(angle):z.0f}°".replace("-", "−") for angle in self.ray_angles]
        self.observation_names += [f"goal {side}" for side in ("in front", "to the right", "behind", "to the left")]
        self.is_noisy = bool(options.start_jitter or options.heading_jitter or options.sensor_noise)
        self.geometry = _geometry(rays, self.motors)
        self.observations = np.zeros((lanes, rays + RADAR_SLICES), np.float32)
        self.goals = np.zeros((lanes, 2))
        self.state = np.zeros((lanes, STATE_COLUMNS))
        self.scratch = np.zeros((SCRATCH_ROWS, lanes))
        self.solved = np.zeros(lanes, np.bool_)
        self._noise_streams = np.zeros(lanes, np.uint64)
        self._trails: dict[int, list[list[float]]] = {}

    @abstractmethod
    def _place(self, lanes: np.ndarray, generators: Generators) -> None:
        """Put each robot at the start of its maze."""

    @abstractmethod
    def _painter(self, lane: int) -> "MazePainter": ...

    @abstractmethod
    def _advance(self, lanes: np.ndarray, actions: np.ndarray, moving: bool) -> None:
        """Call the robot's kernel. Unless `moving`, it only senses."""

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        self.state[lanes] = 0
        self._place(lanes, generators)
        self.solved[lanes] = False
        if self.is_noisy:
            self._jitter(lanes, generators)
        if self.watched:
            self._trails |= {lane: [] for lane in lanes}
        self._advance(lanes, np.zeros((0, self.motors), np.float32), moving=False)
        self._after_sensing(lanes)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        self._advance(lanes, actions, moving=True)
        self._after_sensing(lanes)

    def info(self) -> dict[str, np.ndarray]:
        return {"is_success": self.solved, "behaviour": self.state[:, X : Y + 1]}

    def draw(self, lane: int) -> np.ndarray:
        x, y, heading = self.state[lane, : HEADING + 1]
        return self._painter(lane).frame(x, y, heading, self._trails.get(lane, []), self._marked_waypoints(lane))

    def _marked_waypoints(self, lane: int) -> list[bool]:
        """Whether each waypoint that counts for this robot has been passed."""
        return []

    def _painter_of(self, layout: Layout) -> "MazePainter":
        from phenogym.envs.maze.drawing import MazePainter

        return MazePainter(layout, self.radius, self.goal_radius, self.ray_angles, self.ray_reach)

    def _check_start(self, clearance: float) -> None:
        room = clearance - self.radius
        if room < 0:
            raise InputError(f"The robot starts in a wall. Move start at least {self.radius} from every wall.")
        if self.options.start_jitter > room:
            raise InputError(
                f"start_jitter = {self.options.start_jitter} could put the robot in a wall. "
                f"Use at most {math.floor(room * 10) / 10} in this maze."
            )

    def _jitter(self, lanes: np.ndarray, generators: Generators) -> None:
        for lane in lanes:
            area, turn, swing, stream = generators[lane].random(4).tolist()
            distance = self.options.start_jitter * math.sqrt(area)
            self.state[lane, X] += distance * math.cos(math.tau * turn)
            self.state[lane, Y] += distance * math.sin(math.tau * turn)
            self.state[lane, HEADING] += math.radians(self.options.heading_jitter) * (2 * swing - 1)
            self._noise_streams[lane] = int(stream * 2**53)

    def _after_sensing(self, lanes: np.ndarray) -> None:
        if noise := self.options.sensor_noise:
            add_noise(lanes, self.observations, len(self.ray_angles), noise, self._noise_streams)
        if self.watched:
            for lane in lanes:
                self._trails[lane].append(self.state[lane, X : Y + 1].tolist())


class OneMazeSimulation(MazeSimulation):
    """Every episode is in the same maze."""

    def __init__(self, options: MazeOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.layout, self.deterministic = options.layout, not self.is_noisy
        self._check_start(self.layout.start_clearance)
        self.walls, self.goals[:] = self.layout.wall_array(), self.layout.goal

    def backdrop(self) -> Backdrop:
        return self._only_painter.backdrop()

    def _place(self, lanes: np.ndarray, generators: Generators) -> None:
        self.state[lanes, : HEADING + 1] = self.layout.pose

    def _painter(self, lane: int) -> "MazePainter":
        return self._only_painter

    @cached_property
    def _only_painter(self) -> "MazePainter":
        return self._painter_of(self.layout)


def _geometry(rays: int, motors: int) -> Geometry:
    """Risi and Stanley's substrate: rows of rangefinders, radars, ten interconnected hidden neurons and motors."""
    sensors = (*(Layer.row(rays, -1).points or ()), *(Layer.row(RADAR_SLICES, -1.2).points or ()))
    return Geometry(
        inputs=Layer(points=sensors), hidden=(Layer.row(10, 0),), outputs=Layer.row(motors, 1), recurrent=True
    )
