"""How time grows with workers and population, and memory with generations."""

import tempfile
from typing import Any

import psutil

import phenogym
from benchmarks.measure import MAZE, evolution, medians_in_turns, row


def seconds_a_generation(generations: int, *variants: dict[str, Any]) -> list[float]:
    runs = [evolution("neat-recurrent", **arguments) for arguments in variants]
    for run in runs:
        run.advance()  # warms kernels and workers
    return medians_in_turns([run.advance for run in runs], generations)


def memory() -> None:
    sizes = {}

    def note(progress: Any) -> None:
        if progress.record["generation"] in (100, 1_000):
            own = psutil.Process()
            sizes[progress.record["generation"]] = max(p.memory_info().rss for p in (own, *own.children())) / 1e6

    with tempfile.TemporaryDirectory() as out:
        phenogym.train(MAZE, "neat-recurrent", workers=2, early_stop=False, out=out, report=False, callback=note)
    row(
        "Largest process at generation 1,000",
        f"{sizes[1_000]:.0f} MB",
        f"at 100: {sizes[100]:.0f} MB",
        sizes[1_000] / sizes[100],
    )


def main() -> None:
    memory()
    heavy = {"episodes": 100, "env_kwargs": {"start_jitter": 5}}
    one, two = seconds_a_generation(15, heavy | {"workers": 1}, heavy | {"workers": 2})
    row("Two workers, 150 genomes × 100 episodes", f"{two:.2f} s", f"one worker: {one:.2f} s", one / two)
    small, large = seconds_a_generation(30, {"population": 150}, {"population": 1_500})
    row("Time for a population of 1,500", "", "of 150", large / small)
