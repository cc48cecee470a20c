"""A legged robot's simulation: rules around an engine."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from gymnasium import spaces
from pydantic import BeforeValidator, Field

from phenogym.compiled import Call, bound
from phenogym.compiled.streams import new_streams
from phenogym.envs.faults import KINDS, FaultOptions, Faults, FaultSource
from phenogym.envs.legged import rules
from phenogym.envs.legged.engines.base import Engine
from phenogym.envs.legged.engines.bullet import BulletEngine
from phenogym.envs.legged.engines.compiled import CompiledEngine
from phenogym.envs.legged.engines.mujoco import MujocoEngine
from phenogym.envs.legged.mjcf import robot_source
from phenogym.envs.legged.robot import CONTROL_STEP, robot_of
from phenogym.envs.legged.survey import PART, surveyor
from phenogym.envs.legged.tree import FIRST_ANGLE
from phenogym.envs.simulation import Generators, Simulation, Timeline
from phenogym.envs.varying import WRITES, Varying, reads
from phenogym.envs.window import Viewer
from phenogym.geometry import Geometry, Layer

if TYPE_CHECKING:
    from phenogym.envs.legged.drawing import Painter

ENGINES: dict[str, type[Engine]] = {"mujoco": MujocoEngine, "compiled": CompiledEngine, "bullet": BulletEngine}
USUAL_SIZES = {"offset": 20.0, "noise": 25.0, "locked": 0.0, "weak": 0.6}
REVERSALS_PER_MOTOR = 80
_REPORTED = ("distance", "fell", "jittered", "blew_up")


class QuadrupedOptions(FaultOptions):
    engine: Literal["mujoco", "compiled", "bullet"] = "mujoco"
    """The simulator: "mujoco", our own faster "compiled", or "bullet" with the extra of that name."""
    time_step: Annotated[float, Field(ge=1e-4, le=CONTROL_STEP)] | None = None
    """Seconds in a step of the physics, shortened if need be to divide the control step."""
    start_jitter: Annotated[float, Field(ge=0, le=20)] = 5.0
    """Each joint starts up to this many degrees from its first pose."""
    random_direction: bool = False
    """The robot starts facing any way, and only its travel along x counts, where its yaw is 0."""
    friction: Annotated[Varying, reads(Annotated[float, Field(ge=0.01, le=10)]), WRITES] | None = None
    """The floor's coefficient of friction, in place of the robot's file's."""
    load: Annotated[Varying, reads(Annotated[float, Field(ge=0, le=1000)]), WRITES] | None = None
    """Kilograms that the torso carries."""
    max_reversals: Annotated[int, Field(ge=0, le=10**12)] | None = None
    """More changes of direction than this for each 300 steps end the episode and forfeit it; 0 for no limit. By
    default 80 for each motor."""
    behaviour: Literal["position", "duty"] = "position"
    """The descriptor for novelty and MAP-Elites: the torso's x and y, or each foot's share of time on the floor."""


class LeggedOptions(QuadrupedOptions):
    robot: Annotated[str, BeforeValidator(robot_source)] = "quadruped"
    """The name "quadruped" or "hexapod", or the path of an MJCF file."""


class _Start(NamedTuple):
    """All that an episode draws."""

    pose: np.ndarray
    stream: np.uint64
    faults: Faults
    friction: float | None
    load: float | None


