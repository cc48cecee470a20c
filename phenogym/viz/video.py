"""Recording an episode, as a GIF or an MP4."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
from PIL import Image

from phenogym.errors import EvaluationError, InputError
from phenogym.evaluation.task import Task
from phenogym.policy import Policy
from phenogym.storage import replacing

MOST_STEPS = 20_000  # for environments with no time limit
MOST_FRAMES = {".gif": 300, ".mp4": 1_000}
LAST_FRAME_MS = 1_000
SHORTEST_FRAME_MS = 20  # browsers slow down GIFs that ask for less


@dataclass(frozen=True)
class Replay:
    frames: list[np.ndarray]
    fps: float
    total: float
    steps: int

    def gif(self) -> bytes:
        # One palette for all frames keeps the background still, so that each frame stores only what moved.
        samples = np.vstack([self.frames[index] for index in np.linspace(0, len(self.frames) - 1, 4).astype(int)])
        palette = Image.fromarray(samples).quantize(128, Image.Quantize.MAXCOVERAGE)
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


def save_replay(policy: Policy, task: Task, seed: int, path: Path) -> Replay:
    suffix = path.suffix.lower()
    if suffix not in MOST_FRAMES:
        raise InputError(f"Cannot write {path}: the name must end in {' or '.join(MOST_FRAMES)}.")
    replay = record(policy, task, seed, MOST_FRAMES[suffix])
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(replay.gif() if suffix == ".gif" else replay.mp4())
    return replay


def record(policy: Policy, task: Task, seed: int, most_frames: int) -> Replay:
    """Play one episode. If it is long, every second frame is dropped, as often as needed, and the pace is kept."""
    with task.make() as env:
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise InputError(f"{task.spec.id} cannot be recorded, since it has no render mode 'rgb_array'.")
    frames, stride, steps, total = [], 1, 0, 0.0
    with closing(task.make("rgb_array")) as env:
        for steps, total in play(policy, env, seed):  # noqa: B007 (the last total is the result)
            if steps % stride == 0:
                frames.append(_frame(env))
                if len(frames) > most_frames:
                    frames, stride = frames[::2], stride * 2
        if steps % stride:
            frames.append(_frame(env))
        return Replay(frames, (env.metadata.get("render_fps") or 30) / stride, total, steps)


def play(policy: Policy, env: gym.Env, seed: int) -> Iterator[tuple[int, float]]:
    """Yield the steps taken and the return so far, after the reset and after each step."""
    observation, _ = env.reset(seed=seed)
    policy.reset(seed=seed)
    total = 0.0
    yield 0, total
    for step in range(1, MOST_STEPS + 1):
        observation, reward, terminated, truncated, _ = env.step(policy.act(observation))
        total += float(reward)
        yield step, total
        if terminated or truncated:
            return


def _frame(env: gym.Env) -> np.ndarray:
    try:
        return np.array(Image.fromarray(np.asarray(env.render(), np.uint8)).convert("RGB"))
    except Exception as error:
        raise EvaluationError(f"The environment failed to draw itself: {error!r}") from error
