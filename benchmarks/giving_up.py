"""The CPU time that `give_up` saves in designing soft robots."""

import tempfile
import time

import numpy as np

import phenogym
from benchmarks.measure import row
from phenogym.envs.softbot import design, simulate

DESIGN, SEEDS, SECONDS = "phenogym/SoftBotDesign-v0", range(6), 120


def progress_of(seed: int, settings: dict[str, float]) -> tuple[np.ndarray, float]:
    """The champion's distance after each second, and the seconds that a generation takes."""
    design._known_centres.cache_clear()  # or a seed's second run would find its first bodies simulated
    started, times, distances = time.process_time(), [0.0], [0.0]

    def note(progress: phenogym.Progress) -> None:
        times.append(time.process_time() - started)
        distances.append(progress.record["champion"])
        if times[-1] >= SECONDS:
            progress.stop()

    with tempfile.TemporaryDirectory() as out:
        phenogym.train(
            DESIGN, "cppn", seed=seed, generations=10_000, settings=settings, workers=1, out=out, report=False,
            callback=note,
        )  # fmt: skip
    return np.take(distances, np.searchsorted(times, np.arange(SECONDS + 1), "right") - 1), np.diff(times).mean()


def main() -> None:
    simulate(np.full((2, 2, 2), 3), cycles=1)
    runs = [[progress_of(seed, settings) for settings in ({}, {"give_up": 0})] for seed in SEEDS]
    curves = np.array([[curve for curve, _ in pair] for pair in runs])
    ours, plain = np.mean([[seconds for _, seconds in pair] for pair in runs], axis=0)
    row("A generation of `cppn`", f"{ours:.2f} s", f"every body to the end: {plain:.2f} s", plain / ours)
    ends = [f"{own.mean():.2f} ({', '.join(f'{one:.1f}' for one in own)})" for own in curves[:, :, -1].T]
    row(f"Body lengths after {SECONDS} s", *ends, curves[:, 0, -1].mean() / curves[:, 1, -1].mean())
    means = curves.mean(axis=0)
    distance = means[:, -1].min()
    ours, plain = (means >= distance).argmax(axis=1)
    row(f"Time to a mean of {distance:.2f} body lengths", f"{ours} s", f"{plain} s", plain / ours)
