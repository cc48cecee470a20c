"""The task of designing a body: one step, whose action is the body and whose reward is how far it goes."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field, field_validator

from phenogym.envs.simulation import Generators, Simulation
from phenogym.envs.softbot.bodies import Grid, central_piece, connections, cropped
from phenogym.envs.softbot.designed import BEHAVIOUR_NAMES, EXPORTS, exported
from phenogym.envs.softbot.drawing import draw_design, draw_lattice
from phenogym.envs.softbot.pace import is_hopeless
from phenogym.envs.softbot.physics import COUNTER_MUSCLE, MUSCLE
from phenogym.envs.softbot.trial import Trial

FRAMES_PER_CYCLE, MOST_FRAMES = 11, 600
REMEMBERED = 2_048  # bodies, in each process


class DesignOptions(Trial):
    size: Grid = (10, 10, 10)
    """Voxels along each side of the grid, or [x, y, z]; up to 32. The longest side is a body length."""
    protocol: Literal["floor", "2013"] = "floor"
    """"floor" sets the body down and counts horizontal travel; in "2013" it drops from where it lies, which counts."""
    cost: Literal["none", "voxels", "muscles", "connections"] = "none"
    """What to charge for: the reward is multiplied by 1 − (count / the most that the grid holds) ^ cost_exponent."""
    cost_exponent: Annotated[float, Field(gt=0, le=100)] = 1.0
    """See cost."""

    @field_validator("protocol", mode="before")
    @classmethod
    def _as_text(cls, protocol: Any) -> str:
        return str(protocol)

    def trial(self) -> Trial:
        values = {name: getattr(self, name) for name in Trial.model_fields}
        return Trial(**values | ({"settle": 0} if self.protocol == "2013" else {}))

    def placed(self, body: np.ndarray) -> np.ndarray:
        """The body as its trial begins, over the floor."""
        gap = int(np.nonzero(body)[2].min()) if self.protocol == "2013" else 0
        return np.pad(cropped(body), ((0, 0), (0, 0), (gap, 0)))

    def lengths(self, displacement: np.ndarray) -> float:
        """The distance that counts, in body lengths."""
        counted = displacement if self.protocol == "2013" else displacement[:2]
        return float(np.linalg.norm(counted)) / max(self.size)


class DesignSimulation(Simulation):
    Options = DesignOptions
    options: DesignOptions
    deterministic = True
    exports = EXPORTS
    behaviour_names = BEHAVIOUR_NAMES
    max_lanes = 2  # bodies take turns, and differ widely in cost

    def __init__(self, options: DesignOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        axes = (np.linspace(-1, 1, side) if side > 1 else [0] for side in options.size)
        places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=3)
        seen = np.concatenate([places, np.linalg.norm(places, axis=3, keepdims=True)], axis=3).astype(np.float32)
        self.observation_space = spaces.Box(-1, 2, seen.shape, np.float32)
        self.action_space = spaces.MultiDiscrete(np.full(options.size, COUNTER_MUSCLE + 1))
        self.observations = np.tile(seen, (lanes, 1, 1, 1, 1))
        self._trial = options.trial()
        self._most = self._counts(np.full(options.size, MUSCLE))
        self._bodies = np.zeros((lanes, *options.size), np.uint8)
        self._distances, self._behaviours = np.zeros(lanes), np.zeros((lanes, 2))
        self._reasons = np.full(lanes, "", object)

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        self._bodies[lanes] = self._distances[lanes] = self._behaviours[lanes] = 0
        self._reasons[lanes] = ""

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        options = self.options
        for lane in lanes:
            self._bodies[lane] = body = central_piece(actions[lane])
            counts = self._counts(body)
            paid = 1 - (counts[options.cost] / max(self._most[options.cost], 1)) ** options.cost_exponent
            self._reasons[lane], self._distances[lane] = self._judge(body, counts, paid)
            self.rewards[lane] = self._distances[lane] * paid
            self._behaviours[lane] = counts["voxels"] / body.size, counts["muscles"] / max(counts["voxels"], 1)
        self.ended[lanes] = True

    def info(self) -> dict[str, np.ndarray]:
        return {
            "distance": self._distances,
            "reason": self._reasons,
            "blew_up": self._reasons == "diverged",
            "body": self._bodies,
            "behaviour": self._behaviours,
        }

    def draw(self, lane: int) -> np.ndarray:
        """The design, at rest."""
        body = self._bodies[lane]
        caption = self._reasons[lane] or (f"{self._distances[lane]:.2f} body lengths" if body.any() else "")
        return draw_design(body, caption)

    def footage(self, lane: int) -> Iterator[np.ndarray]:
        body, trial = self._bodies[lane], self._trial
        if not body.any() or self._reasons[lane]:
            return
        rate, start = min(FRAMES_PER_CYCLE, max(int(MOST_FRAMES / max(trial.cycles, 1)), 1)), None
        for moment, lattice in enumerate(trial.course(self.options.placed(body), rate)):
            start = lattice.centre if start is None else start
            caption = f"cycle {moment / rate:.1f}   {self.options.lengths(lattice.centre - start):.2f} body lengths"
            yield draw_lattice(lattice, max(body.shape), caption)

    def export(self, lane: int, suffix: str) -> bytes:
        return exported(self._bodies[lane], suffix, self._trial, in_grid=self.options.protocol == "2013")

    def _judge(self, body: np.ndarray, counts: dict[str, int], paid: float) -> tuple[str, float]:
        """Why the body scores nothing, and how far it goes. One that is given up is taken to keep its pace."""
        if counts["voxels"] < 2:
            return "one voxel" if counts["voxels"] else "empty", 0.0
        if not counts["muscles"]:
            return "no muscle", 0.0
        distance, cycles = 0.0, self._trial.cycles
        for cycle, displacement in enumerate(_displacements(self._trial, self.options.placed(body))):
            if not np.isfinite(distance := self.options.lengths(displacement)):
                return "diverged", 0.0
            if is_hopeless(distance * paid, cycle, cycles, self.hope):
                return "given up", distance * cycles / cycle
        return "", distance

    @staticmethod
    def _counts(body: np.ndarray) -> dict[str, int]:
        voxels, muscles = np.count_nonzero(body), np.count_nonzero(body >= MUSCLE)
        return {"none": 0, "voxels": int(voxels), "muscles": int(muscles), "connections": connections(body)}


def _displacements(trial: Trial, body: np.ndarray) -> Iterator[np.ndarray]:
    """After settling and after each cycle, or NaN once it has diverged. A body is simulated only past what is known."""
    centres = _known_centres(trial, body.shape, body.tobytes())
    known = len(centres)
    yield from (centre - centres[0] for centre in centres[:known])
    if known <= math.ceil(trial.cycles):
        for cycle, lattice in enumerate(islice(trial.course(body), known, None), known):
            centres[cycle : cycle + 1] = [np.full(3, np.nan) if lattice.diverged else lattice.centre]
            yield centres[cycle] - centres[0]


@lru_cache(REMEMBERED)
def _known_centres(trial: Trial, shape: tuple[int, ...], body: bytes) -> list[np.ndarray]:
    return []
