"""Whether the default settings solve the standard tasks. Tuning used seeds from 1,000 up; these start at 0."""

import statistics
import tempfile
import time

import gymnasium as gym

import phenogym
from benchmarks.measure import MAZE, row
from tests.references.xor import evaluations_to_solve

PUBLISHED_XOR_EVALUATIONS = 4_755  # Stanley and Miikkulainen 2002


def solve(env: str, agent: str, seeds: int) -> None:
    """A run counts if its score on the test seeds reaches the environment's threshold."""
    solved, generations, seconds = 0, [], []
    for seed in range(seeds):
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as out:
            run = phenogym.train(env, agent, seed=seed, out=out, report=False)
        seconds.append(time.perf_counter() - started)
        generations.append(len(run.history))
        solved += run.test.mean >= gym.spec(env).reward_threshold
    medians = f"median {statistics.median(generations):g} generations, {statistics.median(seconds):.1f} s"
    row(f"`{agent}` on `{env}`", f"{solved} of {seeds} solved; {medians}")


def main() -> None:
    counts = [count for seed in range(100) if (count := evaluations_to_solve(seed))]
    mean = statistics.mean(counts)
    row(
        "XOR",
        f"{len(counts)} of 100 solved; mean {mean:,.0f} evaluations",
        "published: 4,755",
        mean / PUBLISHED_XOR_EVALUATIONS,
    )
    solve(MAZE, "neat-recurrent", 20)
    solve(MAZE, "es-hyperneat", 20)
    solve("CartPole-v1", "neat", 5)
    solve("Acrobot-v1", "neat", 5)
