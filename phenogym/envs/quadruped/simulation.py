"""The quadruped's simulation: rules around an engine."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field

from phenogym.compiled.streams import new_streams
from phenogym.envs.quadruped.bullet import BulletEngine
from phenogym.envs.quadruped.engines import Engine, MujocoEngine
from phenogym.envs.quadruped.faults import FaultOptions
from phenogym.envs.quadruped.robot import CONTROL_STEP, FIRST_ANGLE, JOINTS, LEGS, Build, load_model
from phenogym.envs.quadruped.rules import LANE, SENSOR_LIMIT, Conditions, command, judge
from phenogym.envs.simulation import Generators, Simulation, Timeline
from phenogym.envs.window import Viewer
from phenogym.geometry import Geometry, Layer

if TYPE_CHECKING:
    from phenogym.envs.quadruped.drawing import Painter

_REPORTED = ("distance", "coordination", "fell", "jittered", "blew_up")


class QuadrupedOptions(FaultOptions):
    engine: Literal["mujoco", "bullet"] = "mujoco"
    """The simulator: "mujoco", or "bullet" with the extra of that name."""
    time_step: Annotated[float, Field(ge=1e-4, le=CONTROL_STEP)] | None = None
    """Seconds in a step of the physics, shortened if need be to divide the control step."""
    start_jitter: Annotated[float, Field(ge=0, le=20)] = 5.0
    """Each joint starts up to this many degrees from straight."""
    max_reversals: Annotated[int, Field(ge=0, le=10**12)] = 960
    """More changes of direction than this, over all joints, end the episode and forfeit it; 0 for no limit."""
    behaviour: Literal["position", "duty"] = "position"
    """The descriptor for novelty and MAP-Elites: the torso's x and y, or each foot's share of time on the floor."""


class QuadrupedSimulation(Simulation):
    Options = QuadrupedOptions
    options: QuadrupedOptions
    timelines: ClassVar = {"footfall": Timeline("Footfall", tuple(leg.replace("_", " ") for leg in LEGS))}
    geometry = Geometry(inputs=Layer(sheet=(4, 5)), hidden=(Layer(sheet=(4, 5)),), outputs=Layer(sheet=(4, 3)))

    def __init__(self, options: QuadrupedOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.observation_space = spaces.Box(-SENSOR_LIMIT, SENSOR_LIMIT, (5 * len(LEGS),), np.float32)
        self.action_space = spaces.Box(-1, 1, (len(JOINTS),), np.float32)
        self.observations = np.zeros((lanes, 5 * len(LEGS)), np.float32)
        varying = options.faulty_joints and (options.redraw_faults or options.fault == "noise")
        self.deterministic = not (options.start_jitter or varying)
        model = load_model()
        self.engine: Engine = (BulletEngine if options.engine == "bullet" else MujocoEngine)(
            model, lanes, options.time_step
        )
        if options.engine == "bullet":
            self.max_lanes = 1  # worlds are large, and take turns
        self._build, self._start = Build.of(model), model.qpos0.copy()
        onset = math.ceil(options.fault_onset / CONTROL_STEP - 1e-6)
        self._conditions = Conditions(options.kind, onset, options.max_reversals)
        self._faults = options.draw(np.random.default_rng(options.fault_seed))
        self._states, self._streams = np.zeros(lanes, LANE), np.zeros(lanes, np.uint64)

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        states, poses = np.zeros(len(lanes), LANE), np.tile(self._start, (len(lanes), 1))
        states["faulty"], states["sizes"] = self._faults
        for row, lane in enumerate(() if self.deterministic else lanes):
            rng = generators[lane]
            poses[row, FIRST_ANGLE:] += np.radians(self.options.start_jitter) * rng.uniform(-1, 1, len(JOINTS))
            self._streams[lane] = new_streams(rng, 1)[0]
            if self.options.redraw_faults:
                states["faulty"][row], states["sizes"][row] = self.options.draw(rng)
        self._states[lanes] = states
        self.engine.reset(lanes, poses)
        self._judge(lanes)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        command(lanes, actions, self._conditions, self._states, self._streams, self.engine.poses, self.engine.targets)
        self.engine.step(lanes)
        self._judge(lanes)

    def info(self) -> dict[str, np.ndarray]:
        states = self._states
        switches = {"footfall": states["touching"] > 0, "faulty": states["failing"] > 0}
        is_duty = self.options.behaviour == "duty"
        behaviour = states["stance"] / (states["steps"][:, None] + 1) if is_duty else states["place"][:, :2]
        return {name: states[name] for name in _REPORTED} | switches | {"behaviour": behaviour}

    def draw(self, lane: int) -> np.ndarray:
        state = self._states[lane]
        caption = f"{state['steps'] * CONTROL_STEP:.1f} s   {state['distance']:.2f} m"
        if count := int(state["failing"].sum()):
            caption += f"   red: {count} {self.options.fault} fault{'s' * (count > 1)}"
        return self._painter.frame(self.engine.poses[lane], state["failing"] > 0, caption)

    def open_window(self, title: str, fps: float) -> Viewer:
        from phenogym.envs.quadruped.viewer import MujocoViewer, has_display

        if not has_display():  # Gymnasium's checker tries every render mode, on servers too
            return super().open_window(title, fps)
        return MujocoViewer(fps, lambda: (self.engine.poses[0], self._states["failing"][0] > 0))

    def close(self) -> None:
        self.engine.close()

    def _judge(self, lanes: np.ndarray) -> None:
        judge(
            lanes, self._conditions, self._build, self._states, self.engine.poses,
            self.observations, self.rewards, self.ended,
        )  # fmt: skip

    @cached_property
    def _painter(self) -> "Painter":
        from phenogym.envs.quadruped.drawing import Painter

        return Painter()