class LeggedSimulation(Simulation):
    Options: ClassVar[type[QuadrupedOptions]] = LeggedOptions
    options: QuadrupedOptions

    def __init__(self, options: QuadrupedOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.robot = robot = robot_of(getattr(options, "robot", "quadruped"))
        motors, legs = len(robot.motors), len(robot.legs)
        self.geometry = self.geometry or robot.geometry
        names = tuple(leg.name for leg in robot.legs)
        self.timelines = {"footfall": Timeline("Footfall", names, "faulty", "the faults begin")}
        self.observation_space = spaces.Box(-rules.SENSOR_LIMIT, rules.SENSOR_LIMIT, (robot.sense_count,), np.float32)
        self.action_space = spaces.Box(-1, 1, (motors,), np.float32)
        self.observation_names, self.action_names = robot.sense_names, robot.joint_names
        self.observations = np.zeros((lanes, robot.sense_count), np.float32)
        self._faults = FaultSource(options, robot.joint_names, USUAL_SIZES, math.radians(1), CONTROL_STEP)
        is_drawn = any(one and one.varies for one in (options.friction, options.load))
        is_drawn |= options.random_direction
        self.deterministic = not (options.start_jitter or self._faults.varies or self._faults.is_noisy or is_drawn)
        self.engine = ENGINES[options.engine](robot, lanes, options.time_step)
        self.max_lanes = self.engine.max_lanes
        self._states, self._streams = np.zeros(lanes, rules.LANE), np.zeros(lanes, np.uint64)
        self._joints, self._legs = np.zeros((lanes, motors), rules.JOINT), np.zeros((lanes, legs), rules.LEG)
        self._parts, self._products = np.zeros((lanes, legs + 1), PART), np.zeros((lanes, legs, legs))
        self._actions = np.zeros((lanes, motors), np.float32)

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        if not len(lanes):
            return
        poses, self._streams[lanes], faults, friction, load = zip(*generators.draws(lanes, self._draw), strict=True)
        states, joints, options = self._states, self._joints, self.options
        states[lanes] = joints[lanes] = self._legs[lanes] = self._products[lanes] = 0
        drawn = zip(*faults, strict=True)
        joints["faulty"][lanes], joints["size"][lanes], states["fault"][lanes], states["onset"][lanes] = drawn
        lanes = np.ascontiguousarray(lanes, np.int64)
        self.engine.reset(
            lanes, np.array(poses), np.array(friction) if options.friction else None,
            np.array(load) if options.load else None,
        )  # fmt: skip
        for code, arguments in self._calls[1:]:
            code(lanes, *arguments)

    def _draw(self, rng: np.random.Generator) -> _Start:
        options, pose = self.options, self.robot.start.copy()
        angles = pose[FIRST_ANGLE:]
        angles += np.radians(options.start_jitter) * rng.uniform(-1, 1, len(angles))
        angles.clip(*self.robot.stops.T, out=angles)
        stream, faults = new_streams(rng, 1)[0], self._faults.draw(rng)
        friction, load = (one.draw(rng) if one else None for one in (options.friction, options.load))
        if options.random_direction:  # the torso's quaternion is turned about the vertical
            half, (w, x, y, z) = rng.uniform(-math.pi, math.pi) / 2, pose[3:FIRST_ANGLE].tolist()
            pose[3:FIRST_ANGLE] = math.cos(half) * np.array([w, x, y, z]) + math.sin(half) * np.array([-z, -y, x, w])
        return _Start(pose, stream, faults, friction, load)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        lanes, ((command, arguments), *after) = np.ascontiguousarray(lanes, np.int64), self._calls
        self._actions[: len(actions)] = actions
        command(lanes, *arguments)
        self.engine.step(lanes)
        for code, arguments in after:
            code(lanes, *arguments)

    @cached_property
    def _calls(self) -> list[Call]:
        """The kernel that comes before the engine's step, and those after it."""
        robot, poses, limit = self.robot, self.engine.poses, self.options.max_reversals
        limit = REVERSALS_PER_MOTOR * len(robot.motors) if limit is None else limit
        states, joints, parts, targets = self._states, self._joints, self._parts, self.engine.targets
        return [
            bound(rules.command, self._actions, robot.motors, states, joints, self._streams, poses, targets),
            surveyor(robot, poses, parts),
            bound(rules.judge, limit, self.options.random_direction, states, poses, parts, self.rewards, self.ended),
            bound(
                rules.sense, robot.motors, *robot.senses, states, joints, self._legs, self._products, poses, parts,
                self.observations,
            ),
        ]  # fmt: skip

    def info(self) -> dict[str, np.ndarray]:
        states, coordination = self._states, np.empty(len(self._states))
        rules.coordinate(self._products, coordination)
        is_duty = self.options.behaviour == "duty"
        behaviour = self._legs["stance"] / (states["steps"][:, None] + 1) if is_duty else states["place"][:, :2]
        own = {"coordination": coordination, "footfall": self._legs["touching"], "faulty": self._failing()}
        return {name: states[name] for name in _REPORTED} | own | {"behaviour": behaviour}

    def _failing(self) -> np.ndarray:
        return self._joints["faulty"] & self._states["failing"][:, None]

    def draw(self, lane: int) -> np.ndarray:
        state, failing = self._states[lane], self._failing()[lane]
        caption = f"{state['steps'] * CONTROL_STEP:.1f} s   {state['distance']:.2f} m"
        if count := int(failing.sum()):
            caption += f"   red: {count} {KINDS[state['fault']]} fault{'s' * (count > 1)}"
        return self._painter.frame(self.engine.poses[lane], failing, caption)

    def open_window(self, title: str, fps: float) -> Viewer:
        from phenogym.envs.legged.viewer import MujocoViewer, has_display

        if not has_display():  # Gymnasium's checker tries every render mode, on servers too
            return super().open_window(title, fps)
        return MujocoViewer(self.robot, fps, lambda: (self.engine.poses[0], self._failing()[0]))

    def close(self) -> None:
        self.engine.close()

    @cached_property
    def _painter(self) -> "Painter":
        from phenogym.envs.legged.drawing import Painter

        return Painter(self.robot)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_calls"}


class QuadrupedSimulation(LeggedSimulation):
    """With the published substrate, which has a row for each leg."""

    Options = QuadrupedOptions
    geometry = Geometry(inputs=Layer(sheet=(4, 5)), hidden=(Layer(sheet=(4, 5)),), outputs=Layer(sheet=(4, 3)))
