"""Breeding soft robots."""

import io
import math
import threading
from collections import OrderedDict
from contextlib import closing
from typing import Any, ClassVar, NamedTuple

import numpy as np
from PIL import Image

from phenogym.agents.patterns.agent import Cppn
from phenogym.breeder.kinds import Kind
from phenogym.envs.softbot.bodies import central_piece
from phenogym.envs.softbot.design import DesignOptions, DesignSimulation
from phenogym.envs.softbot.drawing import draw_design, draw_lattice
from phenogym.envs.softbot.physics import MUSCLE
from phenogym.envs.softbot.trial import Trial
from phenogym.errors import InputError
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.reports.video import Replay

FRAMES_PER_CYCLE, FPS, FILM_WIDTH = 8, 16, 264
FRAMES = 24  # of the trial's last cycles. Drawing and encoding a frame takes as long as simulating a cycle
REMEMBERED = 128  # films
GIF_FPS = 25


class Film(NamedTuple):
    distance: float
    """In body lengths."""
    reason: str
    """Why it goes nowhere, if it cannot."""
    webp: bytes


class Robots(Kind):
    name, agent, env, downloads = "robots", "cppn", "phenogym/SoftBotDesign-v0", (".gif", ".stl", ".vxa")
    least_change, drift = 0.002, 12
    output_names: ClassVar = {"1": "soft", "2": "stiff", "3": "green muscle", "4": "red muscle"}

    def __init__(self) -> None:
        self._films: OrderedDict[Any, Film] = OrderedDict()
        self._filming = threading.Lock()  # one at a time, so that the first is soon done

    def adopted(self, policy: EvolvedPolicy) -> EvolvedPolicy | None:
        return (
            policy
            if isinstance(policy.agent, Cppn) and policy.env_id == self.env and not policy.given_as_code
            else None
        )

    def sketch(self, policy: EvolvedPolicy) -> np.ndarray:
        return np.eye(5)[self._body(policy)]

    def appeal(self, sketch: np.ndarray) -> float:
        """A body that is more than a crumb or a plain block, with muscles of both phases."""
        shares = sketch.reshape(-1, 5).mean(axis=0)
        filled = 1 - shares[0]
        if not shares[MUSCLE:].any() or filled * sketch[..., 0].size < 2:
            return 0.0
        solid = 1 - sketch[..., 0]
        surface = sum(np.abs(np.diff(solid, axis=axis)).sum() for axis in range(3)) / solid.size  # within the grid
        return (0.01 + surface) * min(filled, 0.3) * (0.1 + shares[MUSCLE:].min() / filled)

    def portrait(self, policy: EvolvedPolicy, side: int) -> np.ndarray:
        return draw_design(self._body(policy), "", _size(side))

    def plane(self, policy: EvolvedPolicy, side: int) -> np.ndarray:
        """An upright slice through the middle, along x."""
        x, z = np.meshgrid(np.linspace(-1, 1, side), np.linspace(1, -1, side))
        return np.stack([x, 0 * x, z, np.hypot(x, z)], axis=2).reshape(-1, 4).astype(np.float32)

    def export(self, policy: EvolvedPolicy, suffix: str, side: int) -> bytes:
        with closing(self._tried(policy)) as simulation:
            if suffix != ".gif":
                return simulation.export(0, suffix)
            if not (frames := list(simulation.footage(0))):
                raise InputError("This body does not move, so there is no GIF of it. Choose another.")
            return Replay(frames, GIF_FPS, 0, 1).gif()

    def distance(self, policy: EvolvedPolicy) -> float:
        with closing(self._tried(policy)) as simulation:
            return float(simulation.info()["distance"][0])

    def film(self, policy: EvolvedPolicy) -> Film:
        body, options = self._body(policy), _options(policy)
        with self._filming:
            if (key := (options, body.tobytes())) not in self._films:
                self._films[key] = _film(body, options)
            self._films.move_to_end(key)
            if len(self._films) > REMEMBERED:
                self._films.popitem(last=False)
            return self._films[key]

    def warm_up(self, policy: EvolvedPolicy) -> None:
        super().warm_up(policy)
        for lattice in Trial(cycles=0.1, settle=0).course(np.full((2, 2, 2), MUSCLE, np.uint8)):
            draw_lattice(lattice, 2, "", _size(16))

    def _body(self, policy: EvolvedPolicy) -> np.ndarray:
        places = DesignSimulation(_options(policy), 1).observations[0]
        return central_piece(EvolvedPolicy.of(policy.blueprint, policy.genome).act(places))  # a copy, for threads

    def _tried(self, policy: EvolvedPolicy) -> DesignSimulation:
        simulation = DesignSimulation(_options(policy), 1)
        simulation.step(np.arange(1), [self._body(policy)])
        return simulation


def _options(policy: EvolvedPolicy) -> DesignOptions:
    own = {name: value for name, value in policy.env_kwargs.items() if name in DesignOptions.model_fields}
    return DesignOptions.parse(own)


def _size(width: int) -> tuple[int, int]:
    return width, width * 3 // 4


def _film(body: np.ndarray, options: DesignOptions) -> Film:
    if np.count_nonzero(body) < 2 or not (body >= MUSCLE).any():
        return Film(0.0, "cannot move", b"")
    trial, frames, centres = options.trial(), [], []
    last = math.ceil(trial.cycles * FRAMES_PER_CYCLE)
    for moment, lattice in enumerate(trial.course(options.placed(body), FRAMES_PER_CYCLE)):
        centres.append(lattice.centre)
        if lattice.diverged:
            return Film(0.0, "fell apart", b"")
        if moment > last - FRAMES:
            frames.append(Image.fromarray(draw_lattice(lattice, max(body.shape), "", _size(FILM_WIDTH))))
    options_of_webp = {"duration": 1000 // FPS, "loop": 0, "method": 0, "quality": 75, "kmax": 1}
    frames[0].save(file := io.BytesIO(), "WEBP", save_all=True, append_images=frames[1:], **options_of_webp)
    return Film(options.lengths(centres[-1] - centres[0]), "", file.getvalue())
