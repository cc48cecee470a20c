"""Recording an episode, as a GIF or an MP4."""

import io
import os
import sys
import tempfile
import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phenogym.envs.single import SimulationEnv
from phenogym.errors import EvaluationError, InputError
from phenogym.policy import Policy
from phenogym.reports.highlights import attended, seen
from phenogym.tasks.stepping import Moment, moments_of
from phenogym.tasks.task import Task

MOST_STEPS = 20_000  # for environments with no time limit
MOST_FRAMES = {".gif": 300, ".mp4": 1_000}
LAST_FRAME_MS = 1_000
SHORTEST_FRAME_MS = 20  # browsers slow down GIFs that ask for less
LEAST_HEIGHT, MOST_HEIGHT = 192, 480  # pixels
MOST_TILED_FRAMES, TILE_HEIGHT, LABEL_HEIGHT, GAP = 550, 192, 28, 4


@dataclass(frozen=True)
class Replay:
    frames: list[np.ndarray]
    fps: float
    total: float
    steps: int

    def gif(self) -> bytes:
        # One palette for all frames keeps the background still, so that each frame stores only what moved.
        samples = np.vstack([self.frames[index] for index in np.linspace(0, len(self.frames) - 1, 4).astype(int)])
        # Coverage keeps the colours of small things, and k-means then centres the palette on those of large ones.
        palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1_000)
        first, *rest = (
            Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames
        )
        durations = [max(round(1000 / self.fps), SHORTEST_FRAME_MS)] * len(rest) + [LAST_FRAME_MS]
        file = io.BytesIO()
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations if rest else LAST_FRAME_MS,
            loop=0,
        )
        return file.getvalue()

    def mp4(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "replay.mp4")
            encoder = imageio_ffmpeg.write_frames(
                str(path), self.frames[0].shape[1::-1], fps=self.fps, macro_block_size=2
            )
            encoder.send(None)
            for frame in self.frames:
                encoder.send(np.ascontiguousarray(frame))
            encoder.close()
            return path.read_bytes()


class Played(Protocol):
    @property
    def total(self) -> float: ...

    @property
    def steps(self) -> int: ...


def outcome(episode: Played) -> str:
    return f"return {episode.total:.5g} in {episode.steps:,} step{'s' * (episode.steps != 1)}"


def record(
    policy: Policy, task: Task, seed: int, most_frames: int, height: int = MOST_HEIGHT, with_image: bool = False
) -> Replay:
    """Play one episode. If it is long, every second frame is dropped, as often as needed, and the pace is kept.

    `with_image` shows the observation beside the scene even for a policy with no attention.
    """
    with task.make() as env:
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise InputError(
                f"{task.spec.id} cannot be recorded, since it has no render mode 'rgb_array'. "
                "If it can draw, list that in its metadata['render_modes']."
            )
    frames, stride, space = [], 1, task.interface.observation_space if with_image else None
    with _drawing(task) as env:
        for moment in play(policy, env, seed):
            if moment.steps % stride == 0:
                frames.append(_frame(env, policy, moment.observation, height, space))
                if len(frames) > most_frames:
                    frames, stride = frames[::2], stride * 2
        if moment.steps % stride:
            frames.append(_frame(env, policy, moment.observation, height, space))
        if isinstance(env.unwrapped, SimulationEnv) and (footage := list(env.unwrapped.simulation.footage(0))):
            stride = -(-len(footage) // most_frames)
            frames = footage[::-stride][::-1]
        return Replay(frames, (env.metadata.get("render_fps") or 30) / stride, moment.total, moment.steps)


def last_frame(policy: Policy, task: Task) -> np.ndarray:
    with _drawing(task) as env:
        return _frame(env, policy, deque(play(policy, env, 0), maxlen=1)[0].observation, MOST_HEIGHT)


@contextmanager
def _drawing(task: Task) -> Iterator[gym.Env]:
    """Gymnasium's tasks start all of pygame to draw a frame, and SDL complains if there is no screen or sound."""
    headless = sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    unset = [name for name in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER") if headless and name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "dummy"))
    try:
        with warnings.catch_warnings(), closing(task.make("rgb_array")) as env:
            warnings.filterwarnings("ignore", module="glfw")  # the error that follows says it better
            yield env
    finally:
        for name in unset:
            os.environ.pop(name, None)


def side_by_side(replays: Mapping[str, Replay]) -> Replay:
    """Labelled replays in two columns, in step. One that ends early holds its last frame."""
    longest = max(replays.values(), key=lambda replay: len(replay.frames) / replay.fps)
    height, width, _ = np.max([replay.frames[0].shape for replay in replays.values()], axis=0).tolist()
    font, frames = ImageFont.load_default(16), []
    for index in range(len(longest.frames)):
        sheet = Image.new("RGB", (2 * (width + 3 * GAP), -(-len(replays) // 2) * (height + LABEL_HEIGHT)), "white")
        for place, (name, replay) in enumerate(replays.items()):
            x, y = place % 2 * (width + 3 * GAP), place // 2 * (height + LABEL_HEIGHT)
            own = min(round(index * replay.fps / longest.fps), len(replay.frames) - 1)
            sheet.paste(Image.fromarray(replay.frames[own]), (x, y + LABEL_HEIGHT))
            ImageDraw.Draw(sheet).text((x + 4, y + 4), f"{name}: return {replay.total:.0f}", "black", font)
        frames.append(np.array(sheet))
    return replace(longest, frames=frames)


def play(policy: Policy, env: gym.Env, seed: int) -> Iterator[Moment]:
    """Yield after the reset and after each step."""
    return islice(moments_of(policy, env, seed), ((env.spec and env.spec.max_episode_steps) or MOST_STEPS) + 1)


def _frame(env: gym.Env, policy: Policy, observation: Any, height: int, space: gym.Space | None = None) -> np.ndarray:
    """The environment's picture, and beside it what the policy attends to, if it has attention."""
    try:
        image = Image.fromarray(np.asarray(env.render(), np.uint8)).convert("RGB")
    except Exception as error:
        raise EvaluationError(f"The environment failed to draw itself: {error!r}") from error
    height = min(max(image.height, LEAST_HEIGHT), height)
    scene = np.array(image.resize((round(image.width * height / image.height), height)))
    view = attended(policy, observation, height) if space is None else seen(policy, space, observation, height)
    return scene if view is None else np.hstack([scene, np.full((height, GAP, 3), 255, np.uint8), view])
