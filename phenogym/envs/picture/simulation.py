"""One step, whose action is a painting and whose reward is its likeness to the target."""

import io
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from PIL import Image
from pydantic import Field, field_validator

from phenogym.envs.picture.targets import as_stored, pixels_of
from phenogym.envs.simulation import Generators, Simulation
from phenogym.examples import Examples
from phenogym.settings import Settings

PANEL, GAP = 240, 8
PIXELS_IN_A_BATCH = 250_000


class PictureOptions(Settings):
    target: str = "butterfly"
    """"butterfly", "rings", "tiles", or the path of a picture."""
    size: Annotated[int, Field(ge=2, le=1_800)] = 32
    """Pixels along each side."""

    @field_validator("target", mode="before")
    @classmethod
    def _read(cls, target: Any) -> Any:
        return as_stored(target) if isinstance(target, str | Path) else target


class PictureSimulation(Simulation):
    Options = PictureOptions
    deterministic = is_light = True
    exports = (".png",)
    behaviour_names = ("mean brightness", "twice the standard deviation of brightness")
    portrait = (PANEL / 2 / (2 * PANEL + GAP), 1.0)

    def __init__(self, options: PictureOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        seen = pixel_centres(options.size)
        x, y = np.meshgrid(*[_along(options.size)] * 2)
        self.observation_space, self.action_space = spaces.Box(-1, 1.5, seen.shape), spaces.Box(0, 1, seen.shape)
        self.max_lanes = min(max(PIXELS_IN_A_BATCH // x.size, 1), self.max_lanes)
        self.observations = np.tile(seen, (lanes, 1, 1, 1))
        self._target = pixels_of(options.target, x, y).astype(np.float32)
        self._paintings, self._behaviours = np.ones_like(self.observations), np.zeros((lanes, 2))
        self._errors = np.ones(lanes)

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        self._paintings[lanes], self._behaviours[lanes], self._errors[lanes] = 1, 0, 1

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        for lane in lanes:
            self._paintings[lane] = painting = actions[lane].clip(0, 1)
            self._errors[lane] = np.sqrt(np.square(painting - self._target).mean(dtype=float))
            self.rewards[lane] = 1 - self._errors[lane]
            brightness = painting.sum(axis=2) / 3
            self._behaviours[lane] = brightness.mean(), 2 * brightness.std()
        self.ended[lanes] = True

    def info(self) -> dict[str, np.ndarray]:
        return {"behaviour": self._behaviours, "error": self._errors}

    def examples(self) -> Examples:
        return Examples(self.observations[:1], self._target[None])

    def draw(self, lane: int) -> np.ndarray:
        """The painting, and to its right the target."""
        sheet = Image.new("RGB", (2 * PANEL + GAP, PANEL), "white")
        resampling = Image.Resampling.NEAREST if self.options.size < PANEL else Image.Resampling.LANCZOS
        for left, pixels in ((0, self._paintings[lane]), (PANEL + GAP, self._target)):
            sheet.paste(_image(pixels).resize((PANEL, PANEL), resampling), (left, 0))
        return np.array(sheet)

    def export(self, lane: int, suffix: str) -> bytes:
        _image(self._paintings[lane]).save(file := io.BytesIO(), "PNG")
        return file.getvalue()


def pixel_centres(size: int, rows: slice = slice(None)) -> np.ndarray:
    """(rows, size, 3): x, y and the distance from the middle."""
    x, y = np.meshgrid(_along(size), _along(size)[rows])
    return np.stack([x, y, np.hypot(x, y)], axis=2).astype(np.float32)


def _along(size: int) -> np.ndarray:
    return (2 * np.arange(size) + 1) / size - 1


def _image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray((np.nan_to_num(pixels) * 255).round().astype(np.uint8))
